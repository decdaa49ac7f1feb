#include "store.hpp"

namespace controller {
namespace {

namespace kube = allot::kube;

std::string identity(std::string_view kind, const kube::ObjectMeta& metadata) {
  return std::string(kind) + ' ' + kube::key_of(metadata);
}

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

bool Store::is_news(std::string_view kind, const kube::ObjectMeta& metadata, bool deleted) {
  const std::string& version = metadata.resource_version;
  if (version.empty()) return true;
  std::string& known = versions_[identity(kind, metadata)];
  if (version == known) return deleted;
  if (std::pair(version.size(), version) < std::pair(known.size(), known)) return false;  // As numbers.
  known = version;
  return true;
}

bool Store::patch(std::string_view action, std::string_view kind, kube::ObjectMeta& metadata, Json changes) {
  if (changes.empty()) return true;
  changes["kind"] = kind;
  changes["metadata"]["namespace"] = metadata.ns;
  changes["metadata"]["name"] = metadata.name;
  if (!metadata.resource_version.empty()) changes["metadata"]["resourceVersion"] = metadata.resource_version;
  const std::optional<std::string> version = writer_({action, kind, metadata.ns, metadata.name, one_line(changes)});
  if (version && !version->empty()) versions_[identity(kind, metadata)] = metadata.resource_version = *version;
  return version.has_value();
}

bool Store::update_status(kube::Workload& stored, const kube::WorkloadStatus& wanted) {
  const Json changes = difference({{"status", encode(stored.status)}}, {{"status", encode(wanted)}});
  if (!patch("patch-status", "Workload", stored.metadata, changes)) return false;
  stored.status = wanted;
  return true;
}

// A spec and a status cannot be written at once: the server would drop one of them without a word.
bool Store::update(kube::Workload& stored, const kube::Workload& wanted, const Json& pod_template) {
  Json changes = difference(encode(stored), encode(wanted));
  if (stored.spec.pod_sets != wanted.spec.pod_sets) changes["spec"]["podSets"] = encode_pod_sets(wanted, pod_template);
  if (!patch("patch", "Workload", stored.metadata, changes)) return false;
  stored.spec = wanted.spec;
  stored.metadata.labels = wanted.metadata.labels;
  stored.metadata.annotations = wanted.metadata.annotations;
  stored.metadata.owner_references = wanted.metadata.owner_references;
  return update_status(stored, wanted.status);
}

bool Store::update_spec(kube::Job& stored, const kube::Job& wanted) {
  if (!patch("patch", "Job", stored.metadata, difference(encode(stored), encode(wanted)))) return false;
  stored.spec = wanted.spec;
  stored.metadata.annotations = wanted.metadata.annotations;
  return true;
}

// The server lets a template change only once the Job is suspended and has no start time. Until all that is done, the
// annotation makes the Job count as running, so that a restart stops it again.
bool Store::update(kube::Job& stored, const kube::Job& wanted) {
  if (wanted.spec.suspend) {
    kube::Job stopping = stored;
    stopping.spec.suspend = true;
    stopping.metadata.annotations["kueue.x-k8s.io/stopping"] = "true";
    if (!update_spec(stored, stopping)) return false;
  }
  if (stored.status.start_time && !wanted.status.start_time) {
    if (!patch("patch-status", "Job", stored.metadata, {{"status", {{"startTime", nullptr}}}})) return false;
    stored.status.start_time.reset();
  }
  return update_spec(stored, wanted);
}

bool Store::create(const kube::Workload& workload, const Json& pod_template) {
  Json whole = encode(workload);
  whole["apiVersion"] = "kueue.x-k8s.io/v1beta2";
  whole["kind"] = "Workload";
  whole["metadata"]["namespace"] = workload.metadata.ns;
  whole["metadata"]["name"] = workload.metadata.name;
  whole["spec"]["podSets"] = encode_pod_sets(workload, pod_template);
  return writer_({"create", "Workload", workload.metadata.ns, workload.metadata.name, one_line(whole)}).has_value();
}

bool Store::remove(const kube::Workload& workload) {
  const kube::ObjectMeta& metadata = workload.metadata;
  const Json notice{
      {"$patch", "delete"}, {"kind", "Workload"}, {"metadata", {{"namespace", metadata.ns}, {"name", metadata.name}}}};
  return writer_({"delete", "Workload", metadata.ns, metadata.name, one_line(notice)}).has_value();
}

}  // namespace controller
