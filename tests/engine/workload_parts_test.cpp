// The parts that keep workloads, each alone.
#include <array>
#include <map>
#include <random>

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

using detail::WorkloadId;

TEST_CASE("Timers: they come due as from a sorted map") {
  std::mt19937 dice(1);
  detail::Timers<WorkloadId> timers;
  std::map<WorkloadId, Time> plain;
  for (int step = 0; step < 1000; ++step) {
    const auto id = detail::id_at<WorkloadId>(dice() % 20);
    const auto due = dice() % 3 == 0 ? std::nullopt : std::optional(at(static_cast<std::int64_t>(dice() % 10)));
    timers.set(id, due, std::less<>());
    plain.erase(id);
    if (due) plain[id] = *due;
    const auto first = std::ranges::min_element(plain, {}, [](const auto& entry) { return entry.second; });
    REQUIRE(timers.due(id) == due);
    REQUIRE(timers.next() == (plain.empty() ? std::nullopt : std::optional(first->second)));
    if (!plain.empty()) REQUIRE(timers.first() == first->first);
  }
}

TEST_CASE("Shapes: equal pod sets are stored once, and last as long as their users") {
  detail::Shapes<Zones> shapes;
  const auto two = *shapes.acquire({pods(2, 1)});
  const auto reclaimed = *shapes.acquire({with(pods(3, 1), [](Pods& p) { p.reclaimable = 1; })});
  CHECK(*shapes.acquire({pods(2, 1)}) == two);
  CHECK(reclaimed != two);
  CHECK(shapes[reclaimed].shape == two);
  CHECK_FALSE(shapes.acquire({pods(-1, 1)}).ok());
  for (const auto id : {two, two}) shapes.release(id);
  CHECK(shapes.size() == 2);
  shapes.release(reclaimed);
  CHECK(shapes.size() == 0);
}

TEST_CASE("WorkloadTable: an id comes back clean, and a workload is due once") {
  detail::WorkloadTable<Zones> table;
  const WorkloadId id{3};
  table.set_progress(table.add(id, *table.shapes().acquire({pods(1, 1)})), true, true);
  table.edit_extras(id).backoff = Backoff{1, at(10)};
  CHECK(table.ids() == std::vector{id});
  CHECK((table.held_back(id, at(9)) && !table.held_back(id, at(10)) && table.any_unready()));
  int visits = 0;
  for (int times = 0; times < 2; ++times) table.mark_due(id);
  table.take_due([&](WorkloadId /*each*/) { ++visits; });
  CHECK(visits == 1);
  table.step_aside(id, at(99));
  table.remove(id);
  CHECK_FALSE((table.contains(id) || table.any_unready() || table.any_in_transit() || table.any_due()));
  table.add(id, *table.shapes().acquire({pods(1, 1)}));
  CHECK_FALSE((table.edit_extras(id).backoff || table.held_back(id, at(0))));
}

TEST_CASE("EventLog: a detached event no longer needs its source") {
  detail::StateData<Zones> data;
  const detail::WorkloadTable<Zones> table;
  detail::EventLog<Zones> log;
  const WorkloadId id = data.add("gone", data.expect_key("gone"), "");
  log.add(EventType::kUpdated, id, at(1));
  log.detach({&data, &table});
  data.remove(id);
  log.add(EventType::kUpdated, data.add("heir", data.expect_key("heir"), ""), at(2));
  CHECK(log.since(1).size() == 1);
  std::string seen;
  auto note = [&](const Event<Zones>& event) { append(seen, event.workload()); };
  for (int times = 0; times < 2; ++times) log.deliver({&data, &table}, note);
  CHECK(seen == "gone heir");
}

TEST_CASE("StateData: among many workloads, a change finds its own whoever held quota before") {
  detail::StateData<Zones> data;
  const auto add = [&](const std::string& key) { return data.add(key, data.expect_key(key), ""); };
  const auto find = [&](const std::string& key) { return data.find_to_change(key, [](WorkloadId /*likely*/) {}); };
  for (std::uint32_t count = 0; count < detail::RecentHolders::kManyWorkloads; ++count) {
    REQUIRE(add("idle" + std::to_string(count)) != detail::kNone);
  }
  const detail::NodeId queue = data.cache.intern_queue("q");
  const std::array<std::string, 4> keys{"", "a", "b", "c"};  // a free id has the first
  std::mt19937 dice(1);
  std::map<std::string, WorkloadId> plain;
  for (int step = 0; step < 2000; ++step) {
    const std::string& key = keys[dice() % keys.size()];
    if (!plain.contains(key)) {
      plain[key] = add(key);
    } else if (dice() % 3 == 0) {
      data.remove(plain.extract(key).mapped());
    } else if (data.reservation_of(plain[key]) == detail::kNone) {
      data.open(plain[key], queue, {});
    } else {
      data.close(plain[key]);
    }
    for (const std::string& each : keys) REQUIRE(find(each) == (plain.contains(each) ? plain[each] : detail::kNone));
  }
}

TEST_CASE("CalmPeriods: a disturbance ends the period of its own tree") {
  detail::CalmPeriods calm;
  const auto first = calm.current(detail::NodeId{0});
  calm.disturb(detail::NodeId{1});
  const auto second = calm.current(detail::NodeId{1});
  CHECK((calm.current(detail::NodeId{0}) == first && second != first));
  calm.disturb_all();
  CHECK((calm.current(detail::NodeId{0}) != first && calm.current(detail::NodeId{1}) != second));
}

TEST_CASE("lifecycle rules: release") {
  using enum EvictionReason;
  const Eviction used_up{.reason = kDeactivated, .cause = DeactivationCause::kMaximumExecutionTimeExceeded};
  CHECK_FALSE((detail::hold_after_release({kPreempted}, false) || detail::hold_after_release({kNodeFailures}, false)));
  CHECK(detail::hold_after_release(used_up, false) == Hold{kDeactivated, used_up.cause});
  CHECK(detail::hold_after_release(used_up, true) == Hold{kDeactivated});
  CHECK(detail::runtime_after_release(Seconds{5}, at(10), false, at(30)) == Seconds{25});
  CHECK(detail::runtime_after_release(Seconds{5}, at(10), true, at(30)) == Seconds{5});
}

TEST_CASE("lifecycle rules: deadlines and backoff") {
  const WaitForPodsReady wait{.timeout = Seconds{20}, .recovery_timeout = Seconds{3}, .backoff_limit = 2};
  detail::WorkloadState workload{.past = Seconds{40}, .time_limit = Seconds{100}};
  CHECK(detail::execution_deadline(workload, at(5)) == at(65));
  CHECK(detail::pods_deadline(workload, at(5), at(50), wait) == at(25));
  workload.pods = detail::pods_after_report(PodsState::kReady, true, false);
  workload.demoted = true;
  CHECK(detail::execution_deadline(workload, at(5)) == std::nullopt);
  CHECK(detail::pods_deadline(workload, at(5), at(50), wait) == at(53));
  CHECK(detail::backoff_after_timeout(Backoff{1}, wait, at(0)) == Backoff{2, at(120)});
  CHECK(detail::backoff_after_timeout(Backoff{2}, wait, at(0)) == std::nullopt);
}

TEST_CASE("admission checks: the list follows the rules that apply, and the answers") {
  const std::vector<CheckRule> rules{{"c"}, {"b"}, {"a"}};
  const auto applies = [](const CheckRule& rule) { return rule.name != "b"; };
  std::vector<CheckStatus> checks{{.name = "b"}};
  CHECK_FALSE(detail::lists_all_checks(checks, rules, applies));
  CHECK(detail::sync_checks(checks, rules, applies, at(1)));
  CHECK_FALSE(detail::sync_checks(checks, rules, applies, at(2)));
  CHECK(detail::answer_check(checks, "c", CheckState::kRetry, Seconds{10}, at(3)));
  CHECK_FALSE(detail::answer_check(checks, "c", CheckState::kRetry, Seconds{10}, at(4)));
  CHECK(detail::retry_time(checks, at(12)) == at(13));
  CHECK(detail::retry_time(checks, at(13)) == std::nullopt);
  detail::reset_checks(checks, at(20));
  CHECK(checks ==
        std::vector<CheckStatus>{{.name = "a", .since = at(1)}, {.name = "c", .since = at(20), .retry_count = 1}});
}

}  // namespace
}  // namespace allot::test
