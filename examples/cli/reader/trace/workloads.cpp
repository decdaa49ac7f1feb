#include "reader/trace/workloads.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>

#include "reader/text/text.hpp"
#include "reader/trace/records.hpp"

namespace allot::cli::detail {
namespace {

std::optional<Time> time_since(const kube::Workload& workload, std::string_view type) {
  const kube::Condition* const condition = kube::true_condition(workload.status.conditions, type);
  return condition == nullptr ? std::nullopt : condition->last_transition_time;
}

// Each job has an image, an environment and labels of its own, and none of them bears on scheduling.
void keep_what_schedules(kube::PodTemplate& pod) {
  pod.labels.clear();
  for (std::vector<kube::Container>* list : {&pod.spec.containers, &pod.spec.init_containers}) {
    for (kube::Container& container : *list) {
      container = {.resources = std::move(container.resources),
                   .ports = std::move(container.ports),
                   .sidecar = container.sidecar};
    }
  }
}

class History {
 public:
  void add(kube::Workload& workload, std::uint32_t line) {
    const std::optional<Time> created = workload.metadata.creation_timestamp;
    const std::optional<Time> admitted = time_since(workload, "Admitted");
    const std::optional<Time> finished = time_since(workload, "Finished");
    // Overlapping dumps and watch streams show a Workload more than once.
    std::string identity = absl::StrFormat("%s %s %d", key_of(workload.metadata), workload.metadata.uid,
                                           created.value_or(Time{}).time_since_epoch().count());
    bool& taken = taken_[std::move(identity)];
    if (taken || !created || !admitted || !finished) return;
    taken = true;
    const Seconds ran_before{workload.status.accumulated_past_execution_time_seconds.value_or(0)};
    trace_.rows.push_back({.name = key_of(workload.metadata),
                           .submit = *created,
                           .runtime = std::max(*finished - *admitted, Seconds{}),
                           .time_limit = Seconds{workload.spec.maximum_execution_time_seconds.value_or(0)},
                           .real_wait = std::max(*admitted - *created - ran_before, Seconds{}),
                           .priority = workload.spec.priority.value_or(0),
                           .shape = shape_of(workload),
                           .line = line});
  }

  [[nodiscard]] std::size_t size() const { return trace_.rows.size(); }

  Trace finish() && {
    trace_.dated = true;
    trace_.never_ran = taken_.size() - trace_.rows.size();
    return std::move(trace_);
  }

 private:
  std::uint32_t shape_of(kube::Workload& workload) {
    TraceShape shape{.queue = workload.metadata.ns + "/" + workload.spec.queue_name,
                     .pod_sets = std::move(workload.spec.pod_sets),
                     .cluster_queue = workload.status.admission ? workload.status.admission->cluster_queue : ""};
    std::string digest = shape.queue;
    for (kube::PodSet& pod_set : shape.pod_sets) {
      keep_what_schedules(pod_set.pod_template);
      absl::StrAppendFormat(&digest, " %d", pod_set.count);
      for (const kube::Container& container : pod_set.pod_template.spec.containers) {
        for (const kube::ResourceList* list : {&container.resources.requests, &container.resources.limits}) {
          for (const auto& [name, quantity] : *list) absl::StrAppendFormat(&digest, " %d", quantity.to_amount(name));
        }
      }
    }
    // Sharing only saves memory, so it is enough to compare with the last shape of this size.
    const auto [last, is_new] = last_shape_.try_emplace(std::move(digest), 0);
    if (is_new || trace_.shapes[last->second] != shape) {
      last->second = static_cast<std::uint32_t>(trace_.shapes.size());
      trace_.shapes.push_back(std::move(shape));
    }
    return last->second;
  }

  Trace trace_;
  absl::flat_hash_map<std::string, bool> taken_;
  absl::flat_hash_map<std::string, std::uint32_t> last_shape_;
};

}  // namespace

bool holds_objects(Input& input) {
  constexpr std::size_t kLookedAt = 1 << 16;
  while (input.buffered().size() < kLookedAt && input.fill()) {
  }
  for (std::string_view rest = input.buffered(); !rest.empty();) {
    const std::string_view from_here = rest;
    std::string_view line = trim(take_line(rest));
    if (line.empty() || line.starts_with('#') || line.starts_with("---") || line.starts_with("```")) continue;
    if (line.starts_with('{') || line.starts_with('[')) {
      const std::size_t first = from_here.find_first_not_of("[{ \t\r\n");
      return first == std::string_view::npos ||
             std::string_view("\"]}").find(from_here[first]) != std::string_view::npos ||
             from_here.substr(first).starts_with("apiVersion");
    }
    if (line.starts_with("- ")) line = trim(line.substr(2));
    static constexpr auto kFirstKeys =
        std::to_array<std::string_view>({"apiVersion:", "kind:", "items:", "metadata:", "spec:"});
    return std::ranges::any_of(kFirstKeys, [line](std::string_view key) { return line.starts_with(key); });
  }
  return false;
}

Trace read_workloads(const std::string& file, const TraceOptions& options, Diagnostics& diagnostics,
                     const std::function<void(ManifestReader&, const ManifestHandler&)>& read) {
  const auto report = [&](Severity severity, const char* code, std::string message) {
    diagnostics.add({.severity = severity, .code = code, .file = file, .message = std::move(message)});
  };
  if (!options.mappings.empty()) {
    report(Severity::kError, code::kInvalidValue, "holds Workloads, which have no columns to map; leave out --map");
    return {};
  }
  const std::size_t earlier_errors = diagnostics.errors();
  History history;
  ManifestReader reader(diagnostics);
  read(reader, [&](Manifest&& manifest) {
    auto* const workload = std::get_if<kube::Workload>(&manifest.object);
    if (workload == nullptr) return;
    if (history.size() == kMaxTraceRows) {
      throw ReadError({.code = code::kLimit, .file = file, .message = "has more than the limit of 10,000,000 jobs"});
    }
    history.add(*workload, manifest.source.line());
  });
  if (diagnostics.errors() > earlier_errors) return {};
  Trace trace = std::move(history).finish();
  if (trace.rows.empty()) {
    report(Severity::kError, code::kMissingField,
           "has no finished Workload; expected one with a creationTimestamp, and the conditions Admitted and Finished");
  } else if (trace.never_ran > 0) {
    report(Severity::kWarning, code::kIgnored,
           absl::StrFormat("left out %d of %d Workloads, as they have not run to an end", trace.never_ran,
                           trace.never_ran + trace.rows.size()));
  }
  return trace;
}

}  // namespace allot::cli::detail
