#include "reader/manifest/manifest.hpp"

#include <algorithm>
#include <memory>

#include <absl/strings/str_format.h>

#include "reader/manifest/foreign.hpp"
#include "reader/manifest/installers.hpp"
#include "reader/manifest/kinds.hpp"
#include "reader/manifest/unrelated.hpp"
#include "reader/manifest/validate.hpp"
#include "reader/text/paths.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

using detail::Field;

// The defaults that Kubernetes derives from other fields when it stores an object of its own kinds.
void set_derived_defaults(Object& object) {
  auto* range = std::get_if<kube::LimitRange>(&object);
  if (range == nullptr) return;
  for (kube::LimitRangeItem& item : range->limits) {
    if (item.type != "Container") continue;
    item.default_limit.fill_gaps(item.max);
    item.default_request.fill_gaps(item.default_limit);
    item.default_request.fill_gaps(item.min);
  }
}

// What the API server demands, though a decision can be made without it.
void check_required(const Object& object, const Field& field) {
  if (!std::holds_alternative<kube::Workload>(object)) return;
  field["spec"]["podSets"].capped(18).for_items(
      [](const Field& pod_set) { (void)pod_set.required("template", "a pod template"); });
}

void check_served(const detail::Kind& kind, std::string_view api_version, const Field& object) {
  if (api_version != "kueue.x-k8s.io/v1alpha1" && api_version != "scheduling.k8s.io/v1beta1" &&
      api_version != "node.k8s.io/v1beta1") {
    return;
  }
  object["apiVersion"].warn(code::kUnsupportedVersion,
                            absl::StrFormat("is %s, which a current cluster does not serve; write %s",
                                            quote(api_version), newest_api_version(kind)));
}

// What an object inherits from the list or the watch event around it.
struct Envelope {
  std::string_view kind{};
  std::string_view api_version{};
  Change change = Change::kNone;
};

bool is_watch_event(Node node) { return !node["kind"] && node["type"] && node["object"]; }

bool is_stored(Node object) { return object["metadata"]["uid"] || object["metadata"]["resourceVersion"]; }

// The items of a typed list leave their kind to the list.
std::string whole_json(Node object, std::string_view kind, std::string_view api_version) {
  std::string json = absl::StrFormat(R"({"apiVersion":"%s","kind":"%s")", api_version, kind);
  for (const Node member : object) {
    if (member.key() == "apiVersion" || member.key() == "kind") continue;
    absl::StrAppendFormat(&json, ",%s:%s", json_string(member.key()), to_json(member));
  }
  return json + '}';
}

// kubectl sorts keys, so a list's kind is among its last lines.
bool is_cut_short(Node node) {
  return node.is_block_map() && node["apiVersion"] && node["items"].line() != 0 && !node["kind"];
}

// The reading of one input.
class ManifestPass {
 public:
  ManifestPass(const std::string& file, const ManifestOptions& options, const ManifestHandler& handler,
               Diagnostics& diagnostics, std::map<std::string, std::size_t>& skipped,
               std::vector<RefusedObject>& refused)
      : file_(std::make_shared<const std::string>(file)),
        options_(options),
        handler_(handler),
        diagnostics_(diagnostics),
        skipped_(skipped),
        refused_(refused) {}

  /// `found`: in a folder, where files of other tools are to be expected.
  void run(Input& input, bool found) {
    found_ = found;
    bool empty = true;
    const auto on_document = [&](Node root) {
      empty = empty && !root;
      read_node(root, {});
      if (options_.endless) input.restart_limit();
    };
    // kubectl sorts keys, so `items` come before their list's kind. One that has no kind of its own has to wait.
    const auto on_item = [&](Node item) {
      if ((!item["kind"] || !item["apiVersion"]) && !is_watch_event(item)) return false;
      read_node(item, {});
      return true;
    };
    parse_documents(input, {on_document, on_item, [&] { return diagnostics_.full(); }});
    // A command that fails before a pipe or a `>` leaves just this.
    if (empty && !diagnostics_.full())
      diagnostics_.add({Severity::kWarning, code::kIgnored, *file_, 0, "", "is empty; expected Kubernetes objects"});
  }

 private:
  void read_node(Node node, const Envelope& envelope) {
    if (!node || diagnostics_.full()) return;
    detail::Findings findings(node, {*file_}, diagnostics_);
    const Field field(node, findings);
    if (node.is_list()) {
      for (const Node item : node) read_node(item, envelope);
    } else if (!node.is_map()) {
      field.refuse(code::kWrongType, "a Kubernetes object in YAML or JSON, as from kubectl get -o yaml");
    } else if (is_watch_event(node)) {
      read_event(field);
    } else if (is_cut_short(node)) {
      diagnostics_.add({Severity::kWarning, code::kCutShort, *file_, node["items"].line(), "items",
                        "has no line kind: List after it, so the dump seems to be cut short; take it again"});
      read_list(field, envelope);
    } else if (node["items"].is_list() || (node["kind"].text().ends_with("List") && !node["spec"])) {
      read_list(field, envelope);
    } else {
      read_object(field, findings, envelope);
    }
  }

  void read_event(const Field& event) {
    const std::string_view type = event["type"].node().text();
    if (type == "BOOKMARK") return;
    if (type == "ERROR") {
      event["type"].fail(code::kUnreadable, "the watch has failed: " + quote(event.node()["object"]["message"].text()));
      return;
    }
    using enum Change;
    const auto change =
        event["type"].choice<Change>({{"ADDED", kAdded}, {"MODIFIED", kModified}, {"DELETED", kDeleted}});
    if (change) read_node(event.node()["object"], {.change = *change});
  }

  void read_list(const Field& list, Envelope envelope) {
    list.warn_of_repeated_keys(/*at_any_depth=*/false);
    const std::string_view kind = list.node()["kind"].text();
    if (kind.ends_with("List") && kind != "List") {
      envelope.kind = kind.substr(0, kind.size() - 4);
      envelope.api_version = list.node()["apiVersion"].text();
    }
    list.mostly({"items"})["items"].for_items([&](const Field& item) { read_node(item.node(), envelope); });
    if (const Node rest = list.node()["metadata"]["continue"]; !rest.text().empty()) {
      list.at(rest).warn(code::kCutShort,
                         "is set, so this is one page of a longer list; the other pages may be missing");
    }
  }

  void read_object(const Field& field, detail::Findings& findings, const Envelope& envelope) {
    const std::string name = field["kind"].name(envelope.kind);
    const std::string api_version = field["apiVersion"].name(envelope.api_version);
    const detail::Kind* const kind = detail::find_kind(name);
    const std::string_view group = detail::split_api_version(api_version).group;
    if (name == "Deployment") detail::check_gates(detail::gates_in_arguments(field), options_.take_gate);
    if (detail::is_kustomization(field.node(), *file_)) {
      detail::check_kustomization(field, *file_);
      count_skipped("Kustomization");
    } else if (name.empty()) {
      if (!read_installer(field, envelope.change)) read_kindless(field);
    } else if (kind != nullptr && (group == kind->group || group.empty()) &&
               detail::is_bystander(*kind, field.node())) {
      read_bystander(*kind, api_version, field.node(), envelope.change);
    } else if (kind != nullptr && api_version.empty()) {
      field["apiVersion"].fail(code::kMissingField, "is missing; expected " + newest_api_version(*kind));
    } else if (kind != nullptr && (group == kind->group || group.empty())) {
      deliver(*kind, api_version, field, findings, {}, envelope.change);
    } else {
      field.warn_of_repeated_keys(/*at_any_depth=*/false);
      if (name == "ConfigMap" ? read_config_map(field.node(), envelope.change) : read_installer(field, envelope.change))
        return;
      detail::check_foreign(field, name, api_version);
      count_skipped(name);
      return;
    }
    if (kind != nullptr && !findings.ok()) note_refused(*kind, field.node()["metadata"]);
  }

  // It may be queued by default, own what is queued or take room on a node, but its faults are none of our business.
  void read_bystander(const detail::Kind& kind, std::string_view api_version, Node node, Change change) {
    Diagnostics unheard;
    detail::Findings findings(node, {*file_}, unheard);
    deliver(kind, api_version, Field(node, findings), findings, {.stored = true}, change);
    if (!findings.ok()) count_skipped(kind.name);
  }

  void read_kindless(const Field& field) {
    const Node node = field.node();
    if (node.size() == 0) return;
    if (node["steps"] && node["start"]) {
      field.fail(code::kWrongType, "this is a scenario, not a manifest; give it to allot replay");
    } else if (node["metadata"] || node["spec"] || node["apiVersion"].text().find('/') != std::string_view::npos) {
      field.mostly({"kind"})["kind"].fail(code::kMissingField,
                                          "is missing; expected a Kubernetes object, with apiVersion and kind");
    } else {
      if (!found_) field.warn(code::kUnknownKind, "this document has no kind, and is skipped");
      count_skipped("(no kind)");
    }
  }

  void note_refused(const detail::Kind& kind, Node metadata) {
    const bool namespaced = kind.job != nullptr || kind.name == "LocalQueue" || kind.name == "Workload" ||
                            kind.name == "LimitRange" || kind.name == "ResourceClaimTemplate" ||
                            kind.name == "TrainingRuntime";
    std::string_view ns = metadata["namespace"].text();
    if (ns.empty()) ns = options_.default_namespace;
    refused_.push_back(
        {std::string(kind.name), std::string(namespaced ? ns : ""), std::string(metadata["name"].text())});
  }

  void count_skipped(std::string_view kind) { ++skipped_[printable(kind.substr(0, 63))]; }

  void deliver(const detail::Kind& kind, std::string_view api_version, const Field& field, detail::Findings& findings,
               detail::Origin origin, Change change) {
    if (options_.strict && !origin.stored && !is_stored(field.node())) findings.be_strict();
    if (kind.name == "Configuration") {
      field.refuse_repeated_keys();
    } else {
      field.warn_of_repeated_keys();
    }
    const detail::Version version = decode_version(kind, api_version, field);
    if (!findings.ok()) return;  // Its fields would be judged by the wrong rules.
    if (options_.strict) check_served(kind, api_version, field);
    Manifest manifest{kind.decode(field, version, options_.improvements),
                      Source(file_, field.node(), origin.lines_before, origin.only_line), change};
    kube::ObjectMeta* const metadata = metadata_of(manifest.object);
    if (metadata != nullptr && !metadata->ns.empty() && field.node()["metadata"]["namespace"].text().empty()) {
      metadata->ns = options_.default_namespace;
    }
    set_derived_defaults(manifest.object);
    check_required(manifest.object, field);
    findings.add_invalid(detail::validate(manifest.object, options_.improvements), manifest.source);
    if (findings.strict()) findings.add_invalid(detail::validate_pods(manifest.object), manifest.source);
    if (!findings.ok()) return;
    manifest.embedded = origin.lines_before != 0 || origin.only_line != 0;
    if (options_.keep_json) manifest.json = whole_json(field.node(), kind.name, api_version);
    handler_(std::move(manifest));
  }

  bool read_config_map(Node map, Change change) {
    bool found = false;
    for (const Node entry : map["data"]) {
      if (entry.text().find("config.kueue.x-k8s.io/") == std::string_view::npos) continue;
      found = read_scalar(entry, entry.key() == "controller_manager_config.yaml", is_stored(map), change) || found;
    }
    return found;
  }

  // Kueue's configuration, where a Helm chart or an operator takes it.
  bool read_installer(const Field& object, Change change) {
    const bool stored = is_stored(object.node());
    const std::vector<detail::GateSetting> gates = detail::gates_in_helm_values(object);
    detail::check_gates(gates, options_.take_gate);
    if (const Node text = detail::find_in_helm_values(object.node())) return read_scalar(text, true, stored, change);
    const std::optional<std::string> text = detail::from_openshift(object);
    if (!text) return !gates.empty();
    return read_embedded(parse_document(*text).root(), {*file_, 0, object.node().line(), stored}, change);
  }

  // Unless it is `ours`, it may be a script or a note that merely mentions the API group.
  bool read_scalar(Node text, bool ours, bool stored, Change change) {
    const detail::Origin origin = text.is_literal_block() ? detail::Origin{*file_, text.line(), 0, stored}
                                                          : detail::Origin{*file_, 0, text.line(), stored};
    try {
      return read_embedded(parse_document(text.text(), *file_).root(), origin, change);
    } catch (const ReadError& error) {
      Diagnostic diagnostic = error.diagnostic();
      diagnostic.line = origin.line(diagnostic.line);
      if (ours) diagnostics_.add(std::move(diagnostic));
      return false;
    }
  }

  bool read_embedded(Node root, const detail::Origin& origin, Change change) {
    const detail::Kind& kind = *detail::find_kind("Configuration");
    const std::string_view api_version = root["apiVersion"].text();
    if (detail::split_api_version(api_version).group != kind.group) return false;
    detail::Findings findings(root, origin, diagnostics_);
    const Field field(root, findings);
    (void)field.required("kind", kind.name).choice<bool>({{kind.name, true}});
    deliver(kind, api_version, field, findings, origin, change);
    return true;
  }

  std::shared_ptr<const std::string> file_;
  const ManifestOptions& options_;
  const ManifestHandler& handler_;
  Diagnostics& diagnostics_;
  std::map<std::string, std::size_t>& skipped_;
  std::vector<RefusedObject>& refused_;
  bool found_ = false;
};

}  // namespace

void ManifestReader::read_input(Input input, bool found, Diagnostics& diagnostics, const ManifestHandler& handler) {
  report_failure(input.name(), diagnostics, [&] {
    ManifestPass(input.name(), options_, handler, diagnostics, skipped_, refused_).run(input, found);
  });
}

void ManifestReader::read(Input input, const ManifestHandler& handler) {
  read_input(std::move(input), /*found=*/false, diagnostics_, handler);
}

void ManifestReader::read_found(const std::string& file, const ManifestHandler& handler) {
  Diagnostics own;
  read_input(Input::open(file), /*found=*/true, own, handler);
  if (detail::report_if_related(file, own, diagnostics_)) return;
  ++skipped_["(other file)"];
}

void ManifestReader::read(const std::string& path, const ManifestHandler& handler) {
  report_failure(path, diagnostics_, [&] {
    const bool folder = detail::is_folder(path);
    for (const std::string& file : folder ? detail::files_below(path) : std::vector{path}) {
      if (diagnostics_.full()) return;
      if (kustomizations_.leaves_out(file, diagnostics_)) continue;
      report_failure(file, diagnostics_,
                     [&] { folder ? read_found(file, handler) : read(Input::open(file), handler); });
    }
  });
}

}  // namespace allot::cli
