// A stored status, and what it brings back.
#include <absl/strings/escaping.h>

#include "allot/engine/stored_status.hpp"

#include "engine/cluster.hpp"

namespace allot::test {
namespace {

/// No field has its default.
Status full_status() {
  const TopologyAssignment placement{{"rack"}, {{{"r1"}, 2}}};
  return {.admission = Admission{"Q", {{"w", 2, {{"cpu", "f", kUnlimited}}, placement, DelayedPlacement::kReady}}},
          .reserved_at = at(1'800'000'000),
          .admitted_at = at(-1),
          .eviction = Eviction{EvictionReason::kPreempted, at(3), PreemptionReason::kInCohortFairSharing,
                               DeactivationCause::kAdmissionCheck},
          .finished = FinishReason::kFailed,
          .deactivated = true,
          .deactivation_target = DeactivationCause::kRequeuingLimitExceeded,
          .hold = Hold{EvictionReason::kDeactivated, DeactivationCause::kOther},
          .backoff = Backoff{4, Time::min()},
          .checks = {{"c", CheckState::kRetry, at(5), Seconds{6}, 7, {{"w", {{"k", "v"}}, "m"}}}},
          .reclaimable = {{"w", 1}},
          .pods = PodsState::kWaitForRecovery,
          .pods_since = at(8),
          .past_runtime = Seconds{9},
          .cluster = "east",
          .waiting = WaitReason::kSuspended,
          .demoted = true,
          .budget_renewed = true,
          .unhealthy_machine = "n1",
          .created = at(10),
          .uid = std::string("u\0", 2),
          .aside_until = Time::max(),
          .sticky = true,
          .entitled = true};
}

std::string sealed(const std::string& bytes) { return bytes + detail::seal_of(bytes); }

TEST_CASE("stored status: version 1 stays readable") {
  // Stored statuses of this form exist, so these bytes never change.
  const auto decoded = decode_status(absl::HexStringToBytes(
      "414c5354010202510202770402066370750266feffffffffffffffff010202087261636b0202047231040480c8ceb40d0201"
      "020206020602020204020204020c0200020802ffffffffffffffffff01020263040a020c0e02027702026b0276026d020277"
      "020610120865617374020c0202046e31021404750002feffffffffffffffff0102028011da6a"));
  REQUIRE(decoded.ok());
  CHECK((*decoded == full_status()));
}

TEST_CASE("stored status: it comes back equal") {
  for (const Status& status : {Status{}, full_status()}) {
    const auto decoded = decode_status(encode_status(status));
    REQUIRE(decoded.ok());
    CHECK((*decoded == status));
  }
  CHECK(detail::crc32_of("123456789") == 0xcbf43926U);
}

TEST_CASE("stored status: any cut or flipped bit is an error") {
  const std::string bytes = encode_status(full_status());
  int accepted = decode_status(bytes + "x").ok() ? 1 : 0;
  for (std::size_t index = 0; index < bytes.size(); ++index) {
    accepted += decode_status(bytes.substr(0, index)).ok() ? 1 : 0;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[index] = static_cast<char>(flipped[index] ^ (1 << bit));
      accepted += decode_status(flipped).ok() ? 1 : 0;
    }
  }
  CHECK(accepted == 0);
}

TEST_CASE("stored status: nonsense under a right checksum is an error too") {
  std::string body = encode_status(full_status());
  body.resize(body.size() - 4);
  for (std::size_t size = 5; size < body.size(); ++size) CHECK_FALSE(decode_status(sealed(body.substr(0, size))).ok());
  CHECK_FALSE(decode_status(sealed(body + '\0')).ok());
  CHECK_FALSE(decode_status(sealed("ALST\1\2\xfe\xff\xff\xff\x7f")).ok());  // a name of gigabytes
  CHECK_FALSE(decode_status(encode_status({.finished = static_cast<FinishReason>(200)})).ok());
  body[4] = 2;
  CHECK(decode_status(sealed(body)).error().message == "are of version 2, which this release cannot read");
}

Cluster restarted(const Cluster& old, const std::vector<Job>& jobs) {
  Cluster c(old.configuration(), {}, old.state().options());
  for (const Job& each : jobs) must(c.restore(each, *decode_status(encode_status(*old.status(each.key))), old.now()));
  return c;
}

TEST_CASE("restart: a workload without `created` keeps its place") {
  Cluster c(tree({queue("Q", "", 0)}));
  const std::vector<Job> jobs{job("9", "Q", 1), job("5", "Q", 1), job("3", "Q", 1)};
  for (const Job& each : jobs) must(c.submit(each, c.now() + Seconds{3600}));
  CHECK(restarted(c, jobs).pending("Q") == std::vector<std::string>{"9", "5", "3"});
}

TEST_CASE("restart: the room that a workload has preempted for is still its own") {
  const std::vector<Job> jobs{job("v", "Q", 1), job("w", "Q", 1, 5), job("high", "Q", 1, 9)};
  Cluster before(tree({queue("Q", "", 1, kWithinQueue)}), {jobs[0]}, Options{});
  before.turn({jobs[1]});
  before.add(jobs[2]);
  Cluster c = restarted(before, jobs);
  CHECK(c.of("w").entitled);
  must(c.release("v", at(0)));
  CHECK(c.turn() == "v released; w reserved admitted");
}

TEST_CASE("restart: a check whose flavor the queue no longer lists is dropped, as Kueue drops it") {
  Cluster before(checked(tree({queue("Q", "", 1)})));
  before.turn({job("w", "Q", 1)});
  before.configure(checked(tree({queue("Q", "", std::vector{group({{"other", 1}})})})));
  CHECK(phase(before.of("w")) == Phase::kReserved);
  CHECK(phase(restarted(before, {job("w", "Q", 1)}).of("w")) == Phase::kAdmitted);
}

}  // namespace
}  // namespace allot::test
