// Changes that are applied in place leave the state as a fresh build would.
#include <sstream>

#include "allot/quota/views.hpp"

#include "support/random_trees.hpp"

namespace allot::test {
namespace {

void describe(const Node& top, std::ostream& out) {
  out << top.name() << " share " << fair_share(top).value() << (top.inactive() ? " inactive" : "");
  for (const QuotaFigures& q : top.quotas()) {
    for (const Amount figure : {q.nominal, q.subtree, q.kept, q.used, q.available, q.potential}) out << ' ' << figure;
  }
  out << '\n';
  for (const Node& child : children(top)) describe(child, out);
}

std::string described(const State<Zones>& state, const std::vector<Job>& jobs) {
  std::ostringstream out;
  for (const Node& root : roots(state)) describe(root, out);
  for (Job each : jobs) {
    each.key = "new";
    out << decided(state, each) << '\n';
  }
  return out.str();
}

TEST_CASE("amendment: new figures, policies and queues give what building the tree anew gives") {
  int in_place = 0;
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    RandomTrees random(seed);
    auto state = state_of(random.any_tree(), {}, seed % 2 == 0 ? kFair : Options::kueue());
    std::vector<Job> jobs = random.fill(state, 16);
    for (int step = 0; step < 8; ++step) {
      Tree batch;
      const int index = random.below(RandomTrees::kQueues);
      const char* cohort = index % 2 == 0 ? "left" : "right";
      if (random.below(2) == 0) batch.cohorts = {{cohort, "all", random.quotas(true), 1.0 + random.below(2)}};
      batch.queues = {random.any_queue("q" + std::to_string(index), cohort)};
      if (random.below(2) == 0) {
        const std::string name = "pqr"[random.below(3)] + std::to_string(10 + random.below(20));
        batch.queues.push_back(random.any_queue(name, random.below(4) == 0 ? "" : cohort));
        jobs[static_cast<std::size_t>(step)].queue = name;
      }
      in_place += detail::Access::inner(state).plan_amendment(batch) ? 1 : 0;
      const std::string before = described(state, {});
      const State<Zones> copy = state;
      must(state.apply(batch));
      CHECK(described(copy, {}) == before);

      State<Zones> rebuilt = copy;
      batch.flavors = {{"unused" + std::to_string(step)}};
      must(rebuilt.apply(batch));
      REQUIRE(described(state, jobs) == described(rebuilt, jobs));
      CHECK(state.configuration().queues == rebuilt.configuration().queues);
    }
  }
  CHECK(in_place > 300);
}

TEST_CASE("amendment: a queue that was added later still wins a full tie by its name") {
  auto state = state_of(tree({queue("m", "all", 1), queue("z", "all", 0)}));
  must(state.apply(tree({queue("a", "all", 0)})));
  const std::vector decisions{decision_for(state, job("last", "z", 1)), decision_for(state, job("first", "a", 1))};
  Scratch scratch;
  CHECK(order_entries(state, decisions, scratch) ==
        std::vector<Turn>{{1, Verdict::kReserves}, {0, Verdict::kNoRoomLeft}});
}

TEST_CASE("amendment: quotas that saturate come back exactly") {
  auto state = state_of(tree({queue("A", "all", 5), queue("B", "all", 7)}), {job("w", "A", 9)});
  must(state.apply(tree({queue("A", "all", kUnlimited)})));
  CHECK(available(node(state, "B"), "f", "cpu") == kUnlimited);
  must(state.apply(tree({queue("A", "all", 4)})));
  CHECK(available(node(state, "B"), "f", "cpu") == 2);
}

}  // namespace
}  // namespace allot::test
