// A session as JSON: its options, its objects as they were given, and each workload with its status.
#include <algorithm>
#include <concepts>
#include <utility>
#include <vector>

#include <absl/strings/escaping.h>
#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>
#include <zlib.h>

#include "allot/engine/stored_status.hpp"
#include "allot/kube/convert.hpp"

#include "session.hpp"

namespace allot::c {
namespace {

using Json = nlohmann::json;

constexpr std::int32_t kSavedVersion = 1;

struct SavedWorkload {
  Model model;
  std::vector<kube::Placement> placements;  // For each pod set: constraints are bytes of one release only.
  std::string status;                       // In base 64.
};

struct Saved {
  std::int32_t version = 0;
  std::string options;
  Time now;
  std::vector<std::string> batches;  // Each is objects one after another. Their order can decide a workload's name.
  std::vector<SavedWorkload> workloads;
};

// The format. A field that a later release adds is absent in older texts, and keeps its default.
void each_field(Saved& v, const auto& f) {
  f("allot", v.version)("options", v.options)("now", v.now)("objects", v.batches)("workloads", v.workloads);
}
void each_field(SavedWorkload& v, const auto& f) { f("spec", v.model)("placements", v.placements)("status", v.status); }
void each_field(Model& v, const auto& f) {
  f("key", v.key)("podSets", v.pod_sets)("priority", v.priority)("created", v.created)("timeLimit", v.time_limit);
  f("uid", v.uid)("replaces", v.replaces)("namespace", v.ns)("queue", v.local_queue)("priorityClass", v.priority_class);
  f("active", v.active)("gated", v.gated)("misconfigured", v.misconfigured)("runsRemotely", v.runs_remotely);
}
void each_field(PodSet<kube::Domain>& v, const auto& f) {
  f("name", v.name)("count", v.count)("requests", v.requests)("minCount", v.min_count)("reclaimable", v.reclaimable);
  f("topology", v.topology)("footprint", v.footprint);
}
void each_field(ResourceAmount& v, const auto& f) { f("resource", v.resource)("amount", v.amount); }
void each_field(TopologyRequest& v, const auto& f) {
  f("required", v.required)("preferred", v.preferred)("unconstrained", v.unconstrained);
  f("slices", v.slices)("group", v.group);
}
void each_field(SliceLayer& v, const auto& f) { f("level", v.level)("size", v.size); }
void each_field(kube::Placement& v, const auto& f) {
  f("nodeSelector", v.node_selector)("tolerations", v.tolerations)("affinity", v.required_node_affinity);
}
void each_field(kube::Toleration& v, const auto& f) {
  f("key", v.key)("operator", v.op)("value", v.value)("effect", v.effect)("seconds", v.toleration_seconds);
}
void each_field(kube::NodeSelectorTerm& v, const auto& f) {
  f("expressions", v.match_expressions)("fields", v.match_fields);
}
void each_field(kube::Requirement& v, const auto& f) { f("key", v.key)("operator", v.op)("values", v.values); }

template <class T>
concept Scalar = std::integral<T> || std::same_as<T, std::string> || std::same_as<T, Labels>;

struct FieldWriter {
  Json& object;

  const FieldWriter& operator()(const char* name, auto& value) const {
    if (Json json = write(value); !json.empty()) object[name] = std::move(json);
    return *this;
  }

  template <class T>
  static Json write(T& value) {
    Json json;
    if constexpr (Scalar<T>) {
      json = value;
    } else if constexpr (std::same_as<T, Time>) {
      json = value.time_since_epoch().count();
    } else if constexpr (std::same_as<T, Seconds>) {
      json = value.count();
    } else if constexpr (requires { value.has_value(); }) {
      if (value) json = Json::array({write(*value)});
    } else if constexpr (std::ranges::range<T>) {
      json = Json::array();
      for (auto& item : value) json.push_back(write(item));
    } else {
      json = Json::object();
      each_field(value, FieldWriter{json});
    }
    return json;
  }
};

struct FieldReader {
  const Json::object_t& object;

  const FieldReader& operator()(const char* name, auto& value) const {
    if (const auto found = object.find(name); found != object.end()) read(found->second, value);
    return *this;
  }

  template <class T>
  static void read(const Json& json, T& value) {
    if constexpr (std::signed_integral<T>) {
      if (!json.is_number_integer() || json != json.get<T>()) refuse("saved", "is damaged: a number is out of range");
      json.get_to(value);
    } else if constexpr (Scalar<T>) {
      json.get_to(value);
    } else if constexpr (std::same_as<T, Time> || std::same_as<T, Seconds>) {
      std::int64_t seconds = 0;
      read(json, seconds);
      value = T(Seconds(seconds));
    } else if constexpr (requires { value.has_value(); }) {
      read(json.at(0), value.emplace());
    } else if constexpr (std::ranges::range<T>) {
      for (const Json& item : json.get_ref<const Json::array_t&>()) read(item, value.emplace_back());
    } else {
      each_field(value, FieldReader{json.get_ref<const Json::object_t&>()});
    }
  }
};

/// The last field of the text, after `body`. A slip in a name or a number would otherwise load as another cluster.
std::string seal_of(std::string_view body) {
  return absl::StrFormat(R"(,"crc":"%08x"})", crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

Saved parse_saved(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \r\n") + 1);
  const std::string_view body = text.substr(0, text.rfind(','));
  if (text.substr(body.size()) != seal_of(body)) refuse("saved", "is damaged, or is not what allot_save gave");
  Saved saved;
  try {
    const Json json = Json::parse(text);
    FieldReader::read(json.at("allot"), saved.version);
    if (saved.version != kSavedVersion) refuse("saved", "is from a later release");
    FieldReader::read(json, saved);
  } catch (const Json::exception& error) {
    refuse("saved", std::string("is not what allot_save gave: ").append(std::string_view(error.what()).substr(0, 200)));
  }
  return saved;
}

/// A LocalQueue takes its past usage along in its status, as it does in Kueue.
std::string saved_object(std::string_view identity, const std::string& text, const cli::KubeScheduler& scheduler) {
  constexpr std::string_view kKind = "LocalQueue ";
  if (!identity.starts_with(kKind)) return text;
  const std::string_view key = identity.substr(kKind.size());
  const auto usage = scheduler.local_queue_usage(key.substr(0, key.find('/')), key.substr(key.find('/') + 1));
  if (!usage) return text;
  Json consumed = Json::object();
  for (const auto& [resource, amount] : usage->consumed) consumed[resource] = absl::StrFormat("%.9f", amount);
  Json queue = Json::parse(text);
  queue["status"] = {{"fairSharing", {{"admissionFairSharingStatus", {{"consumedResources", consumed}}}}}};
  return queue.dump();
}

/// One that an object has made again has its whole pod templates. For another, what was saved has to do.
void give_constraints(SavedWorkload& saved, const kube::Cluster& cluster) {
  auto& pod_sets = saved.model.pod_sets;
  if (saved.placements.size() != pod_sets.size()) refuse("saved", "is damaged: a pod set has no placement");
  std::optional<Model> made = cluster.scheduler().workload(saved.model.key);
  if (!made || made->pod_sets.size() != pod_sets.size()) {
    kube::Workload manifest{.metadata = {.ns = saved.model.ns}};
    for (std::size_t index = 0; index < pod_sets.size(); ++index) {
      kube::PodSet& pod_set = manifest.spec.pod_sets.emplace_back();
      kube::PodSpec& pod = pod_set.pod_template.spec;
      kube::ResourceList& requests = pod.containers.emplace_back().resources.requests;
      for (const auto& [resource, amount] : pod_sets[index].requests) {
        requests[resource] = kube::Quantity::from_amount(resource, std::max<Amount>(amount, 0));
      }
      pod.node_selector = saved.placements[index].node_selector;
      pod.tolerations = saved.placements[index].tolerations;
      pod.required_node_affinity = saved.placements[index].required_node_affinity;
      if (const auto& asked = pod_sets[index].topology) {
        pod_set.topology_request = {
            .required = asked->required, .preferred = asked->preferred, .unconstrained = asked->unconstrained};
      }
    }
    made = kube::to_model(manifest, cluster.catalog());
  }
  for (std::size_t index = 0; index < pod_sets.size(); ++index)
    pod_sets[index].constraints = made->pod_sets[index].constraints;
}

Status read_status(const SavedWorkload& saved) {
  std::string bytes;
  if (!absl::Base64Unescape(saved.status, &bytes)) refuse("saved", "is damaged: a status is not base 64");
  Result<Status> status = decode_status(bytes);
  must(status);
  return *std::move(status);
}

}  // namespace

std::string save_session(const Session& session) {
  const cli::KubeScheduler& scheduler = session.cluster.scheduler();
  Saved saved{kSavedVersion, session.settings.json, scheduler.now(), {}, {}};
  std::map<std::uint64_t, std::string> batches;
  for (const auto& [identity, object] : session.objects)
    batches[object.batch] += saved_object(identity, *object.json, scheduler);
  for (auto& [number, objects] : batches) saved.batches.push_back(std::move(objects));
  std::vector<std::string> keys = scheduler.keys();
  std::ranges::sort(keys);
  for (const std::string& key : keys) {
    SavedWorkload& workload = saved.workloads.emplace_back();
    workload.model = *scheduler.workload(key);
    for (const auto& pod_set : workload.model.pod_sets) workload.placements.push_back(pod_set.constraints.placement());
    workload.status = absl::Base64Escape(encode_status(*scheduler.status(key)));
  }
  std::string body = FieldWriter::write(saved).dump(-1, ' ', false, Json::error_handler_t::replace);
  body.pop_back();
  return body.append(seal_of(body));
}

Session load_session(std::string_view text) {
  Saved saved = parse_saved(text);
  const Time now = to_time(saved.now.time_since_epoch().count());
  Session session = open_session(saved.options);
  session.cluster.advance(now, [](const cli::KubeEvent& /*event*/) {});
  for (const std::string& objects : saved.batches) apply_objects(session, objects, Applying::kLoad, now);
  for (SavedWorkload& workload : saved.workloads) give_constraints(workload, session.cluster);
  cli::KubeScheduler& scheduler = session.cluster.scheduler();
  for (const std::string& key : scheduler.keys()) must(scheduler.erase(key, now));
  scheduler.advance(now, [](const cli::KubeEvent& /*event*/) {});
  scheduler.together([&] {
    for (const SavedWorkload& workload : saved.workloads)
      must(scheduler.restore(workload.model, read_status(workload), now));
  });
  return session;
}

}  // namespace allot::c
