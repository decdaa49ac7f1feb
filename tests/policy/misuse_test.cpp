// Accidents that a build with assertions stops at, or that do not compile.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <tuple>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "allot/policy/nomination.hpp"
#include "allot/quota/views.hpp"

#include "support/builders.hpp"

namespace allot::test {
namespace {

struct Vetoing {
  static bool may_evict(const Running<Zones>& /*candidate*/) { return true; }
};
struct LacksAParameter : Vetoing {
  void on_candidate(const Running<Zones>& /*candidate*/) {}
};
struct GenericAndWrong : Vetoing {
  void on_turn(const auto& /*key*/) {}
};
struct AnswersNothing final : Vetoing {
  void accepts(const Plan<Zones>& /*plan*/) {}
};
struct NotConst : Vetoing {
  void on_attempt(const AttemptTrace& /*trace*/) {}
};
static_assert(Hooks<Vetoing, Zones> && Hooks<NotConst&, Zones> && !Hooks<const NotConst&, Zones>);
static_assert(!Hooks<LacksAParameter, Zones> && !Hooks<GenericAndWrong, Zones> && !Hooks<AnswersNothing, Zones>);

#ifndef NDEBUG
bool aborts(const std::function<void()>& action) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    std::signal(SIGABRT, SIG_DFL);
    close(STDERR_FILENO);
    action();
    std::_Exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

TEST_CASE("misuse: a view stops the program once it is stale, and not before") {
  auto state = state_of(tree({queue("Q", "", 8)}), {job("a", "Q", 1), job("b", "Q", 1)});
  const Node own = node(state, "Q");
  const Running<Zones> first = *state.running("a");
  const auto holders = running(state, own);
  const std::vector<std::function<void()>> reads{[&] { std::ignore = *holders.begin(); },
                                                 [&] { std::ignore = first.key(); }, [&] { std::ignore = own.name(); },
                                                 [&] { std::ignore = fair_share(own); }};
  const auto stopped_reads = [&] {
    std::string result;
    for (const auto& read : reads) result += aborts(read) ? 'x' : '.';
    return result;
  };
  CHECK(stopped_reads() == "....");
  must(state.release("b"));
  CHECK(stopped_reads() == "x...");
  must(state.release("a"));
  must(state.reserve(decision_for(state, job("c", "Q", 1))));
  CHECK(stopped_reads() == "xx..");
  must(state.apply(tree({queue("Q", "", 9)})));
  CHECK(stopped_reads() == "xxxx");
}

TEST_CASE("misuse: a hook that decides needs a Scratch of its own") {
  struct Deciding {
    const State<Zones>& state;
    Scratch& scratch;
    [[nodiscard]] bool accepts(const Plan<Zones>& /*plan*/) const {
      return decide(state, Request<Zones>{job("other", "Q", 1)}, scratch).outcome() == Outcome::kAdmit;
    }
  };
  const auto state = state_of(tree({queue("Q", "", 8)}));
  Scratch outer;
  Scratch inner;
  const auto ask = [&](Scratch& for_hook) {
    std::ignore = decide(state, Request<Zones>{job("w", "Q", 1)}, outer, Deciding{state, for_hook});
  };
  CHECK(!aborts([&] { ask(inner); }));
  CHECK(aborts([&] { ask(outer); }));
}
#endif

TEST_CASE("nomination: sleeping for look_again reaches the next round") {
  const std::vector<Worker> workers{{"east"}, {"west"}};
  const IncrementalDispatcher dispatcher{.step_size = 1};
  const Nomination first = nominate_clusters(dispatcher, workers, {}, at(0));
  CHECK(first.look_again == Seconds{301});
  const Nomination early = nominate_clusters(dispatcher, workers, first, at(300));
  CHECK(early.clusters.size() == 1);
  CHECK(early.look_again == Seconds{1});
  CHECK(nominate_clusters(dispatcher, workers, early, at(301)).clusters.size() == 2);
}

}  // namespace
}  // namespace allot::test
