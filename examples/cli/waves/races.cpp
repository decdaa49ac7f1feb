#include "waves/races.hpp"

#include <algorithm>
#include <functional>
#include <iterator>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>
#include <range/v3/algorithm/stable_sort.hpp>

#include "compiled/settle.hpp"

namespace allot::cli {
namespace {

constexpr std::size_t kMostTried = 200;  // Each costs a run.

std::vector<std::string> flavors_of(const Status& status) {
  std::vector<std::string> flavors;
  for (const PodSetAssignment& pod_set : status.admission.value_or(Admission()).pod_sets) {
    for (const Charge& charge : pod_set.charges)
      flavors.push_back(absl::StrFormat("%d %s", pod_set.count, charge.flavor));
  }
  return flavors;
}

/// How `other` differs from `status`, or nothing.
std::string other_outcome(const Status& status, const Status& other) {
  if (phase(status) != phase(other)) return std::string(to_string(phase(other)));
  if (other.eviction.has_value() != status.eviction.has_value()) return other.eviction ? "evicted" : "not evicted";
  return flavors_of(status) != flavors_of(other) ? "on other flavors or at another size" : "";
}

}  // namespace

std::vector<const InputObject*> find_new_jobs(std::span<const InputObject* const> batch) {
  std::vector<const InputObject*> jobs;
  std::ranges::copy_if(batch, std::back_inserter(jobs), [](const InputObject* item) {
    return item->kind == Kind::kJob && !item->observed && !item->owned && item->earlier == nullptr;
  });
  if (jobs.size() < 2) return {};
  ranges::stable_sort(jobs, std::less(), &InputObject::created);
  return jobs;
}

std::optional<kube::Cluster> arrive_one_by_one(const kube::Cluster& cluster, std::span<const kube::Change> changes,
                                               std::span<const InputObject* const> jobs, const SettleOptions& options) {
  if (jobs.empty() || jobs.size() > kMostTried) return std::nullopt;
  absl::flat_hash_map<kube::Origin, std::size_t> places;
  for (const InputObject* job : jobs) places.emplace(job->origin, places.size());
  // The first comes with all that is no new job.
  std::vector<std::vector<kube::Change>> steps(jobs.size());
  for (const kube::Change& change : changes) {
    const auto place = change.erased ? places.end() : places.find(change.origin);
    steps[place == places.end() ? 0 : place->second].push_back(change);
  }
  kube::Cluster copy = cluster;
  for (const std::vector<kube::Change>& step : steps) {
    copy.apply(step, copy.scheduler().now());
    if (settle_kube(copy, options, [](const KubeEvent& /*unwatched*/) {}).rest != Rest::kSettled) return std::nullopt;
  }
  return copy;
}

std::optional<Caveat> describe_race(const kube::Cluster& at_once, const std::optional<kube::Cluster>& one_by_one,
                                    std::span<const InputObject* const> jobs, std::size_t wave) {
  const KubeScheduler& scheduler = at_once.scheduler();
  if (jobs.size() > kMostTried) {
    const auto waits = [&](const InputObject* job) { return scheduler.parked(job->key); };
    if (std::ranges::none_of(jobs, waits)) return std::nullopt;
    return Caveat{.code = "race",
                  .message = absl::StrFormat("The %d new jobs of wave %d are taken to arrive at once, and not all "
                                             "start. On a cluster they arrive one by one, which favours the first.",
                                             jobs.size(), wave)};
  }
  if (!one_by_one) return std::nullopt;
  std::vector<std::string> keys = scheduler.keys();
  std::erase_if(keys, [&](const std::string& key) {
    const std::optional<Status> other = one_by_one->scheduler().status(key);
    return !other || other_outcome(*scheduler.status(key), *other).empty();
  });
  if (keys.empty()) return std::nullopt;
  std::ranges::sort(keys);
  std::vector<std::string> outcomes(keys.size());
  std::ranges::transform(keys, outcomes.begin(), [&](const std::string& key) {
    return key + " is " + other_outcome(*scheduler.status(key), *one_by_one->scheduler().status(key));
  });
  return Caveat{.code = "race",
                .message = absl::StrFormat("The new jobs of wave %d race. This is the outcome if Kueue sees them at "
                                           "once. If it decides on each as kubectl creates it, %s. Give them as "
                                           "separate paths to fix their order.",
                                           wave, some_of(outcomes)),
                .workloads = std::move(keys)};
}

}  // namespace allot::cli
