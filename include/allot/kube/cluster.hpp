// From Kubernetes objects to a running scheduler, and back: docs/cluster.md.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/analysis/settle.hpp"
#include "allot/engine/scheduler.hpp"
#include "allot/kube/cluster/change.hpp"
#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/cluster/detail/configuration_batch.hpp"
#include "allot/kube/cluster/detail/follow_up.hpp"
#include "allot/kube/cluster/detail/gated_changes.hpp"
#include "allot/kube/cluster/detail/job_controller.hpp"
#include "allot/kube/cluster/detail/workload_controller.hpp"
#include "allot/kube/object.hpp"

namespace allot::kube {

/// A `Catalog` and a `Scheduler`, with what Kueue's webhooks and job controllers do around them. A value: a copy is a
/// what-if. It is a template only so that a program can compile it once.
///
/// Workloads go by `namespace/name`. One that is made from a job has the job's name.
template <class = void>
class BasicCluster {
 public:
  BasicCluster() : BasicCluster(Configuration()) {}
  explicit BasicCluster(const Configuration& configuration);
  BasicCluster(const BasicCluster& other);
  BasicCluster(BasicCluster&& other) noexcept;
  BasicCluster& operator=(const BasicCluster& other);
  BasicCluster& operator=(BasicCluster&& other) noexcept;
  ~BasicCluster();

  /// Applies all changes at one instant, in any order of kinds, each object once. What is refused is left out; if the
  /// scheduler refuses a flavor, cohort, queue or check, so is all else of the batch that is no workload or job.
  ///
  /// An object with a `uid` or `resourceVersion` is an observation, and is taken as it is. Any other is written: a new
  /// job gets its defaults, and an update may be refused.
  std::vector<Notice> apply(std::span<const Change> changes, Time now);

  /// A batch of one.
  Result<> apply(const Object& object, Time now);
  template <JobAdapter J>
  Result<> apply(const J& job, Time now) {
    return apply(Object(to_any(job, catalog().configuration().improvements)), now);
  }
  /// Reads only its kind and name. A job takes its workloads and what it owns with it.
  Result<> erase(const Object& object, Time now);

  /// A batch without workloads and jobs.
  Result<> configure(std::vector<Object> objects, Time now);

  // For a caller that keeps its Workloads itself. These are not copied, and have no `manifest` or `job`.
  /// With what its status says has happened.
  Result<> submit(const Workload& workload, Time now);
  /// The same for a list, at one instant and quicker than one by one. It stops at the first that is refused.
  Result<> submit_all(std::span<const Workload> workloads, Time now);
  /// Takes what others write: the spec, the answers of checks, the pods' readiness and the worker cluster. For the rest
  /// of a status, the scheduler knows better.
  Result<> update(const Workload& before, const Workload& after, Time now);

  /// `Scheduler::advance`, and what follows for jobs: an evicted Pod does not come back, say.
  template <Observer<Domain> O>
  void advance(Time now, O&& observer) {
    detail::FollowUp<> follow_up(state_, false);
    do {
      scheduler().advance(now, watching(follow_up, observer));
    } while (act(follow_up));
  }

  /// `Scheduler::cycle`, likewise. Call `scheduler().release` once a victim's pods are gone.
  template <Observer<Domain> O, Hooks<Domain> H = NoHooks>
  CycleSummary cycle(Time now, O&& observer, H&& hooks = {}) {
    advance(now, observer);
    detail::FollowUp<> follow_up(state_, false);
    const CycleSummary summary = scheduler().cycle(now, watching(follow_up, observer), hooks);
    if (act(follow_up)) advance(now, observer);
    return summary;
  }

  /// `allot::settle`, likewise. Only the pods of what is admitted on the way become ready.
  template <Observer<Domain> O, Hooks<Domain> H = NoHooks>
  Settlement<Domain> settle(SettleOptions options, O&& observer, H&& hooks = {}) {
    detail::FollowUp<> follow_up(state_, std::exchange(options.pods_ready, false));
    return allot::settle(scheduler(), options, watching(follow_up, observer), hooks, [&] { return act(follow_up); });
  }

  /// To report what happens to a workload, and to ask. Apply and erase through the cluster.
  [[nodiscard]] Scheduler<Domain>& scheduler() { return state_.scheduler; }
  [[nodiscard]] const Scheduler<Domain>& scheduler() const { return state_.scheduler; }
  [[nodiscard]] const Catalog& catalog() const { return state_.catalog; }

  // These take the key of a workload, and give nothing for one that is unknown.
  /// As a Kubernetes object, with its present counts and status.
  [[nodiscard]] std::optional<Workload> manifest(const std::string& key) const;
  /// Its job, to be started or stopped as it says. Nothing for a pod group, or a job that was not applied.
  [[nodiscard]] std::optional<ManagedJob> job(const std::string& key) const;
  /// The `namespace/name` of its top owner or pod group, or else its own.
  [[nodiscard]] std::string owner(const std::string& key) const;
  /// Of the change that it was made from.
  [[nodiscard]] std::optional<Origin> origin(const std::string& key) const;
  /// Of the last change to its job.
  [[nodiscard]] std::optional<Origin> job_origin(const std::string& key) const;

  [[nodiscard]] std::optional<ManagedJob> find_job(std::string_view kind, std::string_view ns,
                                                   std::string_view name) const;
  /// The keys, sorted, of the workloads and stuck jobs that have this name, or else an owner of this name. Finished
  /// ones of an owner, and slices that it has outgrown, are given only if it has no other. `namespace/` may be left
  /// out.
  [[nodiscard]] std::vector<std::string> keys_called(std::string_view name) const;
  /// By the key that its workload would have.
  [[nodiscard]] std::map<std::string, StuckJob> stuck() const;

 private:
  template <class O>
  static auto watching(detail::FollowUp<>& follow_up, O& observer) {
    return [&](const Event<Domain>& event) {
      follow_up.see(event);
      allot::detail::tell(observer, event);
    };
  }

  // All that is costly to compile lies behind members that are not inline, which `extern template` spares.
  static bool act(detail::FollowUp<>& follow_up);
  [[nodiscard]] const detail::JobRecord* applied_job(const std::string& key) const;
  Result<> submit_converted(const Workload& workload, Time now);

  detail::ClusterState<> state_;
  detail::Model converted_;  // Kept for its memory.
  WorkloadStatus no_status_;
};

using Cluster = BasicCluster<>;

namespace detail {

[[nodiscard]] inline Result<> first_refusal(const std::vector<Notice>& notices) {
  const auto found = std::ranges::find_if(notices, &Notice::refused);
  return found == notices.end() ? Result<>() : found->error;
}

/// Whether the requests of a workload depend on objects of this kind.
[[nodiscard]] constexpr bool shapes_requests(std::size_t kind) {
  return kind == kIndexOf<Configuration> || kind == kIndexOf<LimitRange> || kind == kIndexOf<RuntimeClass> ||
         kind == kIndexOf<DeviceClass> || kind == kIndexOf<ResourceClaimTemplate>;
}

[[nodiscard]] inline bool is_called(std::string_view key, std::string_view name) {
  return key == name || key.substr(key.find('/') + 1) == name;
}

}  // namespace detail

template <class T>
BasicCluster<T>::BasicCluster(const Configuration& configuration)
    : state_{.catalog = Catalog(configuration), .scheduler = Scheduler<Domain>(to_options(configuration))} {
  // Every cluster has these two.
  state_.catalog.apply(PriorityClass{.metadata = {.name = "system-cluster-critical"}, .value = 2'000'000'000});
  state_.catalog.apply(PriorityClass{.metadata = {.name = "system-node-critical"}, .value = 2'000'001'000});
}

template <class T>
BasicCluster<T>::BasicCluster(const BasicCluster& other) = default;
template <class T>
BasicCluster<T>::BasicCluster(BasicCluster&& other) noexcept = default;
template <class T>
BasicCluster<T>& BasicCluster<T>::operator=(const BasicCluster& other) = default;
template <class T>
BasicCluster<T>& BasicCluster<T>::operator=(BasicCluster&& other) noexcept = default;
template <class T>
BasicCluster<T>::~BasicCluster() = default;

template <class T>
bool BasicCluster<T>::act(detail::FollowUp<>& follow_up) {
  return follow_up.act();
}

template <class T>
std::vector<Notice> BasicCluster<T>::apply(std::span<const Change> changes, Time now) {
  const std::vector<Change> gated = detail::gated_changes(changes, catalog().configuration().gates);
  if (!gated.empty()) changes = gated;
  std::vector<Notice> notices;
  const auto for_each = [changes](std::size_t kind, const auto& action) {
    for (const Change& change : changes) {
      if (change.object.index() == kind) action(change);
    }
  };
  scheduler().together([&] {
    // An empty batch only moves the clock, from which all below reads the time.
    if (now > scheduler().now()) (void)scheduler().apply({}, now);
    detail::ConfigurationBatch<> batch(state_, notices);
    std::list<Object> unpacked;  // the batch points at them
    bool reshapes = false;
    for (const Change& change : changes) {
      if (change.object.index() < kIndexOf<Workload>) {
        batch.add(unpacked.emplace_back(change.object.unpack()), change.erased, change.origin);
      }
      reshapes |= detail::shapes_requests(change.object.index());
    }
    const bool configured = batch.commit(now);
    detail::WorkloadController<> workloads(state_, notices);
    detail::JobController<> jobs(state_, notices);
    if (reshapes) workloads.convert_again();
    for_each(kIndexOf<AnyJob>, [&](const Change& change) { jobs.announce(change); });
    for_each(kIndexOf<Workload>, [&](const Change& change) { workloads.apply(change); });
    jobs.run(configured);
    std::erase_if(state_.successors,
                  [this](const auto& pair) { return detail::retire_slice(state_, pair.first, pair.second); });
    state_.jobs.sweep();
    batch.terminate(now);
  });
  return notices;
}

template <class T>
Result<> BasicCluster<T>::apply(const Object& object, Time now) {
  const Change change{.object = PackedObject(object)};
  return detail::first_refusal(apply(std::span(&change, 1), now));
}

template <class T>
Result<> BasicCluster<T>::erase(const Object& object, Time now) {
  const Change change{.object = PackedObject(object), .erased = true};
  return detail::first_refusal(apply(std::span(&change, 1), now));
}

template <class T>
Result<> BasicCluster<T>::configure(std::vector<Object> objects, Time now) {
  std::vector<Notice> notices;
  detail::ConfigurationBatch<> batch(state_, notices);
  bool reshapes = false;
  for (Object& object : objects) {
    if (object.index() >= kIndexOf<Workload>) return Error{ErrorCode::kInvalid, "objects", "has a workload or a job"};
    reshapes |= detail::shapes_requests(object.index());
    if (auto* const flavor = std::get_if<ResourceFlavor>(&object)) obey_gates(*flavor, catalog().configuration().gates);
    batch.add(object, false, 0);
  }
  if (!notices.empty()) return detail::first_refusal(notices);
  scheduler().together([&] {
    if (!batch.commit(now)) return;
    if (reshapes) detail::WorkloadController<>(state_, notices).convert_again();
    detail::JobController<>(state_, notices).run(true);
    batch.terminate(now);
  });
  return detail::first_refusal(notices);
}

template <class T>
Result<> BasicCluster<T>::submit(const Workload& workload, Time now) {
  to_model(workload, catalog(), converted_);
  return submit_converted(workload, now);
}

template <class T>
Result<> BasicCluster<T>::submit_converted(const Workload& workload, Time now) {
  const bool orphan = detail::is_orphan(workload.metadata, catalog());
  if (!orphan && workload.status == no_status_) return scheduler().submit(converted_, now);
  Status status = to_status(workload, now);
  if (orphan && !status.finished) status.finished = FinishReason::kOwnerNotFound;
  return scheduler().restore(converted_, status, now);
}

template <class T>
Result<> BasicCluster<T>::submit_all(std::span<const Workload> workloads, Time now) {
  Result<> result;
  scheduler().together([&] {
    // Each pointer is followed one turn after the memory that holds it was asked for.
    for (std::size_t turn = 0; result && turn < workloads.size() + 4; ++turn) {
      const auto has = [&](std::size_t lag) { return turn >= lag && turn - lag < workloads.size(); };
      if (has(0)) detail::prefetch_parts<0>(workloads[turn]);
      if (has(1)) detail::prefetch_parts<1>(workloads[turn - 1]);
      if (has(2)) detail::prefetch_parts<2>(workloads[turn - 2]);
      if (has(3)) detail::prefetch_parts<3>(workloads[turn - 3]);
      if (!has(4)) continue;
      const Workload& workload = workloads[turn - 4];
      detail::refill_identity(workload.metadata, converted_);
      allot::detail::Access::inner(scheduler()).parts().data().expect_key(converted_.key);
      detail::refill_terms(workload, catalog(), converted_);
      result = submit_converted(workload, now);
    }
  });
  return result;
}

template <class T>
Result<> BasicCluster<T>::update(const Workload& before, const Workload& after, Time now) {
  to_model(after, catalog(), converted_);
  const std::string& key = converted_.key;
  const std::optional<Status> present = scheduler().status(key);
  if (present && after.spec.active == before.spec.active) converted_.active = !present->deactivated;
  Result<> result;
  const auto keep = [&result](const Result<>& next) {
    if (result) result = next;
  };
  scheduler().together([&] {
    keep(scheduler().update(converted_, now));
    const Status was = to_status(before, now);
    const Status is = to_status(after, now);
    for (const CheckStatus& check : is.checks) {
      if (check.state == CheckState::kPending || std::ranges::count(was.checks, check) > 0) continue;
      keep(scheduler().set_check(key, check.name, check.state, now, check.requeue_after, check.updates));
    }
    if (is.pods != was.pods) keep(scheduler().set_pods_ready(key, is.pods == PodsState::kReady, now));
    if (is.cluster != was.cluster) keep(scheduler().set_cluster(key, is.cluster, now));
  });
  return result;
}

template <class T>
std::optional<Workload> BasicCluster<T>::manifest(const std::string& key) const {
  const detail::WorkloadSource* const from = state_.source(key);
  return from == nullptr || !scheduler().status(key) ? std::nullopt : std::optional(state_.manifest(key, *from));
}

template <class T>
const detail::JobRecord* BasicCluster<T>::applied_job(const std::string& key) const {
  const detail::WorkloadSource* const from = state_.source(key);
  return from == nullptr || !from->job || state_.jobs[*from->job].object.empty() ? nullptr : &state_.jobs[*from->job];
}

template <class T>
std::optional<ManagedJob> BasicCluster<T>::job(const std::string& key) const {
  return applied_job(key) == nullptr ? std::nullopt : std::optional(state_.managed_job(*state_.source(key)->job));
}

template <class T>
std::string BasicCluster<T>::owner(const std::string& key) const {
  if (const auto found = state_.stuck.find(key); found != state_.stuck.end()) return found->second.what.owner;
  const detail::WorkloadSource* const from = state_.source(key);
  return from != nullptr && from->job ? state_.owner(*from->job) : key;
}

template <class T>
std::optional<Origin> BasicCluster<T>::origin(const std::string& key) const {
  const detail::WorkloadSource* const from = state_.source(key);
  return from == nullptr ? std::nullopt : std::optional(from->origin);
}

template <class T>
std::optional<Origin> BasicCluster<T>::job_origin(const std::string& key) const {
  const detail::JobRecord* const record = applied_job(key);
  return record == nullptr ? std::nullopt : std::optional(record->origin);
}

template <class T>
std::optional<ManagedJob> BasicCluster<T>::find_job(std::string_view kind, std::string_view ns,
                                                    std::string_view name) const {
  const std::optional<detail::JobId> id = state_.jobs.find(kind, ns, name);
  return !id || state_.jobs[*id].object.empty() ? std::nullopt : std::optional(state_.managed_job(*id));
}

template <class T>
std::vector<std::string> BasicCluster<T>::keys_called(std::string_view name) const {
  // By their own name; by an owner's; by an owner's, and finished or outgrown.
  std::array<std::vector<std::string>, 3> found;
  const auto is_owner = [&](detail::JobId id) { return detail::is_called(state_.jobs[id].key(), name); };
  const auto consider = [&](const std::string& key, std::optional<detail::JobId> id, bool has_workload) {
    const bool owned = id && (is_owner(*id) || std::ranges::any_of(state_.jobs.ancestors(*id), is_owner));
    if (owned) {
      found[has_workload && (state_.is_finished(key) || state_.successors.contains(key)) ? 2 : 1].push_back(key);
    } else if (detail::is_called(key, name)) {
      found[0].push_back(key);
    }
  };
  for (const auto& [key, from] : state_.sources) consider(key, from.job, true);
  for (const auto& [key, entry] : state_.stuck) consider(key, entry.job, false);
  for (std::vector<std::string>& keys : found) {
    std::ranges::sort(keys);
    if (!keys.empty()) return std::move(keys);
  }
  return {};
}

template <class T>
std::map<std::string, StuckJob> BasicCluster<T>::stuck() const {
  std::map<std::string, StuckJob> result;
  for (const auto& [key, entry] : state_.stuck) result.emplace_hint(result.end(), key, entry.what);
  return result;
}

}  // namespace allot::kube
