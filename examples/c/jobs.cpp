// The plain structs that a caller fills in.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>

#include <absl/strings/str_format.h>

#include "allot/kube/validate/queues.hpp"

#include "reader/text/text.hpp"
#include "session.hpp"

namespace allot::c {
namespace {

// A caller of version 1 passes these sizes for good. Once a struct grows, `read_struct` has to take them as well.
static_assert(sizeof(void*) != 8 ||
              (sizeof(allot_job) == 72 && sizeof(allot_pod_set) == 88 && sizeof(allot_news) == 32));

/// A caller that was built against a later header may pass a larger struct, as long as it leaves the new fields zero.
template <class Plain>
Plain read_struct(const void* address, std::string_view name) {
  constexpr std::size_t kLargest = 4096;
  if (address == nullptr) refuse(name, "is null");
  const auto* const bytes = static_cast<const char*>(address);
  Plain plain{};
  std::memcpy(&plain.size, bytes, sizeof plain.size);
  if (plain.size < sizeof plain || plain.size > kLargest) {
    refuse(name, absl::StrFormat("has the size %d; expected its sizeof, %d", plain.size, sizeof plain));
  }
  if (std::any_of(bytes + sizeof plain, bytes + plain.size, [](char byte) { return byte != 0; })) {
    refuse(name, "sets a field that this release of the library does not have");
  }
  std::memcpy(&plain, bytes, sizeof plain);
  return plain;
}

template <class Item>
std::span<const Item> read_array(const Item* items, std::size_t count, std::size_t most, std::string_view name) {
  if (count > most) refuse(name, absl::StrFormat("has %d entries; the limit is %d", count, most), ErrorCode::kLimit);
  if (count > 0 && items == nullptr) refuse(name, "is null, but its count is not 0");
  return {items, count};
}

/// Every name in Kubernetes is short, and printable ASCII.
std::string_view read_name(const char* text, std::string_view field, std::string_view otherwise = "") {
  constexpr std::size_t kLongest = 317;
  if (text == nullptr || *text == '\0') return otherwise;
  std::size_t size = 0;
  while (size < kLongest && text[size] > ' ' && text[size] <= '~') ++size;
  if (text[size] != '\0') {
    refuse(field, "is " + cli::quote(text) + "; expected at most 317 characters of ASCII, without blanks");
  }
  return {text, size};
}

std::string_view required_name(const char* text, std::string_view field) {
  const std::string_view name = read_name(text, field);
  if (name.empty()) refuse(field, "is missing; expected a name");
  return name;
}

void read_requests(const allot_pod_set& pods, kube::ResourceList& requests) {
  requests = {};
  for (const allot_request& request : read_array(pods.requests, pods.request_count, 256, "pod_sets.requests")) {
    const std::string_view resource = required_name(request.resource, "pod_sets.requests.resource");
    if (request.amount < 0 || resource == "pods" || requests.find(resource) != nullptr) {
      refuse("pod_sets.requests", absl::StrFormat("has %d of %s; expected 0 or more, each resource once, and no pods",
                                                  request.amount, resource));
    }
    requests[resource] = kube::Quantity::from_amount(resource, request.amount);
  }
}

void read_placement(const allot_pod_set& pods, kube::PodSpec& pod) {
  pod.node_selector.clear();
  for (const allot_label& label :
       read_array(pods.node_selector, pods.node_selector_count, 256, "pod_sets.node_selector")) {
    pod.node_selector[std::string(required_name(label.key, "pod_sets.node_selector.key"))] =
        read_name(label.value, "pod_sets.node_selector.value");
  }
  pod.tolerations.clear();
  for (const allot_toleration& plain :
       read_array(pods.tolerations, pods.toleration_count, 256, "pod_sets.tolerations")) {
    kube::Toleration& toleration = pod.tolerations.emplace_back();
    toleration.key = read_name(plain.key, "pod_sets.tolerations.key");
    toleration.value = read_name(plain.value, "pod_sets.tolerations.value");
    toleration.effect = read_name(plain.effect, "pod_sets.tolerations.effect");
    toleration.op = toleration.value.empty() ? "Exists" : "Equal";
  }
}

void read_pod_set(const allot_pod_set& pods, kube::PodSet& pod_set) {
  pod_set.name = read_name(pods.name, "pod_sets.name", "main");
  pod_set.count = pods.count;
  pod_set.min_count = pods.min_count != 0 ? std::optional(pods.min_count) : std::nullopt;
  kube::PodSpec& pod = pod_set.pod_template.spec;
  pod.containers.resize(1);
  read_requests(pods, pod.containers.front().resources.requests);
  read_placement(pods, pod);
  const std::string_view required = read_name(pods.required_topology, "pod_sets.required_topology");
  const std::string_view preferred = read_name(pods.preferred_topology, "pod_sets.preferred_topology");
  if (!required.empty() && !preferred.empty()) refuse("pod_sets", "has a required and a preferred topology; keep one");
  pod_set.topology_request.reset();
  if (required.empty() && preferred.empty()) return;
  pod_set.topology_request = {.required = std::string(required), .preferred = std::string(preferred)};
}

Result<> tell(kube::Cluster& cluster, const allot_news& news, const std::string& key, Time now) {
  cli::KubeScheduler& scheduler = cluster.scheduler();
  const auto answer = [&](CheckState state, std::optional<Seconds> after = {}) {
    return scheduler.set_check(key, required_name(news.name, "news.name"), state, now, after);
  };
  switch (news.kind) {
    case ALLOT_SUCCEEDED:
      return scheduler.finish(key, now);
    case ALLOT_FAILED:
      return scheduler.finish(key, now, FinishReason::kFailed);
    case ALLOT_DELETED:
      if (cluster.origin(key)) refuse("news.workload", "comes from an object; erase that", ErrorCode::kWrongState);
      return scheduler.erase(key, now);
    case ALLOT_PODS_GONE:
      return scheduler.release(key, now);
    case ALLOT_PODS_READY:
    case ALLOT_PODS_NOT_READY:
      return scheduler.set_pods_ready(key, news.kind == ALLOT_PODS_READY, now);
    case ALLOT_ACTIVATED:
    case ALLOT_DEACTIVATED:
      return scheduler.set_active(key, news.kind == ALLOT_ACTIVATED, now);
    case ALLOT_PRIORITY_CHANGED:
      return scheduler.set_priority(key, news.number, now);
    case ALLOT_CHECK_READY:
      return answer(CheckState::kReady);
    case ALLOT_CHECK_RETRY:
      if (news.number < 0) refuse("news.number", "is negative; expected the seconds until the next try");
      return answer(CheckState::kRetry, news.number > 0 ? std::optional(Seconds{news.number}) : std::nullopt);
    case ALLOT_CHECK_REJECTED:
      return answer(CheckState::kRejected);
    case ALLOT_RESERVATION_FAILED:
      return scheduler.reservation_failed(key, now);
    case ALLOT_EVICTION_FAILED:
      return scheduler.eviction_failed(key, now);
    default:
      refuse("news.kind", absl::StrFormat("is %d; expected a value of allot_news_kind", news.kind));
  }
}

}  // namespace

Time to_time(std::int64_t seconds, std::string_view what) {
  constexpr std::int64_t kLastSecond = 253'402'300'799;
  if (seconds < 0 || seconds > kLastSecond) {
    refuse(what, absl::StrFormat("is %d; expected seconds since 1970, up to the year 9999", seconds));
  }
  return Time{Seconds{seconds}};
}

void to_workload(const allot_job* job, kube::Workload& workload) {
  const auto plain = read_struct<allot_job>(job, "job");
  workload.metadata.ns = read_name(plain.ns, "ns", "default");
  workload.metadata.name = required_name(plain.name, "name");
  if (const std::vector<Error> errors = kube::validate(workload.metadata); !errors.empty())
    throw Refusal{errors.front()};
  workload.metadata.creation_timestamp =
      plain.created != 0 ? std::optional(to_time(plain.created, "created")) : std::nullopt;
  workload.metadata.uid = read_name(plain.uid, "uid");
  workload.spec.queue_name = required_name(plain.queue, "queue");
  workload.spec.priority = plain.priority;
  if (plain.time_limit < 0) refuse("time_limit", "is negative; expected seconds, or 0 for none");
  workload.spec.maximum_execution_time_seconds = plain.time_limit > 0 ? std::optional(plain.time_limit) : std::nullopt;
  workload.spec.pod_sets.resize(read_array(plain.pod_sets, plain.pod_set_count, 18, "pod_sets").size());
  // Their size is the caller's, which may not be ours.
  const auto* next = reinterpret_cast<const char*>(plain.pod_sets);
  for (kube::PodSet& pod_set : workload.spec.pod_sets) {
    const auto pods = read_struct<allot_pod_set>(next, "pod_sets");
    read_pod_set(pods, pod_set);
    next += pods.size;
  }
}

void take_news(kube::Cluster& cluster, const allot_news* news, Time now, std::string& key) {
  const auto plain = read_struct<allot_news>(news, "news");
  key = &non_null(plain.workload, "news.workload");
  must(tell(cluster, plain, key, now));
}

}  // namespace allot::c
