// What one pod set asks of one topology flavor, in dense form (docs/rules/topology.md 2).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "allot/model/detail/machine_rules.hpp"
#include "allot/model/workload.hpp"
#include "allot/quota/detail/machines/machine_store.hpp"

namespace allot::detail {

/// A domain's `MachineFilter`, so that placement is compiled once. It is asked when a machine changes, and not in a
/// search.
class AnyFilter {
 public:
  AnyFilter() = default;
  AnyFilter(const AnyFilter&) = delete;
  AnyFilter& operator=(const AnyFilter&) = delete;
  virtual ~AnyFilter() = default;

  [[nodiscard]] virtual std::optional<Objection> objection(const Machine& machine) const = 0;
  /// Requires one of the same domain.
  [[nodiscard]] virtual bool equals(const AnyFilter& other) const = 0;
};

/// Null: there are no constraints.
using FilterRef = std::shared_ptr<const AnyFilter>;

[[nodiscard]] inline bool same_filter(const FilterRef& a, const FilterRef& b) {
  return a == b || (a && b && a->equals(*b));
}

template <Domain D>
class FilterOf final : public AnyFilter {
 public:
  using Filter = typename MachineRules<D>::MachineFilter;

  explicit FilterOf(Filter filter) : filter_(std::move(filter)) {}

  [[nodiscard]] std::optional<Objection> objection(const Machine& machine) const override {
    return MachineRules<D>::objection(filter_, machine);
  }
  [[nodiscard]] bool equals(const AnyFilter& other) const override {
    return filter_ == static_cast<const FilterOf&>(other).filter_;
  }

 private:
  Filter filter_;
};

struct Layer {
  std::uint32_t depth = 0;
  std::int32_t size = 1;

  bool operator==(const Layer&) const = default;
};

struct Layers {
  std::array<Layer, kMaxSliceLayers> items{};
  std::uint32_t count = 0;

  [[nodiscard]] std::span<const Layer> all() const { return {items.data(), count}; }
  [[nodiscard]] std::int32_t slice_size() const { return items[0].size; }
  bool operator==(const Layers&) const = default;
};

struct Gang {
  PoolId pool = kNone;  ///< None only if placement is skipped.
  FlavorId flavor = kNone;
  std::uint32_t partners = 0;     ///< A bit for each other pod set of its group.
  std::uint32_t named_depth = 0;  ///< Of the level that is required or preferred; else 0.
  Layers layers{};
  Footprint footprint{};
  FilterRef filter{};
  std::uint8_t pod_set = 0;
  std::uint8_t group = 0;  ///< The first pod set of its group.
  bool required = false;
  bool unconstrained = false;
  bool levels_exist = true;
  bool consistent = true;  ///< Its constraints make sense.
  bool has_requests = true;
  bool delays = false;  ///< A check must provide the machines first.

  [[nodiscard]] bool free() const { return unconstrained || named_depth == 0; }

  /// Zero if there is none.
  [[nodiscard]] std::uint32_t start_depth(const Pool& machines) const {
    if (named_depth != 0) return named_depth;
    if (layers.count > 0) return 1;
    return unconstrained ? machines.leaf_depth() : 0;
  }

  [[nodiscard]] bool matches(const Pool& machines) const { return levels_exist && start_depth(machines) != 0; }

  [[nodiscard]] bool well_formed(const Pool& machines) const {
    const auto all = layers.all();
    const auto misfit = [](const Layer& outer, const Layer& inner) {
      return inner.depth <= outer.depth || outer.size % inner.size != 0;
    };
    return consistent && matches(machines) && (all.empty() || all[0].depth >= start_depth(machines)) &&
           std::adjacent_find(all.begin(), all.end(), misfit) == all.end();
  }
};

/// Without an explicit request, the pods may go anywhere.
inline void aim(const Pool& pool, const std::optional<TopologyRequest>& request, Gang& gang) {
  gang.unconstrained = !request || !request->is_explicit() || request->unconstrained.value_or(false);
  if (!request) return;
  gang.required = !request->required.empty();
  if (const std::string& level = gang.required ? request->required : request->preferred; !level.empty()) {
    gang.named_depth = pool.depth_of(level);
    gang.levels_exist = gang.named_depth != 0;
  }
  for (const SliceLayer& layer : request->slices) {
    const std::uint32_t depth = pool.depth_of(layer.level);
    gang.layers.items[gang.layers.count++] = {depth, layer.size};
    gang.levels_exist &= depth != 0;
  }
}

/// The first pod set of a pod set's group.
template <Domain D>
[[nodiscard]] std::uint8_t group_of(const std::vector<PodSet<D>>& pod_sets, std::size_t position) {
  const auto& own = pod_sets[position].topology;
  std::size_t first = own && !own->group.empty() ? 0 : position;
  while (first < position && !(pod_sets[first].topology && pod_sets[first].topology->group == own->group)) ++first;
  return static_cast<std::uint8_t>(first);
}

template <Domain D>
[[nodiscard]] std::vector<PodSetUpdate> updates_for(const PodSet<D>& pod_set, std::span<const CheckStatus> checks,
                                                    bool ready_only) {
  std::vector<PodSetUpdate> updates;
  for (const CheckStatus& check : checks) {
    if (ready_only && check.state != CheckState::kReady) continue;
    for (const PodSetUpdate& update : check.updates) {
      if (update.pod_set.empty() || update.pod_set == pod_set.name) updates.push_back(update);
    }
  }
  return updates;
}

/// Requires a `gang` that is as new.
template <Domain D>
void make_gang(const MachineStore& store, PoolId pool, const typename D::Traits& flavor,
               const std::vector<PodSet<D>>& pod_sets, std::size_t position, std::span<const CheckStatus> checks,
               Gang& gang) {
  const PodSet<D>& pod_set = pod_sets[position];
  gang.pool = pool;
  gang.pod_set = static_cast<std::uint8_t>(position);
  gang.group = group_of(pod_sets, position);
  for (std::size_t other = gang.group; other < pod_sets.size(); ++other) {
    if (other != position && group_of(pod_sets, other) == gang.group) gang.partners |= 1U << other;
  }
  gang.has_requests = !machine_requests(pod_set).empty();
  store.footprint_of(machine_requests(pod_set), gang.footprint);
  aim(store.pools()[pool], pod_set.topology, gang);
  auto filter = MachineRules<D>::machine_filter(pod_set.constraints, flavor, updates_for(pod_set, checks, true));
  gang.consistent = filter.has_value();
  if (filter && store.pools()[pool].by_machine() && *filter != typename FilterOf<D>::Filter{}) {
    gang.filter = std::make_shared<const FilterOf<D>>(std::move(*filter));
  }
}

}  // namespace allot::detail
