// Comparing the fate of each workload with and without a change.
#pragma once

#include <algorithm>
#include <concepts>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/analysis/detail/diff/side.hpp"

namespace allot::detail {

/// `eviction` is its first since the change, or null.
template <Domain D>
[[nodiscard]] Loss<D> loss_of(const Running<D>& held, const Event<D>* eviction, Time now, bool restarts) {
  Loss<D> loss{held.key(), std::string(held.queue().name())};
  if (eviction != nullptr) loss.eviction = eviction->eviction();
  if (eviction != nullptr && eviction->by() != nullptr) loss.by = *eviction->by();
  loss.charges = held.charges();
  loss.ran = std::max(Seconds{}, between(held.admitted_at().value_or(now), now));
  loss.restarts = restarts;
  return loss;
}

template <Domain D>
void compare_workloads(const DiffSide<D>& before, const DiffSide<D>& after, const std::vector<Event<D>>& events,
                       const LintOptions& wording, Difference<D>& result) {
  using Key = typename D::Key;
  absl::flat_hash_map<Key, const Event<D>*, absl::Hash<Key>> evictions;
  for (const Event<D>& event : events) {
    if (event.type() == EventType::kEvicted) evictions.try_emplace(event.workload(), &event);
  }
  std::vector<Key> keys = after.scheduler().keys();
  if constexpr (std::totally_ordered<Key>) std::ranges::sort(keys);
  for (const Key& key : keys) {
    const Status status = *after.scheduler().status(key);
    const std::optional<Running<D>> held = before.scheduler().state().running(key);
    const std::optional<Running<D>> holds = after.scheduler().state().running(key);
    // Whoever is in a loop loses and gains quota all the time, so where the loop was stopped means nothing.
    if (held && !before.loops(key)) {
      const auto evicted = evictions.find(key);
      const Event<D>* const eviction = evicted == evictions.end() ? nullptr : evicted->second;
      const bool began_anew = !status.finished && (!holds || holds->reserved_at() != held->reserved_at());
      if (eviction != nullptr || began_anew)
        result.evicted.push_back(loss_of(*held, eviction, after.scheduler().now(), holds.has_value()));
    }
    if (holds && !after.loops(key) && (!held || (!held->admitted_at() && holds->admitted_at()))) {
      result.started.push_back(
          {key, std::string(holds->queue().name()), holds->charges(), holds->admitted_at().has_value()});
    }
    std::optional<Stranded<D>> stranded = after.stranded(key, status, wording);
    if (!stranded && !status.waiting) continue;
    const std::optional<Status> earlier = before.scheduler().status(key);
    if (stranded && !(earlier && before.stranded(key, *earlier, wording))) {
      result.stranded.push_back(std::move(*stranded));
    } else if (!earlier) {
      result.waiting.push_back({key, after.scheduler().cluster_queue(key), *status.waiting});
    }
  }
}

}  // namespace allot::detail
