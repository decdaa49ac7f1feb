// One pass over a job, which keeps it and its Workloads in step: docs/rules/jobs.md 4, 7.2 and 9.2.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/engine/detail/workloads/release_rule.hpp"
#include "allot/kube/convert_status.hpp"
#include "allot/kube/jobs/defaults.hpp"
#include "allot/kube/jobs/make_workload.hpp"
#include "allot/kube/jobs/run.hpp"
#include "allot/kube/jobs/slices.hpp"
#include "allot/kube/validate/workload_update.hpp"

namespace allot::kube {

/// What to write after one pass. Whenever something was written, another pass is due.
template <JobAdapter J>
struct JobWrites {
  std::optional<J> job{};  ///< The job, if it changes. Write it first.
  std::vector<Workload> updated{};
  std::vector<Workload> deleted{};  ///< Delete these, and remove any finalizer of yours.
  std::optional<Workload> created{};
  std::optional<Error> error{};  ///< Why the pass ended early. The writes above still stand.
};

namespace detail {

inline void finish(Workload& workload, FinishReason reason, Time now) {
  set_condition(workload.status.conditions, "Finished", true, to_string(reason), now);
}

/// docs/rules/lifecycle.md 5, for a Workload that is evicted.
inline void release(Workload& workload, Time now) {
  Status status = to_status(workload, now);
  const Eviction& eviction = *status.eviction;
  status.hold = allot::detail::hold_after_release(eviction, status.budget_renewed);
  status.past_runtime =
      allot::detail::runtime_after_release(status.past_runtime, status.admitted_at, status.budget_renewed, now);
  status.budget_renewed = false;
  status.admission.reset();
  status.admitted_at.reset();
  status.waiting = WaitReason::kPendingEvaluation;
  set_status(workload, status, now);
  if (eviction.reason != EvictionReason::kOther) return;
  const std::string words =
      find_condition(workload.status.conditions, "Evicted")->reason;  // The model has none for it.
  set_condition(workload.status.conditions, "Requeued", false, words, now);
}

inline void put_on_hold(Workload& workload, Time now) {
  if (is_admitted(workload)) set_condition(workload.status.conditions, "Admitted", false, "NoReservation", now);
  set_condition(workload.status.conditions, "QuotaReserved", false, "OnHold", now);
  workload.status.admission.reset();
}

/// Works on copies. A step returns whether the pass goes on.
template <JobAdapter J>
class JobPass {
 public:
  JobPass(const J& job, const Catalog& catalog, Time now) : job_(job), catalog_(&catalog), now_(now) {}

  JobWrites<J> run(std::span<const Workload> workloads) && {
    if (const Result<> whole = complete(job_, *catalog_); !whole) return {.error = whole.error()};
    const std::string_view prebuilt = prebuilt_name(metadata());
    std::vector<const Workload*> originals;
    for (const Workload& workload : workloads) {
      if (workload.metadata.ns != metadata().ns || (!owns(workload) && workload.metadata.name != prebuilt)) continue;
      originals.push_back(&workload);
      workloads_.push_back(workload);
    }
    deleted_.resize(workloads_.size());
    const J before = job_;
    if (!prebuilt.empty() ? adopt(prebuilt) : (is_elastic_job(job_) ? find_slice() : find_equivalent())) advance();
    if (job_ != before) writes_.job = std::move(job_);
    for (std::size_t index = 0; index < workloads_.size(); ++index) {
      if (!deleted_[index] && workloads_[index] == *originals[index]) continue;
      (deleted_[index] ? writes_.deleted : writes_.updated).push_back(std::move(workloads_[index]));
    }
    return std::move(writes_);
  }

 private:
  using Traits = JobTraits<J>;

  [[nodiscard]] const ObjectMeta& metadata() const { return Traits::metadata(job_); }

  /// By name, so that the Workloads of an earlier job of that name are found and deleted.
  [[nodiscard]] bool owns(const Workload& workload) const {
    return std::ranges::any_of(workload.metadata.owner_references, [this](const OwnerReference& owner) {
      return is_kind(owner, job_kind_of(job_)) && owner.name == metadata().name;
    });
  }

  bool fail(const Error& error) {
    writes_.error = error;
    return false;
  }

  /// No write is asked for that Kueue would refuse.
  bool write(Workload& workload, Workload changed) {
    if (changed == workload) return true;
    const std::vector<Error> errors = validate_update(workload, changed, catalog_->configuration().improvements);
    if (!errors.empty()) return fail(errors.front());
    workload = std::move(changed);
    return true;
  }

  bool follow_priority(Workload& workload) {
    const std::optional<PriorityClassRef>& ref = workload.spec.priority_class_ref;
    if (ref ? ref->kind == PriorityClassKind::kPriorityClass : has_reservation(workload)) return true;
    if (value_of(metadata().labels, kPriorityClassLabel) == (ref ? ref->name : "")) return true;
    Workload changed = workload;
    const Result<> found = set_priority(changed.spec, metadata(), priority_class_of(job_), *catalog_);
    return found ? write(workload, std::move(changed)) : fail(found.error());
  }

  bool follow_gates(Workload& workload) {
    const std::string_view gates = value_of(metadata().annotations, kAdmissionGatesAnnotation);
    if (gates == value_of(workload.metadata.annotations, kAdmissionGatesAnnotation)) return true;
    Workload changed = workload;
    drop(changed.metadata.annotations, kAdmissionGatesAnnotation);
    if (!gates.empty()) put(changed.metadata.annotations, kAdmissionGatesAnnotation, gates);
    return write(workload, std::move(changed));
  }

  bool refresh(Workload& workload) {
    Result<Workload> fresh = make_workload(job_, *catalog_);
    if (!fresh) return fail(fresh.error());
    Workload changed = workload;
    changed.spec = std::move(fresh->spec);
    changed.spec.active = workload.spec.active;
    return write(workload, std::move(changed));
  }

  bool find_equivalent() {
    const auto match =
        std::ranges::find_if(workloads_, [this](const Workload& w) { return equivalent(job_, w, *catalog_); });
    const bool matched = match != workloads_.end();
    if (matched) {
      current_ = &*match;
    } else if (!Traits::suspended(job_)) {
      if (!Traits::progress(job_).finished) stop(job_, workloads_.size() == 1 ? workloads_.data() : nullptr, *catalog_);
    } else if (!workloads_.empty() && !has_reservation(workloads_.front())) {
      current_ = workloads_.data();
    }
    for (std::size_t index = 0; index < workloads_.size(); ++index) deleted_[index] = &workloads_[index] != current_;
    if (workloads_.size() > (current_ == nullptr ? 0U : 1U)) return false;
    if (current_ == nullptr) return true;
    return matched ? follow_gates(*current_) && follow_priority(*current_) : refresh(*current_);
  }

  bool adopt(std::string_view name) {
    const auto found = std::ranges::find_if(workloads_, [name](const Workload& w) { return w.metadata.name == name; });
    const OwnerReference* owner = found == workloads_.end() ? nullptr : controller_of(found->metadata);
    if (found == workloads_.end() ||
        (owner != nullptr && (owner->name != metadata().name || owner->uid != metadata().uid))) {
      if (!Traits::suspended(job_) && !Traits::progress(job_).finished) stop(job_, nullptr, *catalog_);
      return false;
    }
    current_ = &*found;
    if (owner == nullptr) {
      current_->metadata.owner_references.push_back(reference_to(job_));
      if (is_label_value(metadata().uid)) put(current_->metadata.labels, kJobUidLabel, metadata().uid);
    }
    const bool growing = is_elastic_job(job_) && is_replacement(*current_);
    if (!growing && !is_finished(*current_) && !equivalent(job_, *current_, *catalog_)) {
      finish(*current_, FinishReason::kOutOfSync, now_);
    }
    return true;
  }

  bool find_slice() {
    const Slices slices(workloads_);
    Workload* holder = slices.holder();
    Workload* current = slices.current();
    for (Workload* slice : slices.all()) {
      if (slice == current || slice == holder) continue;
      const bool replaced = slices.successor(*slice) != nullptr;
      finish(*slice, replaced ? FinishReason::kWorkloadSliceReplaced : FinishReason::kOutOfSync, now_);
    }
    if (current == nullptr) return true;

    const std::vector<PodSet> wanted = Traits::pod_sets(job_);
    if (!std::ranges::equal(wanted, current->spec.pod_sets, {}, &PodSet::name, &PodSet::name)) return find_equivalent();
    Workload resized = *current;
    bool grows = false;
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      grows |= wanted[index].count > std::exchange(resized.spec.pod_sets[index].count, wanted[index].count);
    }
    (grows && has_reservation(*current) ? outgrown_ : current_) = current;
    if (current_ != nullptr && !(write(*current_, std::move(resized)) && follow_priority(*current_))) return false;
    return holder == nullptr || is_evicted(*holder) || follow_priority(*holder);
  }

  void create() {
    Result<Workload> workload = make_workload(job_, *catalog_, outgrown_);
    const std::vector<Error> errors =
        workload ? validate(*workload, catalog_->configuration().improvements) : std::vector{workload.error()};
    if (errors.empty()) {
      writes_.created = *std::move(workload);
    } else {
      fail(errors.front());
    }
  }

  /// Steps 2 to 7.
  void advance() {
    if (current_ == nullptr) {
      const Progress seen = Traits::progress(job_);
      if (!seen.finished && !seen.on_hold && (!seen.active || is_elastic_job(job_))) create();
      return;
    }
    Workload& workload = *current_;
    const bool deleting = workload.metadata.deletion_timestamp.has_value();
    deleted_[static_cast<std::size_t>(current_ - workloads_.data())] = deleting;
    if (is_finished(workload)) return;
    if (deleting) return stop(job_, current_, *catalog_);
    const Progress seen = progress(job_, workload);
    if (seen.on_hold) return put_on_hold(workload, now_);
    if (seen.finished) return finish(workload, *seen.finished, now_);
    if (!std::ranges::is_permutation(seen.reclaimable, workload.status.reclaimable_pods)) {
      Workload changed = workload;
      changed.status.reclaimable_pods = seen.reclaimable;
      write(workload, std::move(changed));
    } else if (!catalog_->configuration().wait_for_pods_ready || !record_pods_ready(workload, seen.pods_ready, now_)) {
      start_or_stop(workload, seen.active);
    }
  }

  /// Steps 8 to 10.
  void start_or_stop(Workload& workload, bool active) {
    if (is_evicted(workload)) {
      stop(job_, &workload, *catalog_);
      if (!active && has_reservation(workload)) release(workload, now_);
    } else if (!Traits::suspended(job_)) {
      if (!is_admitted(workload) && !is_elastic_job(job_)) stop(job_, &workload, *catalog_);
    } else if (!is_admitted(workload)) {
      Workload changed = workload;
      changed.spec.queue_name = value_of(metadata().labels, kQueueNameLabel);
      write(workload, std::move(changed));
    } else if (const Result<> started = start(job_, workload, *catalog_); !started) {
      fail(started.error());
      if (started.error().code == ErrorCode::kInvalid) finish(workload, FinishReason::kFailedToStart, now_);
    }
  }

  J job_;
  const Catalog* catalog_;
  Time now_;
  std::vector<Workload> workloads_;
  std::vector<bool> deleted_;
  Workload* current_ = nullptr;
  Workload* outgrown_ = nullptr;
  JobWrites<J> writes_;
};

[[nodiscard]] inline bool controlled_by(const Workload& workload, const ObjectMeta& job) {
  const OwnerReference* owner = controller_of(workload.metadata);
  return owner != nullptr && workload.metadata.ns == job.ns && owner->name == job.name && owner->uid == job.uid;
}

[[nodiscard]] inline bool ancestor_may_run(const ObjectMeta& ancestor, bool elastic,
                                           std::span<const Workload> workloads) {
  const Workload* newest = nullptr;
  for (const Workload& workload : workloads) {
    if (!controlled_by(workload, ancestor) || is_finished(workload)) continue;
    if (newest == nullptr || !older(workload, *newest)) newest = &workload;
  }
  return newest != nullptr && (elastic || is_elastic(ancestor) ? !is_evicted(*newest) : is_admitted(*newest));
}

}  // namespace detail

/// Call it whenever the job or one of its Workloads changes. `workloads` holds at least the job's own, its prebuilt one
/// and those of its managed ancestor. For `owners` see owners.hpp. A plain pod that is written suspended is to be
/// deleted.
template <JobAdapter J>
[[nodiscard]] JobWrites<J> reconcile(const J& job, std::span<const Workload> workloads, const Catalog& catalog,
                                     Time now, std::span<const ObjectMeta> owners = {}) {
  using Traits = JobTraits<J>;
  const ObjectMeta& metadata = Traits::metadata(job);
  const JobStyle style = job_kind_of(job).style;
  const bool grouped = style == JobStyle::kPod && !detail::annotation_or_label(metadata, kPodGroupNameLabel).empty();
  if (grouped || (style != JobStyle::kSuspended && style != JobStyle::kPod)) {
    return {.error =
                Error{ErrorCode::kInvalid, "kind", "has its pods started one by one; expected a job or a plain pod"}};
  }
  if (is_managed(job, catalog, owners)) return detail::JobPass<J>(job, catalog, now).run(workloads);
  JobWrites<J> writes;
  const ObjectMeta* ancestor = managed_ancestor(metadata, catalog, owners);
  if (ancestor != nullptr && style == JobStyle::kSuspended && detail::namespace_selected(metadata.ns, catalog) &&
      !Traits::suspended(job) && !Traits::progress(job).finished &&
      !detail::ancestor_may_run(*ancestor, is_elastic(metadata), workloads)) {
    Traits::set_suspended(writes.job.emplace(job), true);
  }
  return writes;
}

/// The pass over a job that is gone: its unfinished Workloads, finished with the reason `OwnerNotFound`.
[[nodiscard]] inline std::vector<Workload> finish_orphans(const ObjectMeta& job, std::span<const Workload> workloads,
                                                          Time now) {
  std::vector<Workload> updated;
  for (const Workload& workload : workloads) {
    if (!detail::controlled_by(workload, job) || is_finished(workload)) continue;
    detail::finish(updated.emplace_back(workload), FinishReason::kOwnerNotFound, now);
  }
  return updated;
}

}  // namespace allot::kube
