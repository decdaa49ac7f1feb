// Each switch alone: Kueue's result without it, and the new one with it.
#include <doctest/doctest.h>

#include "properties/history.hpp"

namespace allot::test {
namespace {

constexpr Preemption kWithinQueue{.within_cluster_queue = PreemptionPolicy::kLowerPriority};
constexpr Preemption kReclaim{.reclaim_within_cohort = PreemptionPolicy::kAny};

/// The nominal cpu of the first flavors.
std::vector<ResourceGroup> cpu(const std::vector<Amount>& nominals) {
  ResourceGroup group;
  for (const Amount nominal : nominals)
    group.flavors.push_back({kFlavors.at(group.flavors.size()), {{"cpu", nominal}}});
  return {group};
}

std::vector<ResourceGroup> on_f1(std::vector<Quota> quotas) { return {ResourceGroup{{{"f1", std::move(quotas)}}}}; }

Queue member(const std::string& name, std::vector<ResourceGroup> groups, Preemption preemption = {}) {
  Queue queue = make_queue(name, "all", std::move(groups));
  queue.preemption = preemption;
  return queue;
}

/// Pods of one cpu each.
Job pods(const std::string& key, const std::string& queue, int count, int priority = 0) {
  Job job;
  job.key = key;
  job.queue = queue;
  job.priority = priority;
  job.pod_sets.emplace_back().count = count;
  job.pod_sets[0].requests.push_back({"cpu", 1});
  return job;
}

Job pinned(Job job, const std::string& flavor) {
  job.pod_sets[0].constraints = only_on(flavor);
  return job;
}

Job successor(Job job, const std::string& old_slice) {
  job.replaces = old_slice;
  return job;
}

Job limited(Job job, int seconds) {
  job.time_limit = Seconds{seconds};
  return job;
}

class Cluster : public KubeScheduler {
 public:
  Cluster(const Improvements& improvements, std::vector<Queue> queues, std::optional<FairSharing> fair = {})
      : KubeScheduler(Options{.fair_sharing = fair, .improvements = improvements}) {
    Tree tree = all_flavors();
    tree.checks.push_back({"check"});
    tree.queues = std::move(queues);
    REQUIRE(apply(tree, now()).ok());
  }

  void add(const Job& job) { REQUIRE(submit(job, now()).ok()); }
  void step() { cycle(now(), log_); }
  void wait(int seconds) { advance(now() + Seconds{seconds}, log_); }
  Rest rest() { return settle(*this, kSettling, log_).rest; }
  void run(const Job& job) {
    add(job);
    rest();
  }

  /// The keys of those that hold quota, in the order of submission, with a star if they are evicted.
  [[nodiscard]] std::string holders() const {
    std::string text;
    for (const std::string& key : keys()) {
      if (const auto held = state().running(key))
        text += (text.empty() ? "" : " ") + key + (held->evicted() ? "*" : "");
    }
    return text;
  }
  [[nodiscard]] Amount used() const { return state().cohort("all")->quota("f1", "cpu")->used; }

 private:
  Log log_;
};

template <class Field, class Value>
Improvements only(Field Improvements::* field, const Value& value) {
  Improvements result = Improvements::none();
  result.*field = value;
  return result;
}

// A queue within its nominal quota reclaims, and its neighbour takes the room back under fair sharing.
Cluster tug_of_war(const Improvements& improvements) {
  const Preemption both{PreemptionPolicy::kLowerOrNewerEqualPriority, PreemptionPolicy::kAny};
  Cluster cluster(improvements, {member("home", cpu({8}), both), member("next", cpu({8}), both)}, FairSharing{});
  cluster.run(pods("steady", "home", 5));
  cluster.run(pods("wide", "next", 11));
  cluster.add(pods("urgent", "home", 7, 50));
  return cluster;
}

}  // namespace

TEST_CASE("no_overcommit: room that a victim still occupies") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::no_overcommit, on),
                    {member("a", cpu({10}), kWithinQueue), member("b", cpu({0})), member("c", cpu({0}))});
    cluster.run(pods("victim", "a", 8));
    for (const Job& job : {pods("urgent", "a", 3, 9), pods("x", "b", 2), pods("y", "c", 2)}) cluster.add(job);
    cluster.step();
    CHECK(cluster.used() == (on ? 8 : 12));
    cluster.rest();
    CHECK(cluster.holders() == "urgent x y");
  }
}

TEST_CASE("no_overcommit: an old slice is not subtracted twice") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::no_overcommit, on), {member("a", cpu({10})), member("b", cpu({0}))});
    cluster.run(pods("old", "a", 4));
    cluster.add(successor(pods("new", "a", 7), "old"));
    cluster.run(pods("sibling", "b", 6));
    CHECK(cluster.used() == (on ? 7 : 13));
  }
}

TEST_CASE("keep_preempted_room") {
  for (const bool on : {false, true}) {
    Cluster cluster = tug_of_war(only(&Improvements::keep_preempted_room, on));
    CHECK(cluster.rest() == (on ? Rest::kSettled : Rest::kLoops));
    if (on) CHECK(cluster.holders() == "steady urgent");
  }
}

TEST_CASE("keep_preempted_room: against a later arrival in a StrictFIFO queue") {
  Queue queue = member("a", cpu({4}), kWithinQueue);
  queue.strategy = QueueingStrategy::kStrictFifo;
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::keep_preempted_room, on), {queue});
    cluster.run(pods("low", "a", 4));
    cluster.add(pods("preemptor", "a", 4, 5));
    cluster.step();
    cluster.add(pods("later", "a", 4, 9));
    REQUIRE(cluster.release("low", cluster.now()).ok());
    cluster.step();
    CHECK(cluster.holders() == (on ? "preemptor" : "later"));
  }
}

TEST_CASE("no_repeated_preemption") {
  CHECK(tug_of_war(Improvements::none()).rest() == Rest::kLoops);
  CHECK(tug_of_war(only(&Improvements::no_repeated_preemption, true)).rest() == Rest::kSettled);
}

TEST_CASE("search_for_full_usage") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::search_for_full_usage, on),
                    {member("a", on_f1({{"cpu", 100}, {"pods", 4}}), kWithinQueue)});
    for (const char* key : {"p", "q", "r", "s"}) cluster.run(pods(key, "a", 1));
    cluster.run(pods("urgent", "a", 2, 9));
    CHECK(cluster.holders() == (on ? "p q urgent" : "p q r s"));
  }
}

TEST_CASE("preempt_despite_borrowing") {
  Queue queue = member("a", on_f1({{"cpu", 4}, {"gpu", 1}}), kWithinQueue);
  queue.fungibility = {FlavorSearch::kTryNextFlavor, FlavorSearch::kTryNextFlavor,
                       FlavorPreference::kPreemptionOverBorrowing};
  Job urgent = pods("urgent", "a", 4, 9);
  urgent.pod_sets[0].requests.push_back({"gpu", 1});
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::preempt_despite_borrowing, on), {queue, member("b", on_f1({{"gpu", 10}}))});
    cluster.run(pods("low", "a", 4));
    cluster.run(urgent);
    CHECK(cluster.holders() == (on ? "urgent" : "low"));
  }
}

TEST_CASE("retry_on_every_change") {
  Job drained = pods("drained", "", 4);
  drained.local_queue = "door";
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::retry_on_every_change, on), {member("a", cpu({4}))});
    Tree doors;
    doors.local_queues.push_back({"", "door", "a"});
    REQUIRE(cluster.apply(doors, cluster.now()).ok());
    cluster.run(drained);
    cluster.run(pods("waiting", "a", 4));
    doors.local_queues[0].stop_policy = StopPolicy::kHoldAndDrain;
    REQUIRE(cluster.apply(doors, cluster.now()).ok());
    cluster.rest();
    CHECK(cluster.holders() == (on ? "waiting" : ""));
  }
}

TEST_CASE("retry_on_every_change: a reservation frees nothing, and wakes nobody") {
  Cluster cluster({}, {member("a", cpu({4}))});
  cluster.run(pods("running", "a", 2));
  cluster.run(pods("large", "a", 3));
  cluster.add(pods("small", "a", 1));
  cluster.step();
  CHECK(cluster.holders() == "running small");
  CHECK_FALSE(cluster.has_heads());
}

TEST_CASE("complete_flavor_scans") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::complete_flavor_scans, on),
                    {member("a", cpu({4, 0}), kWithinQueue), member("b", cpu({2}))});
    cluster.run(pods("low", "a", 2));
    cluster.add(pods("rival", "b", 2));
    cluster.run(pods("skipped", "a", 3, 9));
    CHECK(cluster.holders() == (on ? "rival skipped" : "low rival"));
  }
}

TEST_CASE("park_only_equals") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::park_only_equals, on), {member("a", cpu({10}))});
    cluster.run(pods("old", "a", 4));
    cluster.add(pods("big", "a", 9));
    cluster.run(successor(pods("new", "a", 9), "old"));
    CHECK(cluster.holders() == (on ? "new" : "old"));
  }
}

TEST_CASE("fresh_reactivation") {
  for (const bool released_first : {false, true}) {
    for (const bool on : {false, true}) {
      Cluster cluster(only(&Improvements::fresh_reactivation, on), {member("a", cpu({4}))});
      cluster.run(limited(pods("job", "a", 4), 100));
      cluster.wait(105);
      if (released_first) cluster.rest();
      REQUIRE(cluster.set_active("job", true, cluster.now()).ok());
      cluster.rest();
      CHECK(cluster.holders() == (on ? "job" : ""));
      if (on) CHECK((cluster.next_timer() == cluster.now() + Seconds{100}));
    }
  }
}

TEST_CASE("release_during_retry_delay") {
  Queue queue = member("a", cpu({4}));
  queue.checks.push_back({"check"});
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::release_during_retry_delay, on), {queue});
    cluster.run(pods("retried", "a", 4));
    REQUIRE(cluster.set_check("retried", "check", CheckState::kRetry, cluster.now(), Seconds{30}).ok());
    cluster.wait(29);
    cluster.rest();
    CHECK(cluster.holders() == (on ? "" : "retried"));
    cluster.wait(1);
    CHECK(cluster.holders() == (on ? "" : "retried*"));
    cluster.rest();
    CHECK(cluster.holders() == "retried");
  }
}

TEST_CASE("deactivate_stranded_jobs") {
  Job remote = pods("remote", "a", 4);
  remote.runs_remotely = true;
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::deactivate_stranded_jobs, on), {member("a", cpu({4}))});
    cluster.run(remote);
    CHECK(cluster.holders() == (on ? "" : "remote"));
    if (on) CHECK(to_string(*cluster.status("remote")->eviction) == "DeactivatedDueToMultiKueueCheckMissing");
  }
}

TEST_CASE("preempt_above_nominal") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::preempt_above_nominal, on),
                    {member("a", cpu({2}), kWithinQueue), member("b", cpu({4}))});
    cluster.run(pods("low", "a", 6));
    cluster.run(pods("urgent", "a", 4, 9));
    CHECK(cluster.holders() == (on ? "urgent" : "low"));
  }
}

TEST_CASE("strict_fifo_per_flavor") {
  Queue queue = member("a", cpu({4, 4}));
  queue.strategy = QueueingStrategy::kStrictFifo;
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::strict_fifo_per_flavor, on), {queue});
    cluster.run(pinned(pods("first", "a", 3), "f1"));
    cluster.add(pinned(pods("head", "a", 4, 9), "f1"));
    cluster.add(pinned(pods("same", "a", 1, 5), "f1"));
    cluster.run(pinned(pods("other", "a", 4), "f2"));
    CHECK(cluster.holders() == (on ? "first other" : "first"));
  }
}

TEST_CASE("cohort_reclaims_own_quota") {
  Tree tree;
  tree.cohorts = {{"left", "all", cpu({4, 0})}, {"right", "all", cpu({0, 10})}};
  tree.queues = {make_queue("a", "left", cpu({0, 0})), make_queue("b", "right", cpu({0, 0}))};
  tree.queues[0].preemption = kReclaim;
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::cohort_reclaims_own_quota, on), {}, FairSharing{});
    REQUIRE(cluster.apply(tree, cluster.now()).ok());
    cluster.run(pinned(pods("elsewhere", "a", 10), "f2"));
    cluster.run(pinned(pods("borrower", "b", 4), "f1"));
    cluster.run(pinned(pods("owner", "a", 4), "f1"));
    CHECK(cluster.holders() == (on ? "elsewhere owner" : "elsewhere borrower"));
  }
}

TEST_CASE("demote_at_deadline") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::demote_at_deadline, on ? std::optional(-1) : std::nullopt),
                    {member("a", cpu({4}), kWithinQueue)});
    cluster.run(limited(pods("late", "a", 4, 9), 100));
    cluster.wait(100);
    cluster.rest();
    CHECK(cluster.holders() == (on ? "late" : ""));
    CHECK(cluster.workload("late")->priority == (on ? -1 : 9));
    cluster.run(pods("next", "a", 4));
    CHECK(cluster.holders() == "next");
  }
}

TEST_CASE("minimum_runtime") {
  for (const bool on : {false, true}) {
    Cluster cluster(only(&Improvements::minimum_runtime, Seconds{on ? 60 : 0}), {member("a", cpu({4}), kWithinQueue)});
    cluster.run(pods("young", "a", 4));
    cluster.wait(59);
    cluster.run(pods("urgent", "a", 4, 9));
    CHECK(cluster.holders() == (on ? "young" : "urgent"));
    cluster.wait(1);
    cluster.rest();
    CHECK(cluster.holders() == "urgent");
  }
}

}  // namespace allot::test
