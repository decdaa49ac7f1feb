// Amounts, counts and times at the ends of their ranges, against 128-bit arithmetic.
#include <absl/numeric/int128.h>
#include <doctest/doctest.h>

#include "history.hpp"

namespace allot::test {
namespace {

Amount huge_amount(Dice& dice) {
  return dice.among<Amount>({0, 1, Amount{1} << 32, kUnlimited / 3, kUnlimited / 2 + 1, kUnlimited - 1, kUnlimited});
}

Amount saturated(absl::int128 exact) { return exact > kUnlimited ? kUnlimited : static_cast<Amount>(exact); }

Tree huge_tree(Dice& dice) {
  Tree tree = all_flavors();
  for (const char* name : {"a", "b", "c"}) {
    Quota quota{"cpu", huge_amount(dice)};
    if (dice.one_in(3)) quota.borrowing_limit = huge_amount(dice);
    Queue& queue = tree.queues.emplace_back(make_queue(name, "all", {ResourceGroup{{FlavorQuotas{"f1", {quota}}}}}));
    queue.preemption = {PreemptionPolicy::kLowerPriority, PreemptionPolicy::kAny};
  }
  return tree;
}

Job huge_job(Dice& dice, int index) {
  Job job;
  job.key = std::to_string(index);
  job.queue = dice.among({"a", "b", "c"});
  job.priority = dice.among({INT32_MIN, 0, INT32_MAX});
  job.time_limit = Seconds{dice.among({kUnlimited - 1, kUnlimited})};
  PodSet<kube::Domain>& pods = job.pod_sets.emplace_back();
  pods.count = dice.among({1, 1, 2, 3, INT32_MAX});
  pods.requests.push_back({"cpu", huge_amount(dice)});
  return job;
}

std::string find_wrap(const KubeScheduler& scheduler, const Tree& tree) {
  std::map<std::string, absl::int128> exact;
  for (const Queue& queue : tree.queues) exact["quota"] += queue.resource_groups[0].flavors[0].quotas[0].nominal;
  for (const std::string& key : scheduler.keys()) {
    const Status status = *scheduler.status(key);
    if (status.deactivated) return key + " has run out of time";
    if (!status.admission || status.finished) continue;
    const auto pods = scheduler.workload(key)->pod_sets[0];
    const Amount charged = status.admission->pod_sets[0].charges.at(0).amount;
    if (charged != saturated(absl::int128(pods.requests[0].amount) * pods.count)) return "the charge of " + key;
    exact[status.admission->queue] += charged;
    exact["all"] += charged;
  }
  for (const Node& node : all_nodes(scheduler)) {
    const std::string name(node.name());
    const QuotaFigures figures = *node.quota("f1", "cpu");
    // A use that has once saturated may stay so.
    if (figures.used != kUnlimited && figures.used != exact[name]) return "the use of " + name;
    if (!node.is_queue() && figures.subtree != saturated(exact["quota"])) return "the quota of " + name;
    if (figures.available < 0 || figures.potential < figures.nominal) return "the room of " + name;
    if (!(fair_share(node).value() >= 0)) return "the share of " + name;
  }
  return {};
}

}  // namespace

TEST_CASE("one walk in plain integers finds the room and the source that the formulas do") {
  const auto amount = [](Dice& dice) {
    return dice.one_in(12) ? dice.among<Amount>({(Amount{1} << 55) - 1, Amount{1} << 55, kUnlimited - 1, kUnlimited})
                           : Amount{dice.between(0, 12)};
  };
  const auto property = [&](std::uint64_t seed, int /*length*/) {
    Dice dice(seed);
    for (int round = 0; round < 100; ++round) {
      // A chain of cells is all that either reads, and any usage is possible after a restore.
      detail::QuotaTree chain;
      const auto cells = static_cast<std::uint32_t>(dice.between(1, 4));
      for (std::uint32_t id = 0; id < cells; ++id) {
        detail::Cell cell{.use = amount(dice),
                          .total = amount(dice),
                          .parent = id + 1 < cells ? detail::CellId{id + 1} : detail::kNone};
        if (dice.one_in(2)) cell.kept = std::max<Amount>(0, allot::minus(cell.total, amount(dice)));
        if (dice.one_in(2)) cell.borrowing_limit = amount(dice);
        cell.lent = allot::minus(cell.total, cell.kept);
        chain.cells.push_back(cell);
      }
      detail::QuotaCache cache;
      (void)cache.move_to(std::move(chain), false);
      const Amount extra = dice.one_in(10) ? -Amount{dice.between(1, 5)} : amount(dice);
      const detail::Supply found = detail::supply(cache, {}, extra);
      if (found.fits != (extra <= detail::available(cache, {}))) return "the room in round " + std::to_string(round);
      if (found.source != detail::source_of(cache, {}, extra)) return "the source in round " + std::to_string(round);
    }
    return std::string();
  };
  CHECK(for_histories(100, property) == "");
}

TEST_CASE("huge amounts and counts saturate and never wrap") {
  const auto property = [](std::uint64_t seed, int length) {
    Dice dice(seed);
    KubeScheduler scheduler(History(seed, 0).options({}));
    const Tree tree = huge_tree(dice);
    const Time now{Seconds{1'000'000}};
    REQUIRE(scheduler.apply(tree, now).ok());
    Log log;
    for (int index = 0; index < length / 8; ++index) {
      REQUIRE(scheduler.submit(huge_job(dice, index), now).ok());
      if (dice.one_in(3)) REQUIRE(scheduler.finish(std::to_string(dice.between(0, index)), now).ok());
      settle(scheduler, kSettling, log);
      if (std::string fault = find_wrap(scheduler, tree); !fault.empty()) return fault;
    }
    return std::string();
  };
  CHECK(for_histories(100, property) == "");
}

}  // namespace allot::test
