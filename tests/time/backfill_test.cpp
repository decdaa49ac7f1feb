// The promises of docs/time.md.
#include <algorithm>

#include "allot/policy/earliest_start.hpp"

#include "time/worlds.hpp"

namespace allot::timing {
namespace {

constexpr unsigned kSeeds = 24;

using Starts = std::vector<std::int64_t>;

struct Row {
  const char* queue;
  int pods, limit, arrives;
  int priority = 0;
};

// Each runs to its limit, or without one for 1000 s.
Starts starts_of(const CohortTree<>& tree, const Options& options, const std::vector<Row>& rows) {
  std::vector<Planned> jobs;
  jobs.reserve(rows.size());
  for (const Row& row : rows) {
    jobs.push_back(
        {job(jobs.size(), row.queue, row.pods, row.limit), at(row.arrives), Seconds{row.limit > 0 ? row.limit : 1000}});
    jobs.back().workload.priority = row.priority;
  }
  Starts result(rows.size(), -1);
  for (const auto& [key, start] : run_jobs(scheduler_of(tree, options), jobs))
    result[key] = start.time_since_epoch().count();
  return result;
}

std::vector<std::uint64_t> waiting_in(const Scheduler<>& scheduler) {
  std::vector<std::uint64_t> keys = scheduler.keys();
  std::erase_if(keys, [&](std::uint64_t key) { return phase(*scheduler.status(key)) != Phase::kPending; });
  return keys;
}

std::vector<std::uint64_t> protected_in(const Scheduler<>& scheduler) {
  std::vector<std::uint64_t> keys = scheduler.keys();
  std::erase_if(keys, [&](std::uint64_t key) { return !scheduler.promised_start(key); });
  return keys;
}

TEST_CASE("a short job passes a protected one, and a long one only if there is room for both") {
  const std::vector<Row> rows{
      {"q0", 4, 100, 0}, {"q0", 7, 50, 1}, {"q0", 2, 200, 2}, {"q0", 2, 97, 3}, {"q0", 1, 200, 4}};
  CHECK(starts_of(one_queue(8), {}, rows) == Starts{0, 100, 150, 150, 150});
  CHECK(starts_of(one_queue(8, QueueingStrategy::kBestEffortFifo), {}, rows) == Starts{0, 202, 2, 3, 100});
  for (const auto strategy : {QueueingStrategy::kStrictFifo, QueueingStrategy::kBestEffortFifo}) {
    CHECK(starts_of(one_queue(8, strategy), backfilling(), rows) == Starts{0, 100, 150, 3, 4});
  }
}

TEST_CASE("a depth of two protects the second as well") {
  const std::vector<Row> rows{{"q0", 6, 100, 0}, {"q0", 6, 100, 1}, {"q0", 8, 100, 2}, {"q0", 2, 500, 3}};
  CHECK(starts_of(one_queue(8), backfilling(1), rows) == Starts{0, 100, 503, 3});
  CHECK(starts_of(one_queue(8), backfilling(2), rows) == Starts{0, 100, 200, 300});
}

TEST_CASE("a StrictFIFO head whose start is unknown, or never comes, blocks its queue") {
  CHECK(starts_of(one_queue(8), backfilling(),
                  {{"q0", 4, 0, 0}, {"q0", 1, 50, 0}, {"q0", 8, 10, 1}, {"q0", 1, 5, 2}}) == Starts{0, 0, 1000, 1010});
  CHECK(starts_of(one_queue(8), backfilling(), {{"q0", 1, 50, 0}, {"q0", 9, 10, 1}, {"q0", 1, 5, 2}}) ==
        Starts{0, -1, -1});
}

TEST_CASE("a newcomer that goes first takes the protection, or preempts") {
  const std::vector<Row> rows{{"q0", 6, 100, 0}, {"q0", 8, 50, 1}, {"q0", 4, 30, 2, 1}};
  CohortTree<> tree = one_queue(8);
  CHECK(starts_of(tree, backfilling(), rows) == Starts{0, 130, 100});
  tree.queues[0].preemption.within_cluster_queue = PreemptionPolicy::kLowerPriority;
  CHECK(starts_of(tree, backfilling(), rows)[2] == 2);
}

TEST_CASE("an owner passes a protected borrower, and another borrower does not") {
  CohortTree<> tree = one_queue(4);
  tree.queues.resize(3, tree.queues[0]);
  for (std::size_t index = 0; index < 3; ++index) tree.queues[index].name = "q" + std::to_string(index);
  for (ClusterQueue<>& queue : tree.queues) queue.cohort = "all";
  tree.queues[2].resource_groups = {gpus(0, 0)};
  CHECK(starts_of(tree, backfilling(), {{"q0", 4, 100, 0}, {"q0", 8, 10, 1}, {"q1", 2, 500, 2}}) == Starts{0, 502, 2});
  CHECK(starts_of(tree, backfilling(), {{"q0", 4, 100, 0}, {"q0", 8, 10, 1}, {"q2", 2, 500, 2}}) ==
        Starts{0, 100, 110});
}

TEST_CASE("a protected workload starts no later than it was first promised") {
  int promises = 0;
  for (unsigned seed = 0; seed < 2 * kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    // Nobody owns quota or has a higher priority, so no newcomer goes before a workload that waits.
    const Scheduler<> scheduler = scheduler_of(random_tree(dice, 0), backfilling(1 + dice.below(4)));
    std::map<std::uint64_t, Time> promised;
    const auto starts = run_jobs(scheduler, random_jobs(dice, 4, 40), [&](const Scheduler<>& now) {
      for (const std::uint64_t key : protected_in(now)) promised.emplace(key, *now.promised_start(key));
    });
    CHECK(starts.size() == 40);
    for (const auto& [key, start] : promised) CHECK(starts.at(key) <= start);
    promises += static_cast<int>(promised.size());
  }
  CHECK(promises > 300);
}

TEST_CASE("among owners, only an arrival or a claim on a queue's own quota breaks a promise") {
  int kept = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Options options = backfilling(1 + dice.below(3));
    if (seed % 2 == 0) options.fair_sharing = FairSharing{};
    // Only q0 owns quota, so it is the only queue whose claims a borrower gives way to.
    const Scheduler<> scheduler = scheduler_of(random_tree(dice, 1), options);
    std::vector<Planned> jobs = random_jobs(dice, 4, 30);
    for (Planned& each : jobs) {
      each.arrives = at(0);
      each.workload.priority = dice.below(3);
    }
    std::map<std::uint64_t, Time> promised;
    const auto starts = run_jobs(scheduler, jobs, [&](const Scheduler<>& now) {
      const bool owner_waits = !now.pending("q0").empty();
      for (const std::uint64_t key : protected_in(now)) {
        if (!owner_waits || jobs[key].workload.queue == "q0") promised.emplace(key, *now.promised_start(key));
      }
    });
    for (const auto& [key, start] : promised) CHECK(starts.at(key) <= start);
    kept += static_cast<int>(promised.size());
  }
  CHECK(kept > 100);
}

TEST_CASE("whoever fits and still waits would delay the protected one, and is no owner behind a borrower") {
  int held = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    const Scheduler<> scheduler = scheduler_of(random_tree(dice, static_cast<int>(seed % 2)), backfilling());
    const std::vector<Planned> jobs = random_jobs(dice, 4, 40);
    run_jobs(scheduler, jobs, [&](const Scheduler<>& now) {
      const std::vector<std::uint64_t> first = protected_in(now);
      for (const std::uint64_t key : waiting_in(now)) {
        Workload<> twin = jobs[key].workload;  // The scheduler's state knows the key already.
        twin.key += jobs.size();
        const Decision<> decision = decide(now.state(), Request{twin, now.now()});
        if (decision.outcome() != Outcome::kAdmit) continue;
        CAPTURE(key);
        REQUIRE(first.size() == 1);
        const Workload<>& guarded = jobs[first[0]].workload;
        if (guarded.queue == "q0") continue;  // It may be an owner, and is then planned within its own quota.
        CHECK(decision.borrowing_height() > 0);
        State<> tried = now.state();
        CHECK(earliest_start(tried, Request{guarded, now.now()}).at == now.promised_start(first[0]));
        REQUIRE(tried.reserve(decision).ok());
        CHECK(earliest_start(tried, Request{guarded, now.now()}).at > now.promised_start(first[0]));
        ++held;
      }
    });
  }
  CHECK(held > 100);
}

TEST_CASE("with preemption, the safe defaults still hold: no loop, no overdraft, and everybody runs") {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Options options = backfilling(1 + dice.below(3));
    if (seed % 2 == 0) options.fair_sharing = FairSharing{};
    if (seed % 3 == 0) options.wait_for_pods_ready = WaitForPodsReady{.block_admission = true};
    CohortTree<> tree = random_tree(dice, 3);
    for (ClusterQueue<>& queue : tree.queues)
      queue.preemption = {PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny};
    std::vector<Planned> jobs = random_jobs(dice, 4, 40);
    for (Planned& each : jobs) {
      each.workload.priority = dice.below(3);
      if (dice.below(5) == 0) each.workload.time_limit.reset();
    }
    const auto starts = run_jobs(scheduler_of(tree, options), jobs, [](const Scheduler<>& now) {
      for (const QuotaFigures& quota : now.state().cohort("root")->quotas()) REQUIRE(quota.used <= quota.subtree);
    });
    CHECK(starts.size() == jobs.size());
  }
}

TEST_CASE("without time limits, backfill changes nothing") {
  for (unsigned seed = 0; seed < 8; ++seed) {
    Dice dice(seed);
    const CohortTree<> tree = random_tree(dice, 2);
    std::vector<Planned> jobs = random_jobs(dice, 4, 40);
    for (Planned& each : jobs) each.workload.time_limit.reset();
    CHECK(run_jobs(scheduler_of(tree, backfilling()), jobs) == run_jobs(scheduler_of(tree, {}), jobs));
  }
}

}  // namespace
}  // namespace allot::timing
