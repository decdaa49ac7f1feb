// Many threads decide on one const State, and each gets the answers that one thread gets. It is a program of its own so
// that it can be built alone under ThreadSanitizer.
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iostream>
#include <latch>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "allot/policy/decide.hpp"

namespace {

constexpr std::uint64_t kQueues = 8;

struct Answer {
  allot::Outcome outcome{};
  allot::Admission admission;
  std::vector<allot::Victim<>> victims;

  bool operator==(const Answer&) const = default;
};

std::string queue_name(std::uint64_t index) { return "queue" + std::to_string(index); }

allot::Workload<> job(std::uint64_t key, std::uint64_t queue, std::int32_t pods) {
  return {.key = key,
          .queue = queue_name(queue),
          .pod_sets = {{.count = pods, .requests = {{"gpu", 1}}, .min_count = (pods + 1) / 2}},
          .priority = static_cast<std::int32_t>(key % 3)};
}

/// Three queues have borrowed nearly all that the others own. Returns whether all went well.
bool fill(allot::State<>& state) {
  allot::CohortTree<> tree{.flavors = {{"old"}, {"new"}}, .cohorts = {{"even", "all"}, {"odd", "all"}}};
  for (std::uint64_t index = 0; index < kQueues; ++index) {
    tree.queues.push_back({.name = queue_name(index),
                           .cohort = index % 2 == 0 ? "even" : "odd",
                           .resource_groups = {{{{"old", {{"gpu", 8}}}, {"new", {{"gpu", 8}}}}}},
                           .preemption = {allot::PreemptionPolicy::kLowerPriority, allot::PreemptionPolicy::kAny}});
  }
  bool ok = state.apply(tree).ok();
  for (std::uint64_t key = 0; key < 63; ++key) {
    const allot::Workload<> workload = job(key, key / 21, 2);
    ok = ok && state.reserve(allot::decide(state, allot::Request{workload})).ok();
  }
  return ok;
}

std::vector<Answer> answer_all(const allot::State<>& state) {
  allot::Scratch scratch;
  std::vector<Answer> answers;
  for (std::uint64_t queue = 0; queue < kQueues; ++queue) {
    for (const std::int32_t pods : {1, 6, 14, 200}) {
      const allot::Workload<> workload = job(1000 + answers.size(), queue, pods);
      const allot::Decision<> decision = allot::decide(state, allot::Request{workload}, scratch);
      answers.push_back(
          {decision.outcome(), decision.admission(), {decision.victims().begin(), decision.victims().end()}});
    }
  }
  return answers;
}

bool threads_agree(const allot::Options& options) {
  allot::State<> shared(options);
  allot::State<> reference(options);  // Asked first, it would warm any cache that the threads could race to fill.
  if (!fill(shared) || !fill(reference)) return false;
  const std::vector<Answer> expected = answer_all(reference);
  std::set<allot::Outcome> outcomes;
  for (const Answer& answer : expected) outcomes.insert(answer.outcome);

  constexpr std::ptrdiff_t kThreads = 8;
  std::atomic<std::ptrdiff_t> agreeing = 0;
  std::latch start(kThreads);
  std::vector<std::thread> threads(kThreads);
  for (std::thread& thread : threads) {
    thread = std::thread([&] {
      start.arrive_and_wait();
      if (answer_all(shared) == expected) ++agreeing;
    });
  }
  for (std::thread& thread : threads) thread.join();
  std::cout << agreeing << " of " << kThreads << " threads agree, on " << outcomes.size() << " kinds of outcome\n";
  return agreeing == kThreads && outcomes.size() == 3;
}

}  // namespace

int main() { return threads_agree({}) && threads_agree({.fair_sharing = allot::FairSharing{}}) ? 0 : 1; }
