// Admission fair sharing. The figures are the examples of docs/rules/usage.md.
#include <limits>

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

Options by_usage(Options options = {}) {
  options.admission_fair_sharing = AdmissionFairSharing{.half_life = Seconds{600}};
  return options;
}

/// The usage-based queue "Q", with these LocalQueues.
Tree tenants(Amount cpu, std::vector<LocalQueue> doors) {
  Tree batch = tree({queue("Q", "", cpu, kWithinQueue)});
  batch.queues[0].usage_based = true;
  batch.local_queues = std::move(doors);
  return batch;
}

LocalQueue tenant(const char* name, double consumed = 0, const char* ns = "") {
  return {.ns = ns, .name = name, .cluster_queue = "Q", .consumed = {{"cpu", consumed}}};
}

Job of_tenant(const char* key, const char* door, Amount cpu, std::int32_t priority = 0, const char* ns = "") {
  Job result = job(key, "", cpu, priority);
  result.local_queue = door;
  result.ns = ns;
  return result;
}

double consumed_cpu(const Cluster& c, const char* door) {
  const LocalQueueUsage usage = c.local_queue_usage("", door).value();
  return usage.consumed.empty() ? 0 : usage.consumed[0].amount;
}

TEST_CASE("usage: decimals are exact to nine places") {
  using detail::Nanos;
  CHECK((detail::Fraction(0.1).of(Nanos(30)) == 3));
  CHECK((detail::Fraction(1).of(detail::kMostNanos) == detail::kMostNanos));
  CHECK((detail::Fraction(0.5).of(detail::kMostNanos) == detail::kMostNanos / 2));
  CHECK((detail::Fraction(1e-300).of(detail::kMostNanos) == 0));
  CHECK((detail::to_nanos(1.999999999) == 1'999'999'999));
  CHECK((detail::to_nanos(1e300) == detail::kMostNanos));
}

TEST_CASE("usage: samples decay towards what is admitted, and then stop") {
  Cluster c(tenants(4, {tenant("a")}), {}, by_usage());
  must(c.restore(of_tenant("w", "a", 4), Held(job("w", "Q", 4)).status, at(0)));
  c.news(300);
  CHECK(consumed_cpu(c, "a") == 1.171572875);
  c.news(899);
  CHECK(consumed_cpu(c, "a") == 1.999999999);
  must(c.finish("w", at(899)));
  c.news(3'000'000'000'100);
  CHECK(c.local_queue_usage("", "a").value() == LocalQueueUsage{.last_update = at(3'000'000'000'000)});
  CHECK(c.next_timer() == std::nullopt);
}

TEST_CASE("usage: an admission is charged at once, and puts off the next sample") {
  Cluster c(tenants(4, {tenant("a", 2)}), {}, by_usage());
  c.news(100);
  c.turn({of_tenant("w", "a", 4)});
  CHECK(consumed_cpu(c, "a") == 3.389775438);
  CHECK(c.next_timer() == at(400));
  CHECK(consumed_cpu(Cluster(c.configuration(), {}, by_usage()), "a") == 3.389775438);
}

TEST_CASE("usage: what a stopped LocalQueue brings counts once it is resumed") {
  Cluster c(tenants(4, {with(tenant("a", 2), [](LocalQueue& door) { door.stop_policy = StopPolicy::kHold; })}), {},
            by_usage());
  c.news(600);
  CHECK(consumed_cpu(c, "a") == 0);
  c.configure({.local_queues = {{"", "a", "Q"}}});
  CHECK(consumed_cpu(c, "a") == 2);
}

TEST_CASE("usage: a penalty is pending until the admission, or the workload's end") {
  const auto ends = {+[](Cluster& c) { must(c.finish("w", at(0))); },
                     +[](Cluster& c) { must(c.reservation_failed("w", at(0))); },
                     +[](Cluster& c) {
                       c.configure(removal(ObjectKind::kLocalQueue, "a"));
                       CHECK_FALSE(c.local_queue_usage("", "a").has_value());
                       c.configure({.local_queues = {tenant("a")}});
                     }};
  for (const auto end : ends) {
    Cluster c(checked(tenants(4, {tenant("a")})), {}, by_usage());
    c.turn({of_tenant("w", "a", 4)});
    CHECK(c.local_queue_usage("", "a").value().penalties == std::vector<ResourceUsage>{{"cpu", 1.171572875}});
    end(c);
    CHECK(c.local_queue_usage("", "a").value().usage == 0);
  }
}

TEST_CASE("usage: the lower goes first, whatever the priority, and a shape is parked as a whole") {
  Cluster c(tenants(3, {tenant("a"), tenant("b")}), {}, by_usage());
  for (const char* key : {"a1", "a2", "a3"}) c.add(of_tenant(key, "a", 1, 9));
  c.add(of_tenant("b1", "b", 1, 9));
  c.add(of_tenant("b2", "b", 1, 9));
  for (const char* key : {"a1", "b1", "a2"}) CHECK(c.turn() == std::string(key) + " reserved admitted");
  CHECK(c.turn() == "b2 waits:WaitingForQuota");
  CHECK(c.parked("a3"));
  c.add(of_tenant("b-low", "b", 1, 0));
  must(c.finish("a1", at(0)));
  CHECK(c.pending("Q") == std::vector<std::string>{"b2", "b-low", "a3"});
  c.configure({.local_queues = {with(tenant("b"), [](LocalQueue& door) { door.weight = 0; })}});
  CHECK(c.local_queue_usage("", "b").value().usage == std::numeric_limits<double>::infinity());
  CHECK(c.turn() == "a3 reserved admitted");
}

TEST_CASE("usage: the victim is from the LocalQueue that has used most; Kueue goes by its name alone") {
  struct Row {
    const char* heavy_door;
    Options options;
    const char* victim;
  };
  for (const Row& row :
       {Row{"b", Options::kueue(), "heavy"}, Row{"a", Options::kueue(), "light"}, Row{"a", Options{}, "heavy"}}) {
    Cluster c(tenants(2, {tenant("a"), tenant(row.heavy_door, 50, "other")}), {}, by_usage(row.options));
    c.turn({of_tenant("light", "a", 1, 0)});
    c.turn({of_tenant("heavy", row.heavy_door, 1, 5, "other")});
    c.turn({of_tenant("w", "a", 1, 9)});
    CHECK(c.state().running(row.victim).value().evicted());
  }
}

TEST_CASE("usage: Kueue orders a queue as it first saw it, and the defaults as it is now") {
  for (const auto& [options, first] : {std::pair{Options::kueue(), "heavy"}, {Options{}, "light"}}) {
    const Tree batch = tenants(0, {tenant("a", 5), tenant("b")});
    Cluster c(with(batch, [](Tree& t) { t.queues[0].usage_based = false; }), {}, by_usage(options));
    c.add(of_tenant("heavy", "a", 1));
    c.add(of_tenant("light", "b", 1));
    c.configure(batch);
    CHECK(c.pending("Q").front() == first);
  }
}

TEST_CASE("usage: it can be switched on and off while workloads wait") {
  Cluster c(tenants(0, {tenant("a", 5), tenant("b")}));
  c.add(of_tenant("heavy", "a", 1));
  c.add(of_tenant("light", "b", 1));
  c.set_options(by_usage(), at(0));
  CHECK(c.pending("Q").front() == "light");
  c.set_options({}, at(0));
  CHECK(c.pending("Q").front() == "heavy");
  CHECK_FALSE(c.local_queue_usage("", "a").has_value());
  CHECK(text(c.apply({.local_queues = {tenant("c", -1)}}, at(0))) == "invalid: local_queues[0].consumed[0].amount");
}

}  // namespace
}  // namespace allot::test
