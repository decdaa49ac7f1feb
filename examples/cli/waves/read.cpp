// From paths to objects: their names, their times, and which of two repeats counts.
#include <algorithm>
#include <tuple>

#include <absl/strings/str_format.h>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/names.hpp"

#include "output/progress.hpp"
#include "reader/manifest/manifest.hpp"
#include "reader/text/text.hpp"
#include "waves/dump_evidence.hpp"
#include "waves/waves.hpp"

namespace allot::cli {
namespace {

using Names = std::set<std::string, std::less<>>;

struct Incoming {
  InputObject item;
  bool dated = false;
  bool generated = false;  // Its key is a prefix still.
  bool watched = false;
};

class Clock {
 public:
  void see(const Object& object) {
    see_time(metadata_of(object)->creation_timestamp);
    std::visit([this](const auto& typed) { see_status(typed); }, object);
  }
  [[nodiscard]] std::optional<Time> latest() const { return latest_; }

 private:
  void see_time(const std::optional<Time>& time) { latest_ = std::max(latest_, time); }
  void see_each(const auto& list) {
    for (const auto& entry : list) see_time(entry.last_transition_time);
  }
  void see_status(const auto& object) {
    if constexpr (requires { object.conditions; }) see_each(object.conditions);
    if constexpr (requires { object.status.conditions; }) see_each(object.status.conditions);
    if constexpr (requires { object.status.admission_checks; }) see_each(object.status.admission_checks);
  }

  std::optional<Time> latest_;
};

std::string_view intern(Names& names, std::string_view name) {
  const auto found = names.find(name);
  return found != names.end() ? *found : *names.emplace(name).first;
}

bool names_runtime_class(const std::vector<kube::PodSet>& pod_sets) {
  return std::ranges::any_of(pod_sets,
                             [](const auto& pods) { return !pods.pod_template.spec.runtime_class_name.empty(); });
}

void summarise(kube::Workload& workload, InputObject& item, Names& queues) {
  item.observed |= workload.status != kube::WorkloadStatus();
  if (item.deleted || is_finished(workload)) return;
  std::vector<kube::Condition>& conditions = workload.status.conditions;
  const kube::Condition* const reserved = kube::find_condition(conditions, "QuotaReserved");
  item.fact = has_reservation(workload);
  item.parked = !item.fact && reserved != nullptr && !workload.status.requeue_state;
  item.local_queue = intern(queues, workload.spec.queue_name);
  item.names_runtime_class = names_runtime_class(workload.spec.pod_sets);
  if (!item.fact) return;
  item.cluster_queue = intern(queues, workload.status.admission->cluster_queue);
  // Where Kueue waits for pods, each job reports on its own. Without a report, nothing says that they are late.
  if (kube::find_condition(conditions, "PodsReady") == nullptr && (is_admitted(workload) || reserved == nullptr)) {
    conditions.push_back({.type = "PodsReady", .status = kube::ConditionStatus::kTrue, .reason = "Started"});
  }
}

void summarise(const kube::AnyJob& job, InputObject& item, Names& queues) {
  if (job.progress.finished) return;
  item.local_queue = intern(queues, kube::value_of(job.metadata.labels, kube::kQueueNameLabel));
  item.names_runtime_class = names_runtime_class(job.pod_sets);
}

Incoming to_incoming(kube::Object&& object, Source source, Change change, Names& queues) {
  kube::ObjectMeta& metadata = *kube::metadata_of(object);
  const std::string& name = metadata.name.empty() ? metadata.generate_name : metadata.name;
  const bool watched = change != Change::kNone;
  InputObject item{.kind = static_cast<Kind>(object.index()),
                   .deleted = change == Change::kDeleted,
                   .stored = is_stored(metadata),
                   .observed = is_stored(metadata) || watched || metadata.deletion_timestamp,
                   .owned = controller_of(metadata) != nullptr,
                   .key = metadata.ns.empty() ? name : metadata.ns + '/' + name,
                   .source = std::move(source),
                   .created = metadata.creation_timestamp.value_or(Time{})};
  if (auto note = metadata.annotations.extract("kubectl.kubernetes.io/last-applied-configuration")) {
    item.last_applied = std::move(note.mapped());
  }
  if (auto* const workload = std::get_if<kube::Workload>(&object)) summarise(*workload, item, queues);
  if (const auto* const job = std::get_if<kube::AnyJob>(&object)) summarise(*job, item, queues);
  if (const auto* const node = std::get_if<kube::Node>(&object))
    item.observed |= !node->allocatable.empty() || !node->conditions.empty();
  item.packed = kube::PackedObject(object);
  return {std::move(item), metadata.creation_timestamp.has_value(), metadata.name.empty(), watched};
}

// Workloads and jobs are numbered together, as a job's workload takes its name.
void number_generated_names(std::vector<std::vector<Incoming>>& waves) {
  const auto family = [](const InputObject& item) { return is_queued(item.kind) ? Kind::kWorkload : item.kind; };
  const auto has_generated = [](const auto& wave) { return std::ranges::any_of(wave, &Incoming::generated); };
  if (std::ranges::none_of(waves, has_generated)) return;
  absl::flat_hash_set<std::pair<Kind, std::string>> taken;
  for (const auto& wave : waves) {
    for (const Incoming& arrival : wave) {
      if (!arrival.generated) taken.emplace(family(arrival.item), arrival.item.key);
    }
  }
  absl::flat_hash_map<std::pair<Kind, std::string>, std::size_t> counters;
  for (auto& wave : waves) {
    for (Incoming& arrival : wave) {
      if (!arrival.generated) continue;
      InputObject& item = arrival.item;
      const std::string prefix = item.key;
      std::size_t& counter = counters[{family(item), prefix}];
      do {
        item.key = prefix + std::to_string(++counter);
      } while (!taken.emplace(family(item), item.key).second);
      kube::Object object = item.object();
      kube::metadata_of(object)->name = item.name();
      item.packed = kube::PackedObject(object);
    }
  }
}

std::string place_of(const Source& source) { return absl::StrFormat("%s:%d", source.file(), source.line()); }

// As with `kubectl apply`, the last of two counts, and the first gives it its place in the queue.
std::vector<InputObject> without_repeats(std::vector<Incoming> arrivals, Diagnostics& diagnostics) {
  std::vector<Incoming*> order(arrivals.size());
  std::ranges::transform(arrivals, order.begin(), [](Incoming& arrival) { return &arrival; });
  // Of jobs with one name, the first keeps it for its workload: a JobSet before a Job.
  std::ranges::sort(order, [](const Incoming* a, const Incoming* b) {
    return std::tie(a->item.kind, a->item.key, b->item.kind_name, a) <
           std::tie(b->item.kind, b->item.key, a->item.kind_name, b);
  });
  std::vector<InputObject> items;
  items.reserve(arrivals.size());
  for (Incoming* arrival : order) {
    InputObject& item = arrival->item;
    if (!items.empty() && items.back().kind_name == item.kind_name && items.back().key == item.key) {
      const InputObject& earlier = items.back();
      if (!arrival->watched && earlier.object() != item.object()) {
        diagnostics.add(
            item.source.diagnose(Severity::kWarning, code::kRepeated, "metadata.name",
                                 absl::StrFormat("%s %s is also at %s, and differs there; this later one counts",
                                                 item.kind_name, quote(item.key), place_of(earlier.source))));
      }
      if (!arrival->dated && !earlier.deleted) item.created = earlier.created;
      items.pop_back();
    }
    items.push_back(std::move(item));
  }
  return items;
}

// An export that has failed leaves an empty file, and a gate must not pass on it.
void refuse_empty_inputs(Diagnostics& diagnostics) {
  for (Diagnostic fault : std::vector(diagnostics.all())) {
    if (fault.code != code::kIgnored || !fault.message.starts_with("is empty")) continue;
    fault.severity = Severity::kError;
    fault.message = "an empty input cannot pass --fail-on; check the command that wrote it";
    diagnostics.add(std::move(fault));
  }
}

}  // namespace

void Waves::read(const CommonOptions& options, DumpEvidence& evidence, Diagnostics& diagnostics) {
  std::vector<std::vector<Incoming>> arrivals;
  const auto take_gate = [&](std::string_view gate) {
    const bool in_force = arrivals.size() <= options.present_paths;
    if (in_force) flipped_gates_.emplace_back(gate);
    return in_force;
  };
  ManifestReader reader(diagnostics, {.default_namespace = options.ns,
                                      .improvements = options.improvements,
                                      .strict = options.strict,
                                      .take_gate = take_gate});
  Clock clock;
  const auto configure = [&](kube::Configuration& configuration, Manifest& manifest) {
    if (arrivals.size() > options.present_paths) {
      proposed_configuration_ = std::move(configuration);
      return;
    }
    if (configured_at_ && configuration != configuration_ && manifest.change == Change::kNone) {
      diagnostics.add(manifest.source.diagnose(
          Severity::kWarning, code::kRepeated, "",
          "a different Configuration is at " + place_of(*configured_at_) + "; this later one counts, for all waves"));
    }
    configuration_ = std::move(configuration);
    configured_at_ = std::move(manifest.source);
    configuration_embedded_ = manifest.embedded;
    if (manifest.change == Change::kDeleted) configured_at_.reset();
  };
  const auto take = [&](Manifest&& manifest) {
    if (auto* const given = std::get_if<kube::Configuration>(&manifest.object)) return configure(*given, manifest);
    clock.see(manifest.object);
    const std::string_view kind = intern(kinds_, kind_of(manifest.object));
    evidence.see(manifest.object, manifest.source);
    arrivals.back().push_back(
        to_incoming(std::move(manifest.object), std::move(manifest.source), manifest.change, queue_names_));
    arrivals.back().back().item.kind_name = kind;
  };
  for (const std::string& path : options.paths) {
    arrivals.emplace_back();
    note_stage(absl::StrFormat("reading %s", path == "-" ? "standard input" : path));
    reader.read(path, take);
  }
  if (options.gate) refuse_empty_inputs(diagnostics);
  skipped_ = reader.skipped();
  for (const auto& [kind, ns, name] : reader.refused())
    refused_[kind].insert(ns.empty() ? name : absl::StrFormat("%s/%s", ns, name));
  dated_ = options.now || clock.latest();
  now_ = options.now.value_or(clock.latest().value_or(Time{}));

  number_generated_names(arrivals);
  Time last_arrival = std::max(now_, clock.latest().value_or(now_));
  for (std::vector<Incoming>& wave : arrivals) {
    for (Incoming& arrival : wave) {
      if (!arrival.dated && is_queued(arrival.item.kind)) arrival.item.created = last_arrival += Seconds{1};
    }
    waves_.push_back({options.paths[waves_.size()], without_repeats(std::move(wave), diagnostics)});
  }
}

}  // namespace allot::cli
