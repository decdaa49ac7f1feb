// What holds on every history, whichever improvements are on.
#include <doctest/doctest.h>

#include "allot/engine/stored_status.hpp"

#include "history.hpp"
#include "plain.hpp"

namespace allot::test {
namespace {

using Fault = std::string;

/// `step(move, scheduler)` must play the move. `make_step(scheduler, seed)` gives one for each history.
template <class MakeStep>
std::string check_steps(int count, const MakeStep& make_step) {
  return for_histories(count, [&](std::uint64_t seed, int length) {
    History history(seed, length, seed % 2 == 0);
    KubeScheduler scheduler(history.options(history.any_improvements()));
    auto step = make_step(scheduler, seed);
    while (const auto move = history.next(scheduler)) {
      if (const Fault fault = step(*move, scheduler); !fault.empty()) return "after " + move->name + ": " + fault;
    }
    return Fault();
  });
}

/// Asks `inspect(scheduler)` after about every fifth move.
template <class Inspect>
std::string check_states(int count, const Inspect& inspect) {
  return check_steps(count, [&](const KubeScheduler& /*start*/, std::uint64_t seed) {
    return [&, dice = Dice(~seed), log = Log()](const Move& move, KubeScheduler& scheduler) mutable {
      std::ignore = play(move, scheduler, log);
      return dice.one_in(5) ? inspect(scheduler) : Fault();
    };
  });
}

/// Plays each move on a second scheduler too, by `play_twin(move, twin, log, dice)`, and expects the same of both.
template <class PlayTwin>
std::string check_twins(int count, const PlayTwin& play_twin) {
  return check_steps(count, [&](const KubeScheduler& start, std::uint64_t seed) {
    return [&, twin = start, dice = Dice(~seed)](const Move& move, KubeScheduler& scheduler) mutable -> Fault {
      Log log;
      Log twin_log;
      if (play(move, scheduler, log).ok() != play_twin(move, twin, twin_log, dice).ok()) return "only one refuses";
      const auto [mine, theirs] = std::ranges::mismatch(log.lines, twin_log.lines);
      if (mine != log.lines.end()) return "only the first says " + *mine;
      if (theirs != twin_log.lines.end()) return "only the second says " + *theirs;
      return dice.one_in(10) && Snapshot(scheduler) != Snapshot(twin) ? "the states differ" : "";
    };
  });
}

Fault recount(const KubeScheduler& scheduler) {
  const PlainTree plain(scheduler);
  for (const Node& node : all_nodes(scheduler)) {
    const std::string name(node.name());
    if (node.under_cycle()) continue;
    if (fair_share(node).value() != plain.share(name).first) return "the share of " + name;
    for (const QuotaFigures& figures : node.quotas()) {
      const Pair pair(figures.flavor, figures.resource);
      if (std::tuple(figures.used, figures.subtree, figures.available, figures.potential) !=
          std::tuple(plain.use(name, pair), plain.total(name, pair), plain.available(name, pair),
                     plain.potential(name, pair))) {
        return name + " on " + pair.first + "/" + pair.second;
      }
    }
  }
  return {};
}

Fault restart(const KubeScheduler& scheduler) {
  const Snapshot before(scheduler);
  KubeScheduler restarted(scheduler.state().options());
  bool accepted = restarted.apply(before.configuration, scheduler.now()).ok();
  restarted.together([&] {
    for (std::size_t index = 0; index < before.workloads.size(); ++index) {
      Job job = before.workloads[index];
      job.created.reset();
      job.uid.clear();
      const Result<Status> stored = decode_status(encode_status(before.statuses[index]));
      accepted &= stored && *stored == before.statuses[index] && restarted.restore(job, *stored, scheduler.now()).ok();
    }
  });
  if (!accepted) return "its own state is refused";
  const Snapshot after(restarted);
  const auto kept = [](const Status& s) {
    return std::tie(s.admission, s.reserved_at, s.admitted_at, s.eviction, s.past_runtime, s.backoff, s.demoted,
                    s.aside_until, s.sticky, s.entitled);
  };
  // Kueue looks at a workload's checks only when it reconciles it, as a restart does. If its queue has dropped a flavor
  // since, a check may cease to apply, and the workload is then admitted.
  bool checks_dropped = false;
  for (std::size_t index = 0; index < before.workloads.size(); ++index) {
    Status expected = before.statuses[index];
    const Status& found = after.statuses[index];
    if (found.checks.size() < expected.checks.size() && !expected.admitted_at && found.admitted_at) {
      expected.admitted_at = scheduler.now();
      checks_dropped = true;
    }
    if (kept(expected) != kept(found)) return "status of " + before.workloads[index].key;
  }
  if (before.workloads != after.workloads) return "the workloads differ";
  // As in Kueue, samples begin afresh, and pending penalties are lost.
  if (!scheduler.state().options().admission_fair_sharing) {
    if (before.next_timer != after.next_timer && !checks_dropped) return "the next timer differs";
    for (std::size_t index = 0; index < before.pending.size(); ++index) {
      const auto ready_in_both = [&](Lines keys) {
        std::erase_if(keys, [&](auto& key) { return scheduler.parked(key) || restarted.parked(key); });
        return keys;
      };
      if (ready_in_both(before.pending[index]) != ready_in_both(after.pending[index])) return "a queue's order differs";
    }
  }
  return before.used == after.used ? "" : "the usage differs";
}

struct TraceEverything {
  static bool on_head(const std::string& /*key*/) { return true; }
  void on_flavor(const FlavorTrace& /*trace*/) { ++traces; }
  void on_candidate(const Running<kube::Domain>& /*candidate*/, Fate /*fate*/) { ++traces; }

  std::size_t traces = 0;
};

/// Asks for the victims of a few new workloads, and adds the reasons that were given to `seen`.
Fault compare_searches(const KubeScheduler& scheduler, History& history, std::set<PreemptionReason>& seen) {
  const Tree configuration = scheduler.configuration();
  Scratch scratch;
  for (int asked = 0; asked < 3; ++asked) {
    Job job = history.job();
    job.queue = queue_of(job, configuration);
    job.created = Time{} + scheduler.now().time_since_epoch() * asked / 2;
    const auto decision = find_victims(scheduler.state(), Request{job, scheduler.now()}, scratch);
    if (!decision.needs_preemption()) continue;
    Victims found;
    for (const auto& [key, reason] : decision.victims()) seen.insert(found[key] = reason);
    if (plain_victims(scheduler, job, decision.admission()).value_or(found) != found) return "victims of " + job.key;
  }
  return {};
}

}  // namespace

TEST_CASE("incremental usage equals a recount") { CHECK(check_states(25, recount) == ""); }

TEST_CASE("a restart from stored statuses keeps every reservation, deadline, backoff and place") {
  CHECK(check_states(25, restart) == "");
}

TEST_CASE("a refused change leaves the state equal") {
  std::set<ErrorCode> refusals;
  // The twin is spared what would be refused, so a trace that shows only later is found too.
  CHECK(check_twins(20, [&](const Move& move, KubeScheduler& twin, Log& log, Dice& /*dice*/) {
          twin.advance(move.at, log);
          KubeScheduler attempt = twin;
          Result<> result = play(move, attempt, log);
          if (KubeScheduler late = twin; move.change && !move.change(late, move.at + Seconds{30})) {
            CHECK((late.now() == twin.now() && Snapshot(late) == Snapshot(twin)));
          }
          if (result) {
            twin = std::move(attempt);
          } else {
            refusals.insert(result.error().code);
            CHECK((Snapshot(attempt) == Snapshot(twin)));
          }
          return result;
        }) == "");
  CHECK(refusals.size() >= 3);
}

TEST_CASE("shuffling the objects of a batch changes nothing") {
  CHECK(check_twins(25, [](Move move, KubeScheduler& twin, Log& log, Dice& dice) {
          dice.shuffle(move.batch.flavors);
          dice.shuffle(move.batch.cohorts);
          dice.shuffle(move.batch.queues);
          dice.shuffle(move.batch.local_queues);
          dice.shuffle(move.batch.removed);
          return play(move, twin, log);
        }) == "");
}

TEST_CASE("the order of LocalQueues in a batch does not show in the order of events") {
  const auto drain = [](const Lines& doors) {
    KubeScheduler scheduler;
    Tree tree = all_flavors();
    tree.queues.push_back(make_queue("q", "", {ResourceGroup{{{"f1", {{"cpu", 1}}}}}}));
    for (const std::string& door : doors) tree.local_queues.push_back({"", door, "q"});
    REQUIRE(scheduler.apply(tree, {}).ok());
    for (const char* door : {"a", "b"}) {
      Job job;
      job.key = job.local_queue = door;
      job.pod_sets.emplace_back();
      REQUIRE(scheduler.submit(job, {}).ok());
    }
    Log log;
    settle(scheduler, kSettling, log);
    for (LocalQueue& door : tree.local_queues) door.stop_policy = StopPolicy::kHoldAndDrain;
    REQUIRE(scheduler.apply(tree, {}).ok());
    log.lines.clear();
    scheduler.advance({}, log);
    return log.lines;
  };
  const Lines by_name{"0 evicted a LocalQueueStopped", "0 evicted b LocalQueueStopped"};
  CHECK(drain({"a", "b"}) == by_name);
  CHECK(drain({"b", "a"}) == by_name);
}

TEST_CASE("a copy of a scheduler goes on exactly as the original") {
  CHECK(check_twins(25, [](const Move& move, KubeScheduler& twin, Log& log, Dice& dice) {
          if (dice.one_in(4)) {
            KubeScheduler copy = twin;
            Log unheard;
            for (const std::string& key : twin.keys()) CHECK(twin.erase(key, move.at).ok());
            twin.cycle(move.at, unheard);
            twin = std::move(copy);
          }
          return play(move, twin, log);
        }) == "");
}

TEST_CASE("leaving settled trees to rest changes no decision") {
  CHECK(check_steps(25, [](const KubeScheduler& start, std::uint64_t /*seed*/) {
          return [twin = start](const Move& move, KubeScheduler& scheduler) mutable -> Fault {
            const auto decisions = [&](KubeScheduler& each, bool keep_resting) {
              Log log;
              if (move.kind != Move::Kind::kSettle && move.kind != Move::Kind::kCycle)
                std::ignore = play(move, each, log);
              each.advance(move.at, log);
              settle(each, {.max_cycles = 2000, .order_reservations = false, .keep_resting = keep_resting}, log);
              std::erase_if(log.lines,
                            [](const std::string& line) { return line.find(" waits ") != std::string::npos; });
              return log.lines;
            };
            return decisions(scheduler, false) == decisions(twin, true) ? "" : "the decisions differ";
          };
        }) == "");
}

TEST_CASE("tracing, which switches the shortcuts off, changes no event") {
  TraceEverything hooks;
  CHECK(check_twins(40, [&](const Move& move, KubeScheduler& twin, Log& log, Dice& /*dice*/) {
          return play(move, twin, log, hooks);
        }) == "");
  CHECK(hooks.traces > 0);
}

TEST_CASE("find_victims gives what a plain search gives") {
  std::set<PreemptionReason> seen;
  CHECK(for_histories(50, [&](std::uint64_t seed, int length) {
          History history(seed, length);
          KubeScheduler scheduler(history.options(seed % 2 == 0 ? Improvements::none() : Improvements::recommended()));
          Log log;
          while (const auto move = history.next(scheduler)) {
            std::ignore = play(*move, scheduler, log);
            if (move->kind != Move::Kind::kCycle) continue;
            if (Fault fault = compare_searches(scheduler, history, seen); !fault.empty()) return fault;
          }
          return Fault();
        }) == "");
  CHECK(seen.size() == 4);
}

}  // namespace allot::test
