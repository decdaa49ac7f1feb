// The workload of one job, or of one group of pods, kept in step with it: docs/rules/jobs.md 7 and 9.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/cluster/detail/workload_controller.hpp"
#include "allot/kube/jobs/make_workload.hpp"
#include "allot/kube/jobs/pod_group.hpp"
#include "allot/kube/jobs/run.hpp"
#include "allot/kube/validate/workload.hpp"

namespace allot::kube::detail {

template <class = void>
class JobWorkload {
 public:
  JobWorkload(ClusterState<>& state, JobId id, std::vector<Notice>& notices)
      : state_(state), scheduler_(state.scheduler), id_(id), record_(state.jobs[id]), notices_(notices) {}

  /// For a job that has none. Returns whether it has one now.
  bool create(const AnyJob& job) {
    if (job.progress.on_hold) return false;
    Result<Model> model = model_of(job);
    if (!model) return stick(job.metadata, model.error());
    return submit(std::move(*model), record_.object);
  }

  /// `before` is null if this is the first version that was applied.
  void follow(const AnyJob* before, AnyJob job) {
    const Model known = *scheduler_.workload(record_.workload);
    const Status status = *scheduler_.status(known.key);
    Result<Model> made = model_of(job);
    if (!made) return;
    Model& wanted = *made;
    if (is_elastic_job(job) && wanted.pod_sets.size() == known.pod_sets.size()) return resize(known, status, wanted);
    if (!job.progress.on_hold || !status.admission) {
      if (stands_for(before, job, known, wanted)) return update(with_terms(known, status, wanted));
    }
    if (!job.suspended) {
      // Kueue stops it first, so what its start added is no part of the next Workload.
      const Workload old = state_.manifest(known.key, *state_.source(known.key));
      stop(job, &old, state_.catalog);
      record_.object = PackedObject(job);
      if (made = model_of(job); !made) return;
    }
    remake(known, status, std::move(*made), job.progress.on_hold);
  }

  /// For the record of a group, whose children are its pods.
  void follow_group() {
    std::vector<AnyJob> pods;
    for (const JobId pod : record_.children) {
      if (!state_.jobs[pod].object.empty()) pods.push_back(state_.jobs[pod].object.template as<AnyJob>());
    }
    state_.unstick(id_);
    if (pods.empty()) return;
    std::vector<const AnyJob*> members(pods.size());
    std::ranges::transform(pods, members.begin(), [](const AnyJob& pod) { return &pod; });
    record_.finished = group_progress(members).finished;
    if (!record_.workload.empty()) {
      if (record_.finished) (void)scheduler_.finish(record_.workload, scheduler_.now(), *record_.finished);
      Model known = *scheduler_.workload(record_.workload);
      // New pods have taken the places of those that an eviction deleted.
      if (!known.gated || std::ranges::any_of(pods, [](const AnyJob& pod) { return is_stored(pod.metadata); })) return;
      known.gated = false;
      return update(known);
    }
    const Result<Workload> made = checked(make_group_workload(members, state_.catalog));
    if (!made) return void(stick(pods.front().metadata, made.error()));
    submit(to_model(*made, state_.catalog), PackedObject(*made));
  }

 private:
  [[nodiscard]] Result<Workload> checked(Result<Workload> made) const {
    if (!made) return made;
    const std::vector<Error> errors = validate(*made, state_.catalog.configuration().improvements);
    if (!errors.empty()) return errors.front();
    return made;
  }

  // Here a workload goes by its job's name, and not by the one that Kueue would give it.
  [[nodiscard]] Result<Model> model_of(const AnyJob& job) const {
    Result<Workload> made = checked(make_named_workload(job.metadata.name, job, state_.catalog));
    if (!made) return made.error();
    made->status.reclaimable_pods = progress(job, *made).reclaimable;
    return to_model(job, *made, state_.catalog);
  }

  [[nodiscard]] std::string free_key() const {
    std::string key = record_.workload_key(false);
    const bool taken = record_.qualified || state_.sources.contains(key) || state_.stuck.contains(key);
    return taken ? record_.workload_key(true) : key;
  }

  bool stick(const ObjectMeta& job, const Error& error) {
    if (record_.finished) return false;
    const std::string queue(value_of(job.labels, kQueueNameLabel));
    state_.stuck[free_key()] = {id_, {record_.origin, state_.owner(id_), queue, error}};
    return false;
  }

  bool submit(Model model, const PackedObject& from) {
    model.key = free_key();
    model.created = record_.created;
    if (model.key != record_.key()) {
      notices_.push_back({NoticeKind::kRenamed,
                          record_.origin,
                          {ErrorCode::kAlreadyExists, "metadata.name",
                           concat("an unrelated Workload or job has this name too, so this job's workload is called ",
                                  quote(model.key))}});
    }
    return add(model, from);
  }

  bool add(const Model& model, const PackedObject& from) {
    const Status finished{.finished = record_.finished};
    const Result<> added = state_.add(model, record_.finished ? &finished : nullptr, {from, record_.origin, id_, true});
    if (!added) {
      notices_.push_back(refusal(added.error(), record_.origin));
      return false;
    }
    record_.workload = model.key;
    state_.withdraw_below(id_);
    return true;
  }

  void update(const Model& model) {
    const Result<> updated = scheduler_.update(model, scheduler_.now());
    if (!updated) notices_.push_back(refusal(updated.error(), record_.origin));
  }

  [[nodiscard]] bool stands_for(const AnyJob* before, const AnyJob& job, const Model& known,
                                const Model& wanted) const {
    if (wanted.time_limit != known.time_limit) return false;
    if (before == nullptr) {
      // Its manifest lacks the server's defaults, which its Workload has.
      return std::ranges::equal(known.pod_sets, wanted.pod_sets, [](const auto& a, const auto& b) {
        return a.count == b.count && a.min_count == b.min_count && a.requests == b.requests;
      });
    }
    if (before->pod_sets == job.pod_sets) return true;
    Workload workload = state_.manifest(known.key, *state_.source(known.key));
    workload.metadata.owner_references = {reference_to(job)};
    return equivalent(job, workload, state_.catalog);
  }

  /// What a workload that is kept takes from its job.
  [[nodiscard]] Model with_terms(Model model, const Status& status, const Model& wanted) const {
    model.gated = wanted.gated;
    model.runs_remotely = wanted.runs_remotely;
    if (!status.admission) model.local_queue = wanted.local_queue;
    if (!wanted.priority_class.empty() && wanted.priority_class != model.priority_class && takes_class(model, status)) {
      model.priority_class = wanted.priority_class;
      model.priority = wanted.priority;
    }
    for (std::size_t index = 0; index < std::min(model.pod_sets.size(), wanted.pod_sets.size()); ++index) {
      auto& pod_set = model.pod_sets[index];
      pod_set.reclaimable = std::min(std::max(pod_set.reclaimable, wanted.pod_sets[index].reclaimable), pod_set.count);
    }
    return model;
  }

  // One that refers to a pod PriorityClass keeps it, and one that holds quota without a class gets none.
  [[nodiscard]] bool takes_class(const Model& model, const Status& status) const {
    if (!model.priority_class.empty()) return true;
    return !status.admission && !state_.manifest(model.key, *state_.source(model.key)).spec.priority_class_ref;
  }

  void remake(const Model& known, const Status& status, Model model, bool on_hold) {
    model.key = known.key;
    if (!status.admission) {
      model.active = known.active;
      update(model);
      state_.sources[known.key].object = record_.object;
      state_.sources[known.key].origin = record_.origin;
      return;
    }
    if (!on_hold) {
      notices_.push_back({NoticeKind::kRecreated,
                          record_.origin,
                          {ErrorCode::kWrongState, "spec",
                           concat(quote(known.key),
                                  " holds quota and cannot take this change in place, so it is "
                                  "deleted and created again")}});
    }
    state_.remove(known.key);
    model.created = on_hold ? known.created : state_.arrive(std::nullopt);
    add(model, record_.object);
  }

  void resize(const Model& known, const Status& status, const Model& wanted) {
    Model model = known;
    bool grows = false;
    for (std::size_t index = 0; index < model.pod_sets.size(); ++index) {
      grows |= wanted.pod_sets[index].count > std::exchange(model.pod_sets[index].count, wanted.pod_sets[index].count);
    }
    // The slice that runs follows the job's priority too, or its successor could evict it.
    const std::string running = grows && status.admission ? known.key : known.replaces.value_or("");
    if (const std::optional<Status> old = scheduler_.status(running); old && old->admission && !old->finished) {
      update(with_terms(*scheduler_.workload(running), *old, wanted));
    }
    if (!grows || !status.admission) return update(with_terms(std::move(model), status, wanted));
    model = with_terms(std::move(model), Status(), wanted);
    model.replaces = known.key;
    model.key = concat(record_.key(), "@", ++record_.slices);
    model.uid.clear();
    model.created = state_.arrive(std::nullopt);
    if (add(model, record_.object)) state_.successors[known.key] = model.key;
  }

  ClusterState<>& state_;
  Scheduler<Domain>& scheduler_;
  JobId id_;
  JobRecord& record_;
  std::vector<Notice>& notices_;
};

}  // namespace allot::kube::detail
