// The four promises of `Improvements::recommended()`, as docs/improvements.md reads them.
#include <array>
#include <map>

#include <doctest/doctest.h>

#include "allot/policy/decide.hpp"

#include "commands/replay/scenario_runner.hpp"
#include "properties/history.hpp"

namespace allot::test {
namespace {

enum class Promise : std::uint8_t { kWithinQuota, kNoLoop, kNoHeadSkipped, kNobodyLeftParked };

/// The first breach of each promise that was broken.
using Breaches = std::map<Promise, std::string>;

/// Both the observer and the hooks of the cycles that it runs.
class Auditor {
 public:
  Auditor(KubeScheduler& scheduler, Breaches& breaches) : scheduler_(scheduler), breaches_(breaches) {}

  void run_cycle(Time now) {
    begin(now);
    scheduler_.cycle(now, *this, *this);
  }

  void run_to_rest(Time now) {
    begin(now);
    const auto settlement = settle(scheduler_, kSettling, *this, *this);
    if (settlement.rest == Rest::kSettled) return check_parked();
    breaches_.emplace(Promise::kNoLoop, "settle answers " + std::string(to_string(settlement.rest)));
  }

  void operator()(const KubeEvent& event) {
    takers_.clear();
    if (event.type() == EventType::kReserved) check_quota(event.workload());
    if (event.type() == EventType::kReleased) figures_ = measure();
  }

  void on_turn(const std::string& key, const TurnTrace& turn) {
    if (std::ranges::any_of(turn.held, [](const Charge& charge) { return charge.amount > 0; })) takers_.push_back(key);
    if (turn.verdict != Verdict::kNoRoomLeft) return;
    const Tree configuration = scheduler_.configuration();
    const auto root = [&](const std::string& head) {
      return scheduler_.state().queue(queue_of(*scheduler_.workload(head), configuration))->root();
    };
    if (std::ranges::none_of(takers_, [&](const std::string& taker) { return root(taker) == root(key); })) {
      breaches_.emplace(Promise::kNoHeadSkipped, key + " is skipped, and nobody took its room");
    }
  }

 private:
  struct Figure {
    Amount used;
    bool above_limit;
  };
  using Figures = std::map<std::string, Figure>;

  void begin(Time now) {
    scheduler_.advance(now, [](const KubeEvent& /*event*/) {});
    figures_ = measure();
  }

  [[nodiscard]] Figures measure() const {
    Figures result;
    for (const Node& node : all_nodes(scheduler_)) {
      for (const QuotaFigures& pair : node.quotas()) {
        if (pair.used == 0) continue;
        const Amount allowed = node.parent() ? pair.borrowing_limit.value_or(kUnlimited) : 0;
        std::string name = node.is_queue() ? "queue " : "cohort ";
        name.append(node.name()).append(" on ").append(pair.flavor).append("/").append(pair.resource);
        result[name] = {pair.used, pair.used - pair.subtree > allowed};
      }
    }
    return result;
  }

  void check_quota(const std::string& key) {
    Figures before = std::exchange(figures_, measure());
    for (const auto& [name, figure] : figures_) {
      if (figure.above_limit && figure.used > before[name].used) {
        breaches_.emplace(Promise::kWithinQuota, (name + " goes past its limit in the cycle of ").append(key));
      }
    }
  }

  [[nodiscard]] bool has_other_obstacle(const Status& status) const {
    const bool backing_off = status.backoff && status.backoff->until > scheduler_.now();
    return status.hold || backing_off || status.waiting == WaitReason::kMisconfigured ||
           std::ranges::any_of(status.checks,
                               [](const CheckStatus& check) { return check.state >= CheckState::kRetry; });
  }

  void check_parked() {
    for (const Node& node : all_nodes(scheduler_)) {
      for (const std::string& key : node.is_queue() ? scheduler_.pending(node.name()) : Lines()) {
        if (!scheduler_.parked(key) || has_other_obstacle(*scheduler_.status(key))) continue;
        Job job = *scheduler_.workload(key);
        job.queue = node.name();
        if (decide(scheduler_.state(), Request{job, scheduler_.now()}, scratch_).outcome() == Outcome::kAdmit) {
          breaches_.emplace(Promise::kNobodyLeftParked, key + " is parked, and would be admitted");
        }
      }
    }
  }

  KubeScheduler& scheduler_;
  Breaches& breaches_;
  Figures figures_;
  Lines takers_;  // the earlier turns of this cycle that took or held anything
  Scratch scratch_;
};

Breaches audit_history(std::uint64_t seed, int length, const Improvements& improvements) {
  History history(seed, length);
  KubeScheduler scheduler(history.options(improvements));
  Breaches breaches;
  Auditor auditor(scheduler, breaches);
  Log log;
  while (const auto move = history.next(scheduler)) {
    if (move->kind == Move::Kind::kCycle) {
      auditor.run_cycle(move->at);
    } else if (move->kind == Move::Kind::kSettle) {
      auditor.run_to_rest(move->at);
    } else {
      std::ignore = play(*move, scheduler, log);
    }
  }
  auditor.run_to_rest(scheduler.now());
  return breaches;
}

// The steps were recorded under Kueue's decisions, so some of them no longer apply and are refused.
Breaches audit_scenario(cli::Scenario& scenario, const Improvements& improvements) {
  scenario.config.improvements = improvements;
  cli::ScenarioRunner runner(scenario);
  Breaches breaches;
  Auditor auditor(runner.scheduler(), breaches);
  Log log;
  for (std::size_t index = 0; index < scenario.steps.size(); ++index) {
    const cli::Step& step = scenario.steps[index];
    if (step.op == cli::Op::kCycle) {
      auditor.run_cycle(step.at);
    } else {
      std::ignore = runner.play(step, log);
    }
    if (index % 10 == 9 || index + 1 == scenario.steps.size()) {
      KubeScheduler what_if = runner.scheduler();
      Auditor(what_if, breaches).run_to_rest(step.at);
    }
  }
  return breaches;
}

template <class Visitor>
void for_first_scenarios(const std::string& family, int count, const Visitor& visit) {
  struct Enough {};
  cli::Diagnostics diagnostics;
  try {
    cli::read_scenarios(
        ALLOT_TEST_DATA "/cases/" + family + ".jsonl.gz",
        [&](cli::Scenario&& read) {
          cli::Scenario scenario = std::move(read);
          visit(scenario);
          if (--count == 0) throw Enough{};
        },
        diagnostics);
  } catch (const Enough&) {
    CHECK(count == 0);
  }
  CHECK(diagnostics.ok());
}

std::string first_of(const Breaches& breaches) { return breaches.empty() ? "" : breaches.begin()->second; }

/// In how many runs each promise was broken.
struct BreachCounts {
  void add(const Breaches& breaches) {
    ++runs;
    for (const auto& entry : breaches) ++broken.at(static_cast<std::size_t>(entry.first));
  }
  [[nodiscard]] std::string text() const {
    std::string result = "of " + std::to_string(runs) + " runs without improvements, each promise is broken in";
    for (const int count : broken) result += " " + std::to_string(count);
    return result;
  }

  int runs = 0;
  std::array<int, 4> broken{};
};

}  // namespace

TEST_CASE("promises: kept on random histories") {
  CHECK(for_histories(100, [](std::uint64_t seed, int length) {
          return first_of(audit_history(seed, length, Improvements::recommended()));
        }) == "");
}

// A slice is replaced while it settles, and two workloads then evict as many victims as they had before that.
TEST_CASE("promises: victims that are no longer spared do not make settle see a loop") {
  CHECK(first_of(audit_history(11380266079593522989U, 44, Improvements::recommended())) == "");
}

TEST_CASE("promises: a reservation wakes a workload whose pod sets now take other flavors") {
  CHECK(first_of(audit_history(9364840772048001063U, 67, Improvements::recommended())) == "");
}

TEST_CASE("promises: each is broken on some random history without the improvements") {
  BreachCounts tally;
  std::ignore = for_histories(150, [&](std::uint64_t seed, int length) {
    tally.add(audit_history(seed, length, Improvements::none()));
    return std::string();
  });
  MESSAGE(tally.text());
  for (const int count : tally.broken) CHECK(count > 0);
}

TEST_CASE("promises: kept on the inputs of the recorded scenarios") {
  BreachCounts tally;
  for (const char* family : {"checks", "churn", "deadline", "elastic", "fair", "flat", "flavors", "mixed", "partial",
                             "podsready", "reports", "snapshot", "tree"}) {
    for_first_scenarios(family, count_from("ALLOT_SCENARIOS", 2), [&](cli::Scenario& scenario) {
      CAPTURE(scenario.name);
      CHECK(first_of(audit_scenario(scenario, Improvements::recommended())) == "");
      tally.add(audit_scenario(scenario, Improvements::none()));
    });
  }
  MESSAGE(tally.text());
}

}  // namespace allot::test
