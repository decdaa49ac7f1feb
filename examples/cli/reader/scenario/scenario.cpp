#include "reader/scenario/scenario.hpp"

#include <algorithm>
#include <array>

#include <absl/strings/str_format.h>

#include "reader/jobs/decode_jobs.hpp"
#include "reader/manifest/kinds.hpp"
#include "reader/manifest/validate.hpp"
#include "reader/text/paths.hpp"
#include "reader/text/source.hpp"

namespace allot::cli {
namespace {

using detail::Field;

std::optional<Op> decode_op(const Field& field) {
  using enum Op;
  return field.choice<Op>({{"apply", kApply},
                           {"cycle", kCycle},
                           {"tick", kTick},
                           {"release", kRelease},
                           {"finish", kFinish},
                           {"delete", kDelete},
                           {"setActive", kSetActive},
                           {"setPriority", kSetPriority},
                           {"resize", kResize},
                           {"reclaimPods", kReclaimPods},
                           {"setCheck", kSetCheck},
                           {"setCluster", kSetCluster},
                           {"setPodsReady", kSetPodsReady},
                           {"remove", kRemoveNode},
                           {"failNode", kFailNode}});
}

RecordedPodSet decode_recorded_pod_set(const Field& field) {
  const auto plain = [](const Field& each) {
    return detail::decode_topology_assignment(each, detail::Version::kV1Beta1);
  };
  return {.name = field["name"].text(),
          .count = field["count"].int32().value_or(0),
          .flavors = field["flavors"].labels(),
          .topology = field["topology"].optional(plain)};
}

RecordedEvent decode_event(const Field& field) {
  return {.type = field["type"].text(),
          .workload = field["workload"].text(),
          .reason = field["reason"].text(),
          .preemption = field["preemption"].text(),
          .by = field["by"].text(),
          .cause = field["cause"].text(),
          .cluster_queue = field["clusterQueue"].text(),
          .cluster_name = field["clusterName"].text(),
          .pod_sets = field["podSets"].list(decode_recorded_pod_set),
          .past_seconds = field["pastSeconds"].int64()};
}

std::int32_t decode_count(const Field& field) {
  const std::int32_t count = field.int32().value_or(-1);
  if (count < 0) field.refuse(code::kInvalidValue, "0 or more");
  return count;
}

void decode_change(const Field& field, Step& step, Operands& with) {
  const Field workload = field.required("workload", "namespace/name");
  step.workload = workload.name();
  if (step.workload.find('/') == std::string::npos) workload.refuse(code::kInvalidValue, "namespace/name");
  switch (step.op) {
    case Op::kSetActive:
      with.active = field.required("active", "true or false").boolean().value_or(false);
      break;
    case Op::kSetPodsReady:
      with.ready = field.required("ready", "true or false").boolean().value_or(false);
      break;
    case Op::kSetPriority:
      with.priority = field.required("priority", "a whole number").int32().value_or(0);
      break;
    case Op::kSetCluster:
      with.cluster_name = field.required("clusterName", "a worker cluster").name();
      break;
    case Op::kResize:
    case Op::kReclaimPods:
      field.required("counts", "a count for each pod set, by name")
          .for_members([&](std::string_view name, const Field& count) {
            with.counts.push_back({std::string(name), decode_count(count)});
          });
      break;
    case Op::kSetCheck:
      with.check = field.required("check", "the name of an AdmissionCheck").name();
      with.state = detail::decode_check_state(field.required("state", "Pending, Ready, Retry or Rejected"));
      if (const Field delay = field["requeueAfterSeconds"]) with.requeue_after = Seconds{decode_count(delay)};
      if (const Field labels = field["nodeSelector"]) with.updates.push_back({.machine_labels = labels.labels()});
      break;
    default:
      break;
  }
}

void decode_removal(const Field& field, Step& step, Operands& with) {
  step.op = field.required("kind", "Node or Pod")
                .choice<Op>({{"Node", Op::kRemoveNode}, {"Pod", Op::kRemovePod}})
                .value_or(Op::kRemoveNode);
  with.name = field.required("name", "the object's name").name();
  if (step.op == Op::kRemovePod) with.name.insert(0, field["namespace"].name("default") + '/');
}

void order_by_kind(std::vector<ScenarioObject>& objects) {
  std::array<std::vector<ScenarioObject>, std::variant_size_v<ScenarioObject>> by_kind;
  for (ScenarioObject& object : objects) by_kind[object.index()].push_back(std::move(object));
  objects.clear();
  for (auto& same_kind : by_kind) std::ranges::move(same_kind, std::back_inserter(objects));
}

class ScenarioDecoder {
 public:
  ScenarioDecoder(Node root, const std::string& file, Diagnostics& diagnostics)
      : findings_(root, {file}, diagnostics), root_(root, findings_), file_(file) {}

  std::optional<Scenario> decode() {
    if (!has_known_version()) return std::nullopt;
    root_.refuse_repeated_keys();
    root_.mostly({"version", "name", "start", "config", "steps", "omitsWaits"});
    Scenario scenario{.name = root_["name"].text(),
                      .file = file_,
                      .line = root_.node().line(),
                      .start = root_["start"].time().value_or(Time{}),
                      .config = detail::decode_scenario_configuration(root_["config"]),
                      .omits_waits = root_["omitsWaits"].boolean().value_or(false)};
    validate(scenario.config, root_["config"]);
    scenario.steps =
        root_.required("steps", "a list of steps, as this should be a scenario").list([&](const Field& step) {
          return decode_step(step, scenario.start);
        });
    if (!findings_.ok()) return std::nullopt;
    return scenario;
  }

 private:
  bool has_known_version() {
    const Field field = root_["version"];
    const std::int64_t version = field.int64().value_or(kScenarioVersion);
    if (version > kScenarioVersion) {
      field.fail(
          code::kUnsupportedVersion,
          absl::StrFormat("is %d, but this release reads scenarios up to version %d; use a later release of allot",
                          version, kScenarioVersion));
    } else if (version < 1) {
      field.refuse(code::kInvalidValue, "1");
    }
    return findings_.ok();
  }

  Step decode_step(const Field& field, Time start) {
    field.mostly({"op", "at", "events", "objects", "workload", "active", "ready", "priority", "counts", "check",
                  "state", "requeueAfterSeconds", "clusterName", "nodeSelector", "kind", "name", "namespace", "node"});
    Step step{.op = decode_op(field.required("op", "an operation such as apply or cycle")).value_or(Op::kTick),
              .line = field.node().line(),
              .at = start + decode_offset(field["at"]),
              .events = field["events"].list(decode_event)};
    Operands with;
    if (step.op == Op::kApply) {
      field.required("objects", "a list of objects").for_items([&](const Field& object) { add_object(object, with); });
      order_by_kind(with.objects);
    } else if (step.op == Op::kRemoveNode) {
      decode_removal(field, step, with);
    } else if (step.op == Op::kFailNode) {
      with.name = field.required("node", "the name of a Node").name();
    } else if (step.op != Op::kCycle && step.op != Op::kTick) {
      decode_change(field, step, with);
    }
    constexpr std::array kBare{Op::kCycle, Op::kTick, Op::kRelease, Op::kFinish, Op::kDelete};
    if (std::ranges::count(kBare, step.op) == 0) step.with = std::make_shared<const Operands>(std::move(with));
    return step;
  }

  Seconds decode_offset(const Field& field) {
    constexpr std::int64_t kLatest = 1'000'000'000'000;
    const std::int64_t at = field.int64().value_or(latest_);
    if (at < latest_ || at > kLatest) {
      field.refuse(code::kInvalidValue,
                   absl::StrFormat("%d to %d, as time starts at 0 and never goes back", latest_, kLatest));
    } else {
      latest_ = at;
    }
    return Seconds{latest_};
  }

  void add_object(const Field& field, Operands& with) {
    const Field name = field.required("kind", "the object's kind");
    const auto is_pod = name.choice<bool>({{"Namespace", false},
                                           {"Topology", false},
                                           {"ResourceFlavor", false},
                                           {"Node", false},
                                           {"Pod", true},
                                           {"AdmissionCheck", false},
                                           {"Cohort", false},
                                           {"ClusterQueue", false},
                                           {"LocalQueue", false},
                                           {"Workload", false}});
    if (!is_pod) return;
    (void)field["metadata"].required("name", "the object's name");
    if (*is_pod) return with.pods.push_back(detail::decode_pod(field, {}));
    const detail::Kind& kind = *detail::find_kind(name.node().text());
    Object object = kind.decode(field, decode_version(kind, field["apiVersion"].name(), field));
    validate(object, field);
    std::visit(
        [&]<class T>(T& typed) {
          if constexpr (std::is_same_v<T, kube::Workload>) with.workloads.push_back(std::move(typed));
          if constexpr (std::is_same_v<T, kube::Node>) with.nodes.push_back(std::move(typed));
          if constexpr (std::is_constructible_v<ScenarioObject, T>) with.objects.emplace_back(std::move(typed));
        },
        object);
  }

  void validate(const Object& object, const Field& field) {
    std::vector<Error> errors = detail::validate(object, {});
    // A scenario need not say what no decision reads.
    std::erase_if(errors, [](const Error& error) {
      return error.path.starts_with("status.conditions") && error.path.ends_with(".reason");
    });
    if (errors.empty()) return;
    const Source source(nullptr, field.node());
    const std::string prefix = findings_.full() ? "" : root_.node().path_to(field.node()) + '.';
    findings_.add_invalid(errors, source, prefix);
  }

  detail::Findings findings_;
  Field root_;
  const std::string& file_;
  std::int64_t latest_ = 0;
};

}  // namespace

void read_scenarios(Input input, const ScenarioHandler& handler, Diagnostics& diagnostics) {
  const auto read = [&](Node node) {
    if (auto scenario = ScenarioDecoder(node, input.name(), diagnostics).decode()) handler(std::move(*scenario));
    return true;
  };
  report_failure(input.name(), diagnostics, [&] {
    parse_documents(input, {.on_document =
                                [&](Node root) {
                                  if (root.is_list()) std::ranges::for_each(root, read);
                                  if (root && !root.is_list()) read(root);
                                },
                            .done = [&] { return diagnostics.full(); }});
  });
}

void read_scenarios(const std::string& path, const ScenarioHandler& handler, Diagnostics& diagnostics) {
  detail::for_each_input(path, diagnostics,
                         [&](Input input) { read_scenarios(std::move(input), handler, diagnostics); });
}

}  // namespace allot::cli
