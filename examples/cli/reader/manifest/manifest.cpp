#include "reader/manifest/manifest.hpp"

#include <algorithm>
#include <memory>

#include <absl/strings/str_format.h>

#include "reader/manifest/foreign.hpp"
#include "reader/manifest/kinds.hpp"
#include "reader/manifest/validate.hpp"
#include "reader/text/paths.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

using detail::Field;

void fill_gaps(kube::ResourceList& list, const kube::ResourceList& from) {
  // Merged in order, so that each insertion is at the end.
  std::vector<kube::ResourceList::Entry> entries;
  constexpr auto kName = &kube::ResourceList::Entry::name;
  std::ranges::set_union(list, from, std::back_inserter(entries), {}, kName, kName);
  list = {};
  for (const auto& [name, quantity] : entries) list[name] = quantity;
}

// The defaults that Kubernetes derives from other fields when it stores an object of its own kinds.
void set_derived_defaults(Object& object, Node node) {
  if (auto* job = std::get_if<kube::Job>(&object)) {
    if (!node["spec"]["parallelism"] && !job->spec.completions) job->spec.completions = 1;
  } else if (auto* range = std::get_if<kube::LimitRange>(&object)) {
    for (kube::LimitRangeItem& item : range->limits) {
      if (item.type != "Container") continue;
      fill_gaps(item.default_limit, item.max);
      fill_gaps(item.default_request, item.default_limit);
      fill_gaps(item.default_request, item.min);
    }
  }
}

// What the API server demands, though a decision can be made without it.
void check_required(const Object& object, const Field& field) {
  const auto check_job_spec = [](const Field& spec) {
    const Field containers = spec.required("template", "a pod template")["spec"].required("containers", "at least one");
    if (containers && containers.node().size() == 0) containers.refuse(code::kInvalidValue, "at least one container");
    for (const std::string_view key : {"parallelism", "completions"}) {
      if (spec[key].int32() < 0 && spec[key]) spec[key].refuse(code::kInvalidValue, "0 or more");
    }
  };
  if (std::holds_alternative<kube::Workload>(object)) {
    field["spec"]["podSets"].capped(18).for_items(
        [](const Field& pod_set) { (void)pod_set.required("template", "a pod template"); });
  } else if (std::holds_alternative<kube::Job>(object)) {
    check_job_spec(field["spec"]);
  } else if (std::holds_alternative<kube::JobSet>(object)) {
    field["spec"]["replicatedJobs"].capped(18).for_items([&](const Field& job) {
      check_job_spec(job.required("template", "a Job template")["spec"]);
      if (job["replicas"].int32() < 0 && job["replicas"]) job["replicas"].refuse(code::kInvalidValue, "0 or more");
    });
  }
}

// What an object inherits from the list or the watch event around it.
struct Envelope {
  std::string_view kind{};
  std::string_view api_version{};
  Change change = Change::kNone;
};

bool is_watch_event(Node node) { return !node["kind"] && node["type"] && node["object"]; }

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

  void run(Input& input) {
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
    list.refuse_repeated_keys(/*at_any_depth=*/false);
    const std::string_view kind = list.node()["kind"].text();
    if (kind.ends_with("List") && kind != "List") {
      envelope.kind = kind.substr(0, kind.size() - 4);
      envelope.api_version = list.node()["apiVersion"].text();
    }
    list.mostly({"items"})["items"].for_items([&](const Field& item) { read_node(item.node(), envelope); });
    if (const Node rest = list.node()["metadata"]["continue"]; !rest.text().empty()) {
      list.at(rest).warn(code::kIgnored,
                         "is set, so this is one page of a longer list; the other pages may be missing");
    }
  }

  void read_object(const Field& field, detail::Findings& findings, const Envelope& envelope) {
    const std::string name = field["kind"].name(envelope.kind);
    const std::string api_version = field["apiVersion"].name(envelope.api_version);
    const detail::Kind* const kind = detail::find_kind(name);
    const std::string_view group = detail::split_api_version(api_version).group;
    if (name.empty()) {
      read_kindless(field);
    } else if (kind != nullptr && api_version.empty()) {
      field["apiVersion"].fail(code::kMissingField, "is missing; expected " + newest_api_version(*kind));
    } else if (kind != nullptr && (group == kind->group || group.empty())) {
      deliver(*kind, api_version, field, findings, {}, envelope.change);
    } else {
      field.refuse_repeated_keys(/*at_any_depth=*/false);
      if (name == "ConfigMap" && read_config_map(field.node(), envelope.change)) return;
      detail::check_foreign(field, name, api_version);
      count_skipped(name);
      return;
    }
    if (kind != nullptr && !findings.ok()) note_refused(kind->name, field.node()["metadata"]);
  }

  // Folders of manifests hold other YAML too, such as Helm values or a kustomization.
  void read_kindless(const Field& field) {
    const Node node = field.node();
    if (node.size() == 0) return;
    if (node["steps"] && node["start"]) {
      field.fail(code::kWrongType, "this is a scenario, not a manifest; give it to allot replay");
    } else if (node["metadata"] || node["spec"] || node["apiVersion"].text().find('/') != std::string_view::npos) {
      field.mostly({"kind"})["kind"].fail(code::kMissingField,
                                          "is missing; expected a Kubernetes object, with apiVersion and kind");
    } else {
      field.warn(code::kUnknownKind, "this document has no kind, and is skipped");
      count_skipped("(no kind)");
    }
  }

  void note_refused(std::string_view kind, Node metadata) {
    const bool namespaced =
        kind == "LocalQueue" || kind == "Workload" || kind == "Job" || kind == "JobSet" || kind == "LimitRange";
    std::string_view ns = metadata["namespace"].text();
    if (ns.empty()) ns = options_.default_namespace;
    refused_.push_back({std::string(kind), std::string(namespaced ? ns : ""), std::string(metadata["name"].text())});
  }

  void count_skipped(std::string_view kind) { ++skipped_[printable(kind.substr(0, 63))]; }

  void deliver(const detail::Kind& kind, std::string_view api_version, const Field& field, detail::Findings& findings,
               detail::Origin origin, Change change) {
    field.refuse_repeated_keys();
    const detail::Version version = decode_version(kind, api_version, field);
    if (!findings.ok()) return;  // Its fields would be judged by the wrong rules, or be two objects' mixed.
    Manifest manifest{kind.decode(field, version), Source(file_, field.node(), origin.lines_before, origin.only_line),
                      change};
    kube::ObjectMeta* const metadata = metadata_of(manifest.object);
    if (metadata != nullptr && !metadata->ns.empty() && field.node()["metadata"]["namespace"].text().empty()) {
      metadata->ns = options_.default_namespace;
    }
    set_derived_defaults(manifest.object, field.node());
    check_required(manifest.object, field);
    findings.add_invalid(detail::validate(manifest.object, options_.improvements), manifest.source);
    if (findings.ok()) handler_(std::move(manifest));
  }

  bool read_config_map(Node map, Change change) {
    bool found = false;
    for (const Node entry : map["data"]) {
      const bool ours = entry.key() == "controller_manager_config.yaml";
      if (entry.text().find("config.kueue.x-k8s.io/") == std::string_view::npos) continue;
      const detail::Origin origin =
          entry.is_literal_block() ? detail::Origin{*file_, entry.line(), 0} : detail::Origin{*file_, 0, entry.line()};
      try {
        found = read_embedded(parse_document(entry.text(), *file_).root(), origin, change) || found;
      } catch (const ReadError& error) {
        if (!ours) continue;  // A script or a note that merely mentions the API group.
        Diagnostic diagnostic = error.diagnostic();
        diagnostic.line = origin.line(diagnostic.line);
        diagnostics_.add(std::move(diagnostic));
      }
    }
    return found;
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
};

}  // namespace

void ManifestReader::read(Input input, const ManifestHandler& handler) {
  report_failure(input.name(), diagnostics_,
                 [&] { ManifestPass(input.name(), options_, handler, diagnostics_, skipped_, refused_).run(input); });
}

void ManifestReader::read(const std::string& path, const ManifestHandler& handler) {
  detail::for_each_input(path, diagnostics_, [&](Input input) { read(std::move(input), handler); });
}

}  // namespace allot::cli
