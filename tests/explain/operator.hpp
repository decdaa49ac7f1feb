// Carries out a remedy as a person who reads it would, with no code in common with the search that proposed it.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "allot/analysis/explanation.hpp"

#include "engine.hpp"

namespace allot::test {

class Operator {
 public:
  using D = kube::Domain;

  Operator(Scheduler<D>& scheduler, std::string key) : scheduler_(scheduler), key_(std::move(key)) {}

  /// Changes of the configuration are saved together, as they would be with one file.
  void carry_out(const std::vector<Edit<D>>& edits) {
    for (const Edit<D>& edit : edits) {
      if (edit.kind > EditKind::kDetach) save();
      carry_out(edit);
    }
    save();
  }

 private:
  void save() { REQUIRE(scheduler_.apply(tree_, scheduler_.now())); }

  template <class Object>
  static Object& named(std::vector<Object>& objects, const ObjectName& name) {
    const auto found = std::ranges::find_if(objects, [&](const Object& object) {
      if constexpr (std::same_as<Object, LocalQueue>) return object.name == name.name && object.ns == name.ns;
      return object.name == name.name;
    });
    REQUIRE(found != objects.end());
    return *found;
  }

  std::vector<ResourceGroup>& groups(const ObjectName& node) {
    return node.kind == ObjectKind::kCohort ? named(tree_.cohorts, node).resource_groups
                                            : named(tree_.queues, node).resource_groups;
  }

  void each_quota(const ObjectName& node, const std::function<void(const std::string&, Quota&)>& visit) {
    for (ResourceGroup& group : groups(node)) {
      for (FlavorQuotas& row : group.flavors) {
        for (Quota& quota : row.quotas) visit(row.flavor, quota);
      }
    }
  }

  void set_amount(const Edit<D>& edit) {
    int found = 0;
    each_quota(edit.object, [&](const std::string& flavor, Quota& quota) {
      if (flavor != edit.flavor || quota.resource != edit.resource) return;
      ++found;
      Amount& amount = edit.kind == EditKind::kNominalQuota     ? quota.nominal
                       : edit.kind == EditKind::kBorrowingLimit ? quota.borrowing_limit.value()
                                                                : quota.lending_limit.value();
      CHECK(amount == edit.from);
      CHECK(edit.to > edit.from);
      amount = edit.to;
    });
    CHECK(found == 1);
  }

  void list_flavor(const Edit<D>& edit) {
    for (ResourceGroup& group : groups(edit.object)) {
      FlavorQuotas row{edit.flavor, group.flavors[0].quotas};
      if (std::ranges::count(row.quotas, edit.resource, &Quota::resource) == 0) continue;
      for (Quota& quota : row.quotas) quota = {quota.resource};
      group.flavors.push_back(row);
    }
  }

  void cover_resource(const Edit<D>& edit) {
    for (ResourceGroup& group : groups(edit.object)) {
      if (std::ranges::count(group.flavors, edit.flavor, &FlavorQuotas::flavor) == 0) continue;
      for (FlavorQuotas& row : group.flavors) row.quotas.push_back({edit.resource});
      return;
    }
    groups(edit.object).push_back({{{edit.flavor, {{edit.resource}}}}});
  }

  void create(const Edit<D>& edit) {
    const std::string& name = edit.object.name;
    if (edit.object.kind == ObjectKind::kFlavor) {
      tree_.flavors.push_back({name});
    } else if (edit.object.kind == ObjectKind::kLocalQueue) {
      tree_.local_queues.push_back({edit.object.ns, name, edit.target});
    } else if (std::ranges::count(tree_.checks, name, &AdmissionCheck::name) == 0) {
      tree_.checks.push_back({name});
    } else {
      named(tree_.checks, edit.object).active = true;
    }
  }

  void edit_workload(const Edit<D>& edit) {
    Workload<D> workload = *scheduler_.workload(key_);
    if (edit.kind == EditKind::kPriority) workload.priority = static_cast<std::int32_t>(edit.to);
    if (edit.kind == EditKind::kMove) workload.local_queue = edit.object.name;
    workload.active |= edit.kind == EditKind::kReactivate;
    workload.gated &= edit.kind != EditKind::kUngate;
    for (PodSet<D>& pod_set : workload.pod_sets) {
      if (pod_set.name != edit.target) continue;
      if (edit.kind == EditKind::kCount) pod_set.count = static_cast<std::int32_t>(edit.to);
      for (ResourceAmount& request : pod_set.requests) {
        if (edit.kind == EditKind::kRequest && request.resource == edit.resource) request.amount = edit.to;
      }
    }
    REQUIRE(scheduler_.update(workload, scheduler_.now()));
  }

  void carry_out(const Edit<D>& edit) {
    using enum EditKind;
    const auto queue = [&]() -> ClusterQueue<D>& { return named(tree_.queues, edit.object); };
    switch (edit.kind) {
      case kNominalQuota:
      case kBorrowingLimit:
      case kLendingLimit:
        return set_amount(edit);
      case kListFlavor:
        return list_flavor(edit);
      case kCoverResource:
        return cover_resource(edit);
      case kWithinClusterQueue:
        queue().preemption.within_cluster_queue = edit.policy;
        return;
      case kReclaimWithinCohort:
        queue().preemption.reclaim_within_cohort = edit.policy;
        return;
      case kBorrowWithinCohort:
        queue().preemption.borrow_within_cohort = edit.policy;
        return;
      case kNoPriorityThreshold:
        return queue().preemption.max_priority_threshold.reset();
      case kBestEffortFifo:
        queue().strategy = QueueingStrategy::kBestEffortFifo;
        return;
      case kResume:
        (edit.object.kind == ObjectKind::kLocalQueue ? named(tree_.local_queues, edit.object).stop_policy
                                                     : queue().stop_policy) = StopPolicy::kNone;
        return;
      case kCreate:
        return create(edit);
      case kDetach:
        named(tree_.cohorts, edit.object).parent.clear();
        return each_quota(edit.object, [](auto& /*flavor*/, Quota& quota) { quota = {quota.resource, quota.nominal}; });
      case kRetry: {
        const double weight = std::exchange(queue().weight, queue().weight + 3);
        save();
        queue().weight = weight;
        return save();
      }
      case kRecreate:
        REQUIRE(scheduler_.apply({.removed = {edit.object}}, scheduler_.now()));
        return save();
      case kPassCheck:
        REQUIRE(scheduler_.set_check(key_, edit.target, CheckState::kReady, scheduler_.now()));
        return;
      case kWait:
        return scheduler_.advance(Time{Seconds{edit.to}}, [](const Event<D>& /*event*/) {});
      case kEnd:
      case kAwait:
        for (const std::string& other : edit.workloads) REQUIRE(scheduler_.finish(other, scheduler_.now()));
        return;
      default:
        return edit_workload(edit);
    }
  }

  Scheduler<D>& scheduler_;
  std::string key_;
  CohortTree<D> tree_ = scheduler_.configuration();
};

}  // namespace allot::test
