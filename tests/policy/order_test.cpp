// The order of a cycle's entries, and what each leaves for the next (docs/rules/cycle.md 4 and 5).
#include "support/builders.hpp"

namespace allot::test {
namespace {

std::string ordered(const State<Zones>& state, const std::vector<Decision<Zones>>& decisions) {
  Scratch scratch;
  std::string result;
  for (const Turn& turn : order_entries(state, decisions, scratch)) {
    append(result, decisions[turn.decision].workload() + ":" + std::string(to_string(turn.verdict)));
  }
  return result;
}

std::string turns(const State<Zones>& state, const std::vector<Job>& heads) {
  std::vector<Decision<Zones>> decisions;
  decisions.reserve(heads.size());
  for (const Job& head : heads) decisions.push_back(decision_for(state, head));
  return ordered(state, decisions);
}

TEST_CASE("order: by borrowing, then priority, then time") {
  const auto state = state_of(tree({queue("A", "C", 0), queue("B", "C", 0), queue("owner", "C", 4)}));
  const Job early = with(job("b", "B", 3), [](Job& w) { w.created = at(1); });
  CHECK(turns(state, {job("a", "A", 3, 9), job("o", "owner", 1)}) == "o:Reserves a:Reserves");
  CHECK(turns(state, {early, job("a", "A", 3, 1)}) == "a:Reserves b:NoRoomLeft");
  CHECK(turns(state, {job("a", "A", 3), early}) == "b:Reserves a:NoRoomLeft");
  CHECK(turns(state, {}).empty());
}

TEST_CASE("order: a victim is claimed once, and its room is given out early") {
  const auto state = state_of(
      tree({queue("A", "C", 3, kReclaimAny), queue("B", "C", 7, kReclaimAny), queue("T", "C", 0)}), {job("v", "T", 8)});
  CHECK(turns(state, {job("a", "A", 3, 1), job("b", "B", 3)}) == "a:Preempts b:VictimClaimed");
  CHECK(turns(state, {job("a", "A", 3, 1), job("b", "B", 2)}) == "a:Preempts b:Reserves");
}

TEST_CASE("order: a blocked entry sets room aside, unless it can always reclaim") {
  const std::vector<Job> heads{job("a", "A", 5), job("b", "B", 2)};
  CHECK(turns(state_of(tree({queue("A", "C", 5), queue("B", "C", 5)}), {job("r", "B", 7)}), heads) ==
        "a:NoCandidates b:NoRoomLeft");
  CHECK(
      turns(state_of(tree({queue("A", "C", 5, kReclaimAny), queue("B", "C", 5)}), {job("r", "A", 1), job("s", "B", 5)}),
            heads) == "a:NoCandidates b:Reserves");
}

TEST_CASE("order: negative room set aside frees nothing in the cohort") {
  // A is 3 above its limit, so it sets aside -3. The cohort has 3 free before and after.
  const auto state = state_of(
      tree({queue("A", "C", on_f({{"cpu", 2, 1}})), queue("B", "C", 0), queue("D", "C", 0), queue("idle", "C", 7)}),
      {job("r", "A", 6)});
  CHECK(turns(state, {job("a", "A", 2, 2), job("b", "B", 3, 1), job("d", "D", 1)}) ==
        "a:NoCandidates b:Reserves d:NoRoomLeft");
}

TEST_CASE("order: the tournament prefers no borrowing, then the lower share") {
  const auto state =
      state_of(tree({queue("A", "C", 2), with(queue("B", "C", 2), [](Queue& q) { q.weight = 4; }), queue("D", "C", 6)}),
               {job("r", "A", 2)}, kFair);
  CHECK(turns(state, {job("a", "A", 1, 9), job("b", "B", 5, 5), job("d", "D", 1)}) ==
        "d:Reserves b:Reserves a:Reserves");
}

TEST_CASE("order: an entry that does not fit enters the tournament with its earlier pod sets") {
  const auto state = state_of(tree({queue("A", "C", 0), queue("B", "C", 0), queue("idle", "C", 10)}), {}, kFair);
  const auto failing = [](Amount first) { return job("a", "A", {pods(1, first), pods(1, 99, "huge")}); };
  CHECK(turns(state, {failing(2), job("b", "B", 3)}) == "a:NoFit b:Reserves");
  CHECK(turns(state, {failing(4), job("b", "B", 3)}) == "b:Reserves a:NoFit");
}

TEST_CASE("order: stale and refused decisions come last") {
  auto state = state_of(tree({queue("A", "", 1, kWithinQueue), queue("B", "", 1)}), {job("v", "A", 1)});
  const std::vector decisions{decision_for(state, job("a", "A", 1, 9)), decision_for(state, job("x", "absent", 1)),
                              decision_for(state, job("b", "B", 1))};
  must(state.release("v"));
  CHECK(ordered(state, decisions) == "b:Reserves a:TurnedAway x:TurnedAway");
}

}  // namespace
}  // namespace allot::test
