#include "history.hpp"

#include <cstdlib>
#include <sstream>

#include <rapidcheck.h>

namespace allot::test {
namespace {

std::string numbered(const char* prefix, int index) { return prefix + std::to_string(index); }

Move change(std::string name, std::function<Result<>(KubeScheduler&, Time)> action) {
  return {.name = std::move(name), .change = std::move(action)};
}

template <class Test>
std::string find_key(const KubeScheduler& scheduler, Dice& dice, const Test& wanted) {
  Lines keys = scheduler.keys();
  dice.shuffle(keys);
  for (const std::string& key : keys) {
    if (wanted(*scheduler.status(key))) return key;
  }
  return keys.empty() ? "nobody" : keys.front();
}

bool holds_quota(const Status& status) { return status.admission && !status.finished; }

}  // namespace

Options History::options(const Improvements& improvements) {
  Options options{.improvements = improvements};
  if (dice_.one_in(2)) options.fair_sharing = FairSharing{static_cast<FairStrategy>(dice_.between(0, 2))};
  if (dice_.one_in(5)) {
    options.wait_for_pods_ready = WaitForPodsReady{.timeout = Seconds{20},
                                                   .block_admission = dice_.one_in(3),
                                                   .requeue_by_creation = dice_.one_in(2),
                                                   .backoff_limit = dice_.between(1, 3),
                                                   .backoff_base = Seconds{10}};
  }
  if (wide_ && dice_.one_in(2)) {
    options.admission_fair_sharing = AdmissionFairSharing{Seconds{dice_.among({0, 10, 60})}, Seconds{5}};
  }
  return options;
}

Improvements History::any_improvements() {
  if (dice_.one_in(3)) return Improvements::none();
  Improvements chosen = Improvements::recommended();
  if (dice_.one_in(2)) return chosen;
  for (bool* field : {&chosen.no_overcommit, &chosen.keep_preempted_room, &chosen.no_repeated_preemption,
                      &chosen.search_for_full_usage, &chosen.preempt_despite_borrowing, &chosen.retry_on_every_change,
                      &chosen.complete_flavor_scans, &chosen.park_only_equals, &chosen.fresh_reactivation,
                      &chosen.release_during_retry_delay, &chosen.preempt_above_nominal, &chosen.strict_fifo_per_flavor,
                      &chosen.cohort_reclaims_own_quota}) {
    *field = dice_.one_in(2);
  }
  if (dice_.one_in(2)) chosen.demote_at_deadline = -1;
  if (dice_.one_in(2)) chosen.minimum_runtime = Seconds{10};
  return chosen;
}

std::vector<ResourceGroup> History::groups(bool has_parent) {
  Lines flavors(kFlavors.begin(), kFlavors.begin() + flavors_);
  if (dice_.one_in(3)) dice_.shuffle(flavors);
  if (flavors.size() > 1 && dice_.one_in(4)) flavors.pop_back();
  const bool split = flavors.size() > 1 && resources_.size() > 1 && dice_.one_in(4);
  std::vector<ResourceGroup> result(split ? 2 : 1);
  for (const std::string& flavor : flavors) {
    const bool apart = split && flavor == flavors.back();
    FlavorQuotas& row = result[apart ? 1 : 0].flavors.emplace_back(FlavorQuotas{flavor});
    for (const std::string& resource : resources_) {
      if (split && apart != (resource == resources_.back())) continue;
      Quota& quota = row.quotas.emplace_back(Quota{resource, dice_.one_in(6) ? 0 : dice_.between(1, 8)});
      if (has_parent && dice_.one_in(5)) quota.borrowing_limit = dice_.between(0, 4);
      if (has_parent && dice_.one_in(5)) quota.lending_limit = dice_.between(0, static_cast<int>(quota.nominal));
    }
  }
  return result;
}

Cohort History::cohort(int index) {
  Cohort cohort{numbered("c", index)};
  if (index > 0 && !dice_.one_in(6)) cohort.parent = numbered("c", dice_.between(0, index - 1));
  if (dice_.one_in(3)) cohort.resource_groups = groups(!cohort.parent.empty());
  cohort.weight = dice_.among({1.0, 1.0, 2.0, 0.5, 0.0});
  return cohort;
}

Queue History::queue(int index) {
  using enum PreemptionPolicy;
  const std::string parent = dice_.one_in(10) ? "" : numbered("c", dice_.between(0, cohorts_ - 1));
  Queue queue = make_queue(numbered("q", index), parent, groups(!parent.empty()));
  Preemption& preemption = queue.preemption;
  preemption.within_cluster_queue = dice_.among({kNever, kLowerPriority, kLowerOrNewerEqualPriority});
  preemption.reclaim_within_cohort = dice_.among({kNever, kLowerPriority, kAny, kAny});
  if (preemption.reclaim_within_cohort != kNever && dice_.one_in(3)) {
    preemption.borrow_within_cohort = kLowerPriority;
    if (dice_.one_in(2)) preemption.max_priority_threshold = dice_.between(0, 2);
  }
  const int when_can_borrow = dice_.between(0, 1);
  const int when_can_preempt = dice_.between(0, 1);
  queue.fungibility = {static_cast<FlavorSearch>(when_can_borrow), static_cast<FlavorSearch>(when_can_preempt)};
  if (when_can_borrow + when_can_preempt == 2) {
    queue.fungibility.preference = static_cast<FlavorPreference>(dice_.between(0, 1));
  }
  if (dice_.one_in(4)) queue.strategy = QueueingStrategy::kStrictFifo;
  queue.weight = dice_.among({1.0, 1.0, 2.0, 0.5, 0.0});
  if (dice_.one_in(6)) queue.checks.push_back({"check"});
  queue.usage_based = wide_ && !dice_.one_in(4);
  return queue;
}

Tree History::configuration() {
  Tree tree = all_flavors();
  tree.checks.push_back({"check"});
  tree.priority_classes.push_back({"class", 1});
  for (int index = 0; index < cohorts_; ++index) tree.cohorts.push_back(cohort(index));
  for (int index = 0; index < queues_; ++index) {
    tree.queues.push_back(queue(index));
    tree.local_queues.push_back({"ns", numbered("door", index), numbered("q", index)});
    if (wide_) tree.local_queues.push_back({"ns", numbered("side", index), numbered("q", index)});
  }
  return tree;
}

Tree History::reconfiguration() {
  using enum StopPolicy;
  Tree tree;
  for (int changes = dice_.between(1, 3); changes > 0; --changes) {
    const int index = dice_.between(0, queues_ - 1);
    const int kind = dice_.between(0, 15);
    if (kind < 6) tree.queues.push_back(queue(index));
    if (kind == 0) tree.queues.back().stop_policy = dice_.among({kHold, kHoldAndDrain});
    if (kind == 1 && dice_.one_in(2)) tree.queues.back().weight = -1;
    if (kind >= 6 && kind < 9) tree.cohorts.push_back(cohort(dice_.between(0, cohorts_ - 1)));
    if (kind == 6 && dice_.one_in(3)) tree.cohorts.back().parent = numbered("c", cohorts_ - 1);  // may close a cycle
    if (kind >= 9 && kind < 12) {
      tree.local_queues.push_back(
          {"ns", numbered("door", index), numbered("q", index), dice_.among({kNone, kHold, kHoldAndDrain})});
    }
    if (kind == 12) tree.priority_classes.push_back({"class", dice_.between(0, 3)});
    if (kind == 13) tree.checks.push_back({"check", !dice_.one_in(3)});
    if (kind == 14) tree.removed.push_back({ObjectKind::kClusterQueue, numbered("q", index)});
    if (kind == 15) tree.removed.push_back({ObjectKind::kCohort, numbered("c", index % cohorts_)});
  }
  return tree;
}

PodSet<kube::Domain> History::pod_set(const std::string& name) {
  PodSet<kube::Domain> pods;
  pods.name = name;
  pods.count = dice_.between(1, 4);
  for (const std::string& resource : resources_) {
    if (resource == "cpu") pods.requests.push_back({resource, dice_.among({1, 1, 2, 3})});
    if (resource == "gpu" && !dice_.one_in(3)) pods.requests.push_back({resource, dice_.between(0, 2)});
  }
  if (dice_.one_in(6)) pods.min_count = dice_.between(1, pods.count);
  if (dice_.one_in(6)) pods.constraints = only_on(kFlavors.at(static_cast<unsigned>(dice_.between(0, flavors_ - 1))));
  return pods;
}

Job History::job() {
  Job job;
  job.key = numbered("w", jobs_++);
  job.ns = "ns";
  const int index = dice_.between(0, queues_ - 1);
  if (dice_.one_in(2)) {
    job.queue = numbered("q", index);
  } else {
    job.local_queue = numbered(wide_ && dice_.one_in(2) ? "side" : "door", index);
  }
  job.pod_sets.push_back(pod_set("main"));
  if (dice_.one_in(5)) job.pod_sets.push_back(pod_set("side"));
  job.priority = dice_.between(0, 3);
  if (dice_.one_in(8)) job.priority_class = "class";
  if (dice_.one_in(6)) job.time_limit = Seconds{dice_.between(5, 40)};
  return job;
}

Move History::submission(const KubeScheduler& scheduler) {
  Job added = job();
  const auto earlier = dice_.one_in(4) ? scheduler.workload(find_key(scheduler, dice_, holds_quota)) : std::nullopt;
  if (earlier) {
    added.queue = earlier->queue;
    added.local_queue = earlier->local_queue;
    added.priority = earlier->priority;
    added.pod_sets = earlier->pod_sets;
    if (!dice_.one_in(3)) {
      added.replaces = earlier->key;
      added.pod_sets.front().count += dice_.between(1, 3);
    }
    if (dice_.one_in(20)) added.key = earlier->key;
  }
  if (dice_.one_in(40)) added.pod_sets.back().count = -1;
  return change("submit " + added.key, [=](KubeScheduler& s, Time at) { return s.submit(added, at); });
}

Move History::workload_change(const KubeScheduler& scheduler) {
  const int kind = dice_.between(0, 9);
  const std::string key = find_key(
      scheduler, dice_, [&](const Status& status) { return kind == 9 ? status.deactivated : !status.finished; });
  const int number = dice_.between(0, 3);
  const std::vector<PodSetCount> counts{{"main", number}};
  Job other = job();
  other.key = key;
  const auto on_it = [&](const char* name, const auto& action) { return change(name + (" " + key), action); };
  switch (kind) {
    case 0:
      return on_it("erase", [=](KubeScheduler& s, Time at) { return s.erase(key, at); });
    case 1:
      return on_it("set_priority", [=](KubeScheduler& s, Time at) { return s.set_priority(key, number, at); });
    case 2:
      return on_it("resize", [=](KubeScheduler& s, Time at) { return s.resize(key, counts, at); });
    case 3:
      return on_it("set_reclaimable", [=](KubeScheduler& s, Time at) { return s.set_reclaimable(key, counts, at); });
    case 4:
      return on_it("update", [=](KubeScheduler& s, Time at) { return s.update(other, at); });
    case 5:
    case 9:
      return on_it("set_active", [=](KubeScheduler& s, Time at) { return s.set_active(key, kind == 9, at); });
    default:
      return on_it("finish", [=](KubeScheduler& s, Time at) { return s.finish(key, at); });
  }
}

Move History::controller_answer(const KubeScheduler& scheduler) {
  using enum CheckState;
  const int kind = dice_.between(0, 11);
  const std::string key = find_key(scheduler, dice_, [&](const Status& status) {
    if (kind < 3) return !status.checks.empty();
    return holds_quota(status) && status.eviction.has_value() == (kind >= 6);
  });
  const CheckState state = dice_.among({kReady, kReady, kRetry, kRetry, kRejected, kPending});
  const auto delay = state == kRetry && dice_.one_in(2) ? std::optional(Seconds{15}) : std::nullopt;
  const auto on_it = [&](const char* name, const auto& action) { return change(name + (" " + key), action); };
  if (kind < 3) {
    return on_it("set_check", [=](KubeScheduler& s, Time at) { return s.set_check(key, "check", state, at, delay); });
  }
  if (kind < 5) {
    return on_it("set_pods_ready", [=](KubeScheduler& s, Time at) { return s.set_pods_ready(key, kind == 3, at); });
  }
  if (kind == 5) {
    return on_it("reservation_failed", [=](KubeScheduler& s, Time at) { return s.reservation_failed(key, at); });
  }
  if (kind == 6) return on_it("eviction_failed", [=](KubeScheduler& s, Time at) { return s.eviction_failed(key, at); });
  return on_it("release", [=](KubeScheduler& s, Time at) { return s.release(key, at); });
}

Move History::outside_event(const KubeScheduler& scheduler) {
  const std::string key = find_key(scheduler, dice_, holds_quota);
  const Time until = dice_.one_in(2) ? now_ + Seconds{10} : Time::max();
  return dice_.among(
      {change("evict " + key, [=](KubeScheduler& s, Time at) { return s.evict(key, at); }),
       change("step_aside " + key, [=](KubeScheduler& s, Time at) { return s.step_aside(key, at, until); }),
       change("wake_all", [](KubeScheduler& s, Time at) { return s.wake_all(at); })});
}

std::optional<Move> History::next(const KubeScheduler& scheduler) {
  if (left_-- <= 0) return std::nullopt;
  const int roll = dice_.between(0, 99);
  Move move{.kind = Move::Kind::kCycle, .name = "cycle"};
  if (!std::exchange(configured_, true)) {
    move = {.kind = Move::Kind::kApply, .name = "configure", .batch = configuration()};
  } else if (roll < 36) {
    move = submission(scheduler);
  } else if (roll < 46) {
    move = workload_change(scheduler);
  } else if (roll < 58) {
    move = controller_answer(scheduler);
  } else if (roll < 63) {
    move = {.kind = Move::Kind::kApply, .name = "apply", .batch = reconfiguration()};
  } else if (roll < 64) {
    move =
        change("set_options", [changed = options(scheduler.state().options().improvements)](KubeScheduler& s, Time at) {
          s.set_options(changed, at);
          return Result<>();
        });
  } else if (roll < 71) {
    move = {.kind = Move::Kind::kSettle, .name = "settle"};
  } else if (wide_ && roll < 77) {
    move = outside_event(scheduler);
  }
  move.at = now_ += Seconds{dice_.among({0, 0, 1, 1, 2, 7})};
  return move;
}

int count_from(const char* variable, int otherwise) {
  const char* text = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): the tests have one thread
  return text == nullptr ? otherwise : std::stoi(text);
}

std::string for_histories(int count, const std::function<std::string(std::uint64_t, int)>& property) {
  constexpr int kLength = 80;
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = count_from("ALLOT_HISTORIES", count);
  const auto seeds = rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>()));
  const auto lengths = rc::gen::shrink(rc::gen::just(int{kLength}), &rc::shrink::integral<int>);
  const rc::detail::TestResult result = rc::detail::checkTestable(
      [&] {
        const std::uint64_t seed = *seeds;
        const std::string fault = property(seed, *lengths);
        if (!fault.empty()) RC_FAIL(fault);
      },
      rc::detail::TestMetadata{}, params);
  std::ostringstream report;
  if (!result.is<rc::detail::SuccessResult>()) rc::detail::printResultMessage(result, report);
  return report.str();
}

}  // namespace allot::test
