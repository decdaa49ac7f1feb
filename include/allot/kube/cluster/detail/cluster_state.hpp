// What a `Cluster` holds, and the objects that can be read back from it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "allot/engine/scheduler.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/cluster/change.hpp"
#include "allot/kube/cluster/detail/job_table.hpp"
#include "allot/kube/convert_status.hpp"
#include "allot/kube/domain.hpp"
#include "allot/kube/jobs/make_workload.hpp"
#include "allot/kube/jobs/run.hpp"

namespace allot::kube::detail {

using Model = allot::Workload<Domain>;

/// What a workload of the scheduler was made from.
struct WorkloadSource {
  PackedObject object{};  ///< A Workload, or a version of a job.
  Origin origin = 0;
  std::optional<JobId> job{};
  bool predicted = false;  ///< No Workload was applied: Kueue would make it.
};

struct Stuck {
  JobId job{};
  StuckJob what{};
};

template <class = void>
struct ClusterState {
  Catalog catalog{};
  Scheduler<Domain> scheduler{};
  JobTable<> jobs{};
  absl::flat_hash_map<std::string, WorkloadSource> sources{};
  /// The kind and name of a job, by the key of the Workload that it names as its own.
  absl::flat_hash_map<std::string, std::pair<std::string, std::string>> prebuilt{};
  std::map<std::string, Stuck> stuck{};             ///< By the key that its workload would have.
  std::map<std::string, std::string> successors{};  ///< Of the slices that have one, and are not finished yet.
  Time last_arrival = Time::min();
  bool has_multi_kueue = false;

  [[nodiscard]] const WorkloadSource* source(std::string_view key) const {
    const auto found = sources.find(absl::string_view(key.data(), key.size()));
    return found == sources.end() ? nullptr : &found->second;
  }

  /// Its place in the queue. Without a time, it is after all others.
  Time arrive(std::optional<Time> created) {
    const Time at = created.value_or(last_arrival < scheduler.now() ? scheduler.now() : last_arrival + Seconds{1});
    last_arrival = std::max(last_arrival, at);
    return at;
  }

  Result<> add(const Model& model, const Status* status, WorkloadSource from) {
    const Time now = scheduler.now();
    Result<> added = status == nullptr ? scheduler.submit(model, now) : scheduler.restore(model, *status, now);
    if (added && from.job) ++jobs[*from.job].workloads;
    if (added) sources[model.key] = std::move(from);
    return added;
  }

  void remove(const std::string& key) {
    (void)scheduler.erase(key, scheduler.now());
    const auto found = sources.find(key);
    if (found == sources.end()) return;
    const std::optional<JobId> job = found->second.job;
    sources.erase(found);
    if (!job) return;
    --jobs[*job].workloads;
    jobs.suspect(*job);
    // Last, as `key` may be this very string.
    if (jobs[*job].workload == key) jobs[*job].workload.clear();
  }

  /// The job's Workload stands for all below it, so what was predicted for those is void.
  void withdraw_below(JobId id) {
    for (const JobId below : jobs.descendants(id)) {
      const std::string key = jobs[below].workload;
      if (!key.empty() && source(key)->predicted) remove(key);
      unstick(below);
    }
  }

  void unstick(JobId id) {
    if (stuck.empty()) return;
    for (const bool qualified : {false, true}) {
      const auto found = stuck.find(jobs[id].workload_key(qualified));
      if (found != stuck.end() && found->second.job == id) stuck.erase(found);
    }
  }

  [[nodiscard]] bool is_finished(const std::string& key) const {
    const std::optional<Status> status = scheduler.status(key);
    return !status || status->finished;
  }

  [[nodiscard]] std::string owner(JobId job) const { return std::string(jobs[jobs.top(job)].key()); }

  /// Requires that the scheduler has it, and `from` is its source.
  [[nodiscard]] Workload manifest(const std::string& key, const WorkloadSource& from) const {
    const Model model = *scheduler.workload(key);
    Workload result =
        from.object.index() == kIndexOf<Workload> ? from.object.as<Workload>() : made_again(from.object.as<AnyJob>());
    result.metadata.ns = model.ns;
    result.metadata.name = key.substr(model.ns.size() + 1);
    result.spec.queue_name = model.local_queue;
    result.spec.priority = model.priority;
    for (std::size_t index = 0; index < std::min(result.spec.pod_sets.size(), model.pod_sets.size()); ++index) {
      result.spec.pod_sets[index].count = model.pod_sets[index].count;
    }
    set_status(result, *scheduler.status(key), scheduler.now());
    return result;
  }

  /// Requires that it has been applied.
  [[nodiscard]] ManagedJob managed_job(JobId id) const {
    const JobRecord& record = jobs[id];
    ManagedJob result{.job = record.object.template as<AnyJob>()};
    result.job.metadata.uid = record.uid;
    if (record.workload.empty() || is_finished(record.workload)) return result;
    const std::string key = running_slice(record.workload);
    const WorkloadSource& from = *source(key);
    const bool admitted = scheduler.status(key)->admitted_at.has_value();
    // A job that has never been started has nothing to undo, and most wait.
    const bool as_queued = from.predicted && from.origin == record.origin && record.uid.empty();
    if (as_queued && !admitted) {
      result.job.suspended = true;
      return result;
    }
    const Workload workload = manifest(key, from);
    stop(result.job, &workload, catalog);
    if (!admitted || is_evicted(workload)) return result;
    if (const Result<> started = start(result.job, workload, catalog); !started) result.error = started.error();
    return result;
  }

 private:
  // Its priority class may have gone since.
  [[nodiscard]] Workload made_again(const AnyJob& job) const {
    Result<Workload> made = make_named_workload(job.metadata.name, job, catalog);
    return made ? std::move(*made) : Workload{.spec = {.pod_sets = job.pod_sets}};
  }

  // While a larger slice waits, the job runs on the old one.
  [[nodiscard]] std::string running_slice(const std::string& key) const {
    if (successors.empty()) return key;
    const std::optional<std::string> old = scheduler.workload(key)->replaces;
    const std::optional<Status> status = old && source(*old) != nullptr ? scheduler.status(*old) : std::nullopt;
    return status && phase(*status) == Phase::kAdmitted ? *old : key;
  }
};

}  // namespace allot::kube::detail
