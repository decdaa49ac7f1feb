// The parts that keep queues and run cycles, each alone.
#include <map>
#include <random>

#include "allot/engine/detail/state_hash.hpp"

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

using detail::kNone;
using detail::LocalQueueId;
using detail::NodeId;
using detail::SeatId;
using detail::WorkloadId;

TEST_CASE("PendingQueues: the head and the parked are those of a plain list") {
  struct Plain {
    std::int32_t priority;
    LocalQueueId door;
    Time queued_at;
    bool ready, stuck;
  };
  std::mt19937 dice(1);
  detail::QuotaCache cache;
  detail::PendingQueues<> pending;
  const auto line = pending.open();
  std::map<WorkloadId, Plain> plain;
  std::map<LocalQueueId, double> usage;
  int shapes = 0;
  for (int step = 0; step < 3000; ++step) {
    const auto id = detail::id_at<WorkloadId>(dice() % 16);
    const auto door = detail::id_at<LocalQueueId>(dice() % 3);
    pending.make_room_for(id);
    const auto move = dice() % 8;
    if (move < 4) {
      const Plain& put = plain[id] = {static_cast<std::int32_t>(dice() % 3), door, at(static_cast<int>(dice() % 4)),
                                      dice() % 3 != 0, dice() % 5 == 0};
      cache.set_uid(id, detail::Uid(std::uint64_t{index_of(id)}));
      const auto group =
          pending.group_for({line, {}, put.priority, kNone, door}, usage[door], kNone, [&](auto) { ++shapes; });
      pending.place(cache, id, {group, put.queued_at, put.ready, put.stuck});
    } else if (move == 4 && plain.erase(id) > 0) {
      pending.remove(cache, id);
    } else if (move == 5 && plain.contains(id)) {
      pending.block(cache, pending.group_of(id), WaitReason::kWaitingForQuota);
      for (auto& [other, each] : plain) each.ready &= each.priority != plain[id].priority;
    } else if (move == 6) {
      pending.retry(cache, line);
      for (auto& [other, each] : plain) each.ready |= !each.stuck;
    } else if (move == 7) {
      pending.set_usage(cache, door, usage[door] = static_cast<double>(dice() % 3));
    }
    std::set<std::tuple<double, std::int32_t, Time, WorkloadId>> order;
    for (const auto& [other, each] : plain) {
      if (pending.ready(other) != each.ready) FAIL("step ", step);
      if (each.ready) order.emplace(usage[each.door], -each.priority, each.queued_at, other);
    }
    REQUIRE(pending.any_ready(line) == !order.empty());
    if (!order.empty()) REQUIRE(pending.head(line, {}).workload == std::get<3>(*order.begin()));
  }
  for (const auto& [id, each] : plain) pending.remove(cache, id);
  pending.close(cache, line);
  pending.groups().take_freed_shapes([&](auto) { --shapes; });
  CHECK(shapes == 0);
}

TEST_CASE("RequestFloors: they are hopeless only if every shape is") {
  const Queue spec = queue("Q", "", on_f({{"cpu", 4}, {"gpu", 4}}), kWithinQueue);
  const State<Zones> state = state_of(tree({spec}), {job("v", "Q", 3, 5)});
  const auto& data = detail::Access::inner(state);
  detail::RequestFloors<> floors;
  const auto add = [&](const std::vector<ResourceAmount>& asked) {
    detail::Requests requests;
    detail::resolve(data, NodeId{0}, asking("w", "Q", asked).pod_sets, requests);
    return floors.add(data.tree(), requests);
  };
  CHECK((add({{"cpu", 2}}) && add({{"cpu", 3}, {"gpu", 1}})));
  CHECK_FALSE((add({{"cpu", 5}}) || add({{"tpu", 1}})));
  CHECK(floors.hopeless(data.cache, NodeId{0}, 5));
  CHECK_FALSE(floors.hopeless(data.cache, NodeId{0}, 6));
  CHECK(add({{"cpu", 1}}));
  CHECK_FALSE(floors.hopeless(data.cache, NodeId{0}, 5));
}

TEST_CASE("queue order: only an eviction of its own making sends a workload to the back") {
  using enum EvictionReason;
  const Options by_creation{.wait_for_pods_ready = WaitForPodsReady{.requeue_by_creation = true}};
  for (const auto& [reason, usual, if_by_creation] :
       {std::tuple{kPreempted, 1, 1}, {kAdmissionCheck, 9, 9}, {kPodsReadyTimeout, 9, 1}}) {
    detail::WorkloadState workload{.created = at(1)};
    workload.set_eviction({reason, at(9)});
    CHECK(detail::queue_order_time(workload, {}) == at(usual));
    CHECK(detail::queue_order_time(workload, by_creation) == at(if_by_creation));
  }
}

TEST_CASE("QueueManager: a retry reaches a tree or its group, and a group rests as one") {
  const State<Zones> state =
      state_of(tree({queue("a", "C", 1), queue("b", "", 1), queue("c", "C", 1), queue("d", "", 1)}));
  const detail::QuotaCache& cache = detail::Access::inner(state).cache;
  const auto id_of = [&](const char* name) { return cache.tree().find_queue(name); };
  detail::TreeGroups groups;
  groups.join(cache.tree().find_cohort("C"), id_of("d"));
  detail::QueueManager<> queues;
  queues.adopt(cache.tree(), [](NodeId /*queue*/) { return NodeId{kNone}; }, groups);
  for (const NodeId each : cache.tree().queue_ids()) {
    const WorkloadId id{index_of(each)};
    queues.make_room_for(id);
    queues.place(cache, each, id, {.group = queues.group_for({queues.pending_id(each), {}}, 0, kNone, [](auto) {})});
  }
  const auto with_heads = [&] {
    queues.deliver_retries(cache);
    std::string names;
    for (SeatId seat{}; (seat = queues.seats().next_with_a_head(seat)) != kNone; seat = next_id(seat)) {
      names += cache.tree().name_of(queues.head_at(seat).queue);
    }
    std::ranges::sort(names);
    return names;
  };
  CHECK(with_heads() == "");
  queues.request_retry(id_of("a"));
  CHECK(with_heads() == "ac");
  queues.request_group_retry(id_of("c"));
  CHECK(with_heads() == "acd");
  queues.request_retry(id_of("b"));
  queues.rest(id_of("a"));
  CHECK(with_heads() == "b");
  queues.rouse(id_of("d"));
  CHECK(with_heads() == "abcd");
}

TEST_CASE("Seats: the next head is found across words, past inactive queues") {
  detail::Seats seats;
  seats.add_group(std::vector<NodeId>(200));
  for (const SeatId seat : {SeatId{3}, SeatId{64}, SeatId{199}}) {
    seats.set_ready(seat, true);
    seats.set_active(seat, seat != SeatId{64});
  }
  CHECK(seats.next_with_a_head(SeatId{3}) == SeatId{3});
  CHECK(seats.next_with_a_head(SeatId{4}) == SeatId{199});
  CHECK(seats.next_with_a_head(SeatId{200}) == SeatId{kNone});
}

TEST_CASE("LocalQueues: one lasts while it is configured or named, and is found by its namespace") {
  detail::LocalQueues<> doors;
  const auto names_in = [&](const char* ns) {
    std::string names;
    doors.for_each_in(ns, [&](LocalQueueId id) { names += doors[id].name; });
    return names;
  };
  const LocalQueueId a = doors.add("n", "a", false);
  const LocalQueueId b = doors.add("n", "b", false);
  doors.add("other", "a", true);
  doors[a].exists = true;
  doors.join(a, WorkloadId{0});
  doors.join(b, WorkloadId{1});
  CHECK(names_in("n") == "ba");
  doors.leave(a, WorkloadId{0});
  doors.leave(b, WorkloadId{1});
  CHECK(names_in("n") == "a");
  CHECK(doors.find("n", "a", false) == a);
  CHECK(doors.find("other", "a", false) == LocalQueueId{kNone});
}

TEST_CASE("LastAssignments: one is stale once it is two cycles old and its queue has changed") {
  detail::LastAssignments memories;
  detail::LastAssignmentId id = kNone;
  memories.remember(id, std::vector<detail::ScanStart>{{.flavor = 1}}, 7);
  memories.begin_cycle();
  CHECK(memories.recall(id, 8).size() == 1);
  memories.begin_cycle();
  CHECK(memories.recall(id, 7).size() == 1);
  CHECK(memories.recall(id, 8).empty());
  memories.remember(id, {}, 7);
  CHECK(id == detail::LastAssignmentId{kNone});
}

TEST_CASE("ConfigDiff: what each change means for the queues a, b (in one cohort) and c") {
  struct Row {
    Tree batch;
    const char* expected;
  };
  for (const Row& row :
       {Row{tree({queue("a", "C", 2)}), "a+gr b+gr c+"}, Row{tree({queue("a", "C", 1, kWithinQueue)}), "a+rs b+r c+"},
        Row{tree({stopped(queue("c", "", 1))}), "a+ b+ c+rl"}, Row{tree({queue("a", "", 1)}), "a+gr b+g c+"},
        Row{removal(ObjectKind::kClusterQueue, "a"), "b+g c+"}, Row{{.flavors = {{"f", "moved"}}}, "a+r b+r c+r"}}) {
    const State<Zones> state = state_of(tree({queue("a", "C", 1), queue("b", "C", 1), queue("c", "", 1)}));
    const auto& old = detail::Access::inner(state);
    const auto next = *old.revise(row.batch);
    const detail::ConfigDiff<Zones> diff({*old.configured, old.tree()}, {*next.configured, next.tree}, {});
    std::string found;
    for (const NodeId id : next.tree.queue_ids()) {
      append(found, next.tree.name_of(id) + "+");
      found.append(diff[id].next_generation ? "g" : "").append(diff[id].retry ? "r" : "");
      found.append(diff[id].reconcile ? "l" : "").append(diff[id].regroup ? "s" : "");
    }
    CHECK(found == row.expected);
  }
}

/// A copy of the parts, for a step to work on without an engine.
detail::Parts<Zones> parts_of(const Scheduler<Zones>& scheduler) { return detail::Access::inner(scheduler).parts(); }

TEST_CASE("Heads: they are gathered group by group") {
  Cluster c(tree({queue("a", "C", 1), queue("b", "", 1), queue("c", "C", 1)}));
  for (const char* name : {"a", "b", "c"}) c.add(job(name, name, 1));
  detail::Parts<Zones> parts = parts_of(c);
  detail::Heads<Zones> heads;
  std::set<std::string> groups;
  for (SeatId seat{}; seat != kNone;) {
    seat = heads.gather(parts, seat, false);
    std::string keys;
    for (const detail::Head& head : heads.list()) keys += parts.data().key(head.workload);
    groups.insert(keys);
  }
  CHECK(groups == std::set<std::string>{"ac", "b"});
}

TEST_CASE("Cycle and PausedCycle: under block_admission, the second reservation waits for the first one's pods") {
  Cluster c(tree({queue("a", "", 1), queue("b", "", 1)}), {},
            {.wait_for_pods_ready = WaitForPodsReady{.block_admission = true}});
  for (const char* name : {"a", "b"}) c.add(job(name, name, 1));
  detail::Parts<Zones> parts = parts_of(c);
  detail::PausedCycle<Zones> paused;
  NoHooks none;
  CHECK(detail::Cycle<Zones>().run(parts, paused, none) == 2);
  CHECK(paused.resume(parts) == 0);
  CHECK_FALSE(parts.reserved(parts.data().find("b")));
  detail::set_pods_ready(parts, parts.data().find("a"), true);
  CHECK(paused.resume(parts) == 1);
  CHECK((paused.empty() && parts.reserved(parts.data().find("b"))));
}

TEST_CASE("state hash: it follows who waits how, and neither the clock nor other trees") {
  Cluster c(tree({queue("a", "", 1), queue("b", "", 1)}), {job("v", "a", 1)});
  const auto hash = [&] { return detail::hash_group(parts_of(c), NodeId{0}); };
  c.add(job("w", "a", 1));
  const std::uint64_t ready = hash();
  c.turn();
  CHECK(hash() != ready);
  c.add(job("other", "b", 1));
  must(c.wake("w", at(50)));
  CHECK(hash() == ready);
}

}  // namespace
}  // namespace allot::test
