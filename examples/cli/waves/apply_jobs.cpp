// What Kueue's job controllers do when a Job or JobSet is applied.
#include <algorithm>

#include <absl/strings/str_format.h>

#include "allot/kube/convert_status.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/jobs/kinds/job_set.hpp"
#include "allot/kube/jobs/make_workload.hpp"
#include "allot/kube/jobs/run.hpp"
#include "allot/kube/validate/workload.hpp"

#include "reader/text/text.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

AnyJob job_of(const InputObject& item) {
  AnyJob job;
  item.kind == Kind::kJob ? item.read_into(std::get<kube::Job>(job)) : item.read_into(job.emplace<kube::JobSet>());
  return job;
}

// Here a workload goes by its job's key, and not by the name that Kueue would give it.
template <class J>
Result<kube::Workload> workload_of(const J& job, const kube::Catalog& catalog) {
  return kube::detail::make_named_workload(job.metadata.name, job, catalog);
}

template <class J>
kube::Progress progress_of(const J& job) {
  return kube::JobTraits<J>::progress(job);
}

std::vector<kube::PodSet> pod_sets_of(const AnyJob& any) {
  return std::visit([]<class J>(const J& job) { return kube::JobTraits<J>::pod_sets(job); }, any);
}

void set_queue_name(kube::ObjectMeta& job, const std::string& name) {
  if (!name.empty()) job.labels.emplace(kube::kQueueNameLabel, name);
}

bool grows(const KubeWorkload& from, const KubeWorkload& to) {
  return from.pod_sets.size() == 1 && to.pod_sets.size() == 1 && to.pod_sets[0].count > from.pod_sets[0].count;
}

}  // namespace

AnyJob WaveRunner::job(const InputObject& origin) const {
  AnyJob result = job_of(origin);
  std::visit(
      [&state = jobs_[origin.job]](auto& typed) {
        set_queue_name(typed.metadata, state.queue_name);
        typed.spec.managed_by = state.managed_by;
      },
      result);
  return result;
}

kube::Workload WaveRunner::manifest(const std::string& key) const {
  const InputObject& origin = *item(key);
  const KubeWorkload workload = *scheduler_.workload(key);
  kube::Workload result;
  if (origin.kind == Kind::kWorkload) {
    origin.read_into(result);
  } else {
    AnyJob source = job_of(origin);
    // Its priority class may have gone since.
    Result<kube::Workload> made = std::visit([&](const auto& typed) { return workload_of(typed, catalog_); }, source);
    if (made) {
      result = std::move(*made);
    } else {
      result.spec.pod_sets = pod_sets_of(source);
    }
    result.metadata.ns = origin.ns();
    result.metadata.name = key.substr(key.find('/') + 1);
  }
  result.spec.queue_name = workload.local_queue;
  result.spec.priority = workload.priority;
  for (std::size_t index = 0; index < std::min(result.spec.pod_sets.size(), workload.pod_sets.size()); ++index) {
    result.spec.pod_sets[index].count = workload.pod_sets[index].count;
  }
  kube::set_status(result, *scheduler_.status(key), waves_->now());
  return result;
}

// A Workload may come in an earlier wave than its job, and needs to know of it.
void WaveRunner::meet_jobs() {
  jobs_.reserve(waves_->jobs().size());
  for (const JobEntry& entry : waves_->jobs()) {
    JobState& state = jobs_.emplace_back(JobState{.item = entry.first});
    if (!entry.has_workload) continue;
    std::visit(
        [&state](const auto& typed) {
          state.managed_by = typed.spec.managed_by;
          state.finished = progress_of(typed).finished;
        },
        job_of(*entry.first));
  }
}

void WaveRunner::apply_job(const InputObject& next) {
  const JobEntry& entry = waves_->jobs()[next.job];
  if (entry.child) return;
  stuck_.erase(entry.workload);
  if (!next.deleted) {
    AnyJob job = job_of(next);
    std::visit([&](auto& typed) { apply_job(next, typed); }, job);
    return;
  }
  JobState& state = jobs_[next.job];
  if (const auto newest = scheduler_.workload(state.workload); newest && newest->replaces) remove(*newest->replaces);
  remove(state.workload);
  state = {.item = &next, .slices = state.slices};
}

// Defaults are set at creation alone, and an object from a cluster has had them.
template <class J>
bool WaveRunner::take_defaults(const InputObject& next, J& typed) {
  JobState& state = jobs_[next.job];
  if (!state.applied) {
    if (typed.metadata.uid.empty() && !waves_->jobs()[next.job].has_workload) kube::set_defaults(typed, catalog_);
    state.managed_by = typed.spec.managed_by;
  } else if (!typed.spec.managed_by.empty() && typed.spec.managed_by != state.managed_by &&
             typed.spec.managed_by != kube::JobTraits<J>::kController) {
    diagnostics_->add(next.source.diagnose(
        Severity::kError, code::kImmutable, "spec.managedBy",
        "cannot change from " + quote(state.managed_by) + "; create the job again under another name"));
    return false;
  }
  typed.spec.managed_by = state.managed_by;
  set_queue_name(typed.metadata, state.queue_name);
  state.queue_name = kube::value_of(typed.metadata.labels, kube::kQueueNameLabel);
  return true;
}

template <class J>
std::optional<KubeWorkload> WaveRunner::workload_for(const InputObject& next, const J& typed) {
  const std::string& key = waves_->jobs()[next.job].workload;
  Result<kube::Workload> made = workload_of(typed, catalog_);
  const std::vector<Error> errors =
      made ? kube::validate(*made, catalog_.configuration().improvements) : std::vector{made.error()};
  if (!errors.empty()) {
    if (!jobs_[next.job].finished) stuck_[key] = {&next, errors.front()};
    return std::nullopt;
  }
  made->status.reclaimable_pods = kube::progress(typed, *made).reclaimable;
  KubeWorkload workload = kube::to_model(typed, *made, catalog_);
  workload.key = key;
  workload.created = next.created;
  return workload;
}

template <class J>
void WaveRunner::apply_job(const InputObject& next, J& typed) {
  JobState& state = jobs_[next.job];
  if (!take_defaults(next, typed)) return;
  const bool again = std::exchange(state.applied, true);
  const InputObject& earlier = *std::exchange(state.item, &next);
  const kube::Progress progress = progress_of(typed);
  const bool elastic = std::same_as<J, kube::Job> && is_elastic(typed.metadata);
  const bool has_workload = items_.contains(state.workload);
  if (progress.finished) state.finished = progress.finished;
  if (has_workload && state.finished) {
    (void)scheduler_.finish(state.workload, waves_->now(), *state.finished);
    return;
  }
  // Its Workload in the input speaks for it, until the job changes.
  if (waves_->jobs()[next.job].has_workload && (!has_workload || (!again && !elastic))) return;
  if (!kube::is_managed(typed, catalog_)) {
    if (state.finished) return;
    return warn(next, code::kNotQueued, "metadata.labels",
                state.queue_name.empty()
                    ? "there is no label kueue.x-k8s.io/queue-name, so Kueue does not queue this job"
                    : "Kueue does not manage the jobs of this namespace, so it does not queue this one");
  }
  std::optional<KubeWorkload> workload = workload_for(next, typed);
  if (!workload) return;
  if (has_workload) {
    // A job that has started shows its flavors' node labels and its admitted size, and its Workload does not.
    const auto known = scheduler_.workload(state.workload);
    const bool same_pods = pod_sets_of(job_of(earlier)) == pod_sets_of(job_of(next));
    const std::int32_t count = workload->pod_sets[0].count;
    if (same_pods || elastic) workload->pod_sets = known->pod_sets;
    if (elastic) workload->pod_sets[0].count = count;
    return update_job(next, std::move(*workload), elastic);
  }
  if (progress.active && !state.finished) {
    warn(next, code::kMissingReference, "status",
         "this job is running, but its Workload is not in the input, so it is planned as a new one");
  }
  state.workload = workload->key;
  const Status finished{.finished = state.finished};
  put(*workload, state.finished ? &finished : nullptr, next);
}

void WaveRunner::update_job(const InputObject& next, KubeWorkload workload, bool elastic) {
  JobState& state = jobs_[next.job];
  const KubeWorkload known = *scheduler_.workload(state.workload);
  const Status status = *scheduler_.status(state.workload);
  workload.active = known.active;
  if (elastic && status.admission && !status.finished && grows(known, workload)) {
    workload.replaces = known.key;
    workload.key = absl::StrFormat("%s@%d", next.key, ++state.slices);
    workload.created = std::max(next.created, waves_->now());
    successors_[known.key] = state.workload = workload.key;
  } else {
    workload.key = known.key;
    workload.replaces = known.replaces;
    if (workload.pod_sets == known.pod_sets) {
      const InputObject& origin = *item(known.key);
      return put(workload, nullptr, origin.kind == Kind::kWorkload ? origin : next);
    }
  }
  put(workload, nullptr, next);
}

void WaveRunner::warn_of_stuck_jobs() {
  for (const auto& [key, entry] : stuck_) {
    const Error& error = entry.error;
    if (error.code != ErrorCode::kNotFound) {
      warn(*entry.job, code::kNotQueued, "spec",
           "Kueue would refuse this job's Workload, whose " + error.path + " " + error.message);
      continue;
    }
    const char* const pods =
        entry.job->kind == Kind::kJob ? "spec.template.spec.priorityClassName" : "spec.replicatedJobs";
    warn(*entry.job, code::kMissingReference, error.path.starts_with("metadata") ? error.path : pods,
         error.message + "; until then Kueue makes no Workload for this job");
  }
  std::erase_if(stuck_, [this](const auto& entry) { return items_.contains(jobs_[entry.second.job->job].workload); });
}

// A slice that loses its quota while its successor waits is finished, and does not queue beside it.
bool WaveRunner::retire_slices() {
  bool retired = false;
  std::erase_if(successors_, [&](const auto& pair) {
    const std::optional<Status> old_slice = scheduler_.status(pair.first);
    const std::optional<Status> successor = scheduler_.status(pair.second);
    if (!old_slice || !successor || old_slice->finished || successor->finished) return true;
    if (old_slice->admission && !successor->admission) return false;
    retired |= scheduler_.finish(pair.first, waves_->now(), FinishReason::kWorkloadSliceReplaced).ok();
    return true;
  });
  return retired;
}

}  // namespace allot::cli
