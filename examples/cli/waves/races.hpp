// `kubectl apply` creates the jobs of a file one by one, and Kueue may decide on the first before the next exists.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "compiled/cluster.hpp"
#include "waves/caveat.hpp"
#include "waves/input_object.hpp"

namespace allot::cli {

/// In the order of their arrival. None unless there are several.
[[nodiscard]] std::vector<const InputObject*> find_new_jobs(std::span<const InputObject* const> batch);

/// A copy of `cluster` that has settled after each of the jobs. Nothing if they are too many to try, or it never rests.
[[nodiscard]] std::optional<kube::Cluster> arrive_one_by_one(const kube::Cluster& cluster,
                                                             std::span<const kube::Change> changes,
                                                             std::span<const InputObject* const> jobs,
                                                             const SettleOptions& options);

[[nodiscard]] std::optional<Caveat> describe_race(const kube::Cluster& at_once,
                                                  const std::optional<kube::Cluster>& one_by_one,
                                                  std::span<const InputObject* const> jobs, std::size_t wave);

}  // namespace allot::cli
