// Which of an elastic job's Workloads count: docs/rules/jobs.md 9.2.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube {
namespace detail {

[[nodiscard]] inline bool older(const Workload& a, const Workload& b) {
  return std::tie(a.metadata.creation_timestamp, a.metadata.uid) <
         std::tie(b.metadata.creation_timestamp, b.metadata.uid);
}

/// The unfinished slices of one job.
class Slices {
 public:
  explicit Slices(std::span<Workload> workloads) {
    for (Workload& workload : workloads) {
      if (!is_finished(workload)) all_.push_back(&workload);
    }
    // The order in `workloads` breaks a tie.
    std::ranges::sort(all_,
                      [](const Workload* a, const Workload* b) { return older(*a, *b) || (!older(*b, *a) && a < b); });
    live_ = all_;
    if (all_.size() > 1) std::erase_if(live_, [](const Workload* slice) { return is_evicted(*slice); });
  }

  /// Oldest first.
  [[nodiscard]] const std::vector<Workload*>& all() const { return all_; }

  [[nodiscard]] Workload* successor(const Workload& slice) const {
    const std::string key = key_of(slice.metadata);
    Workload* oldest = nullptr;
    for (Workload* other : live_) {
      if (value_of(other->metadata.annotations, kReplacementForAnnotation) != key) continue;
      if (has_reservation(*other)) return other;
      if (oldest == nullptr) oldest = other;
    }
    return oldest;
  }

  /// The slice whose quota the job runs on.
  [[nodiscard]] Workload* holder() const {
    const auto found = std::find_if(live_.rbegin(), live_.rend(), [this](const Workload* slice) {
      const Workload* next = successor(*slice);
      return has_reservation(*slice) && (next == nullptr || !has_reservation(*next));
    });
    return found == live_.rend() ? nullptr : *found;
  }

  /// The slice that should have the job's size.
  [[nodiscard]] Workload* current() const {
    Workload* running = holder();
    if (running == nullptr) return live_.empty() ? nullptr : live_.back();
    Workload* next = successor(*running);
    return next != nullptr ? next : running;
  }

 private:
  std::vector<Workload*> all_;
  std::vector<Workload*> live_;
};

}  // namespace detail

/// How many unfinished pods of an elastic job may be free of the scheduling gate `kueue.x-k8s.io/elastic-job`, given
/// all its slices. Kueue lifts the gates in the order of the pods' names.
[[nodiscard]] inline std::int32_t granted_pods(std::span<const Workload> slices) {
  const Workload* newest = nullptr;
  for (const Workload& slice : slices) {
    if (is_finished(slice) || !has_reservation(slice) || is_evicted(slice)) continue;
    if (newest == nullptr || !detail::older(slice, *newest)) newest = &slice;
  }
  if (newest == nullptr || !is_admitted(*newest)) return 0;
  std::int64_t count = 0;
  for (const PodSet& pod_set : newest->spec.pod_sets) count += pod_set.count;
  return detail::clamp32(count);
}

}  // namespace allot::kube
