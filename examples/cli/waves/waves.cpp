#include "waves/waves.hpp"

#include <algorithm>
#include <iostream>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "output/format.hpp"
#include "reader/jobs/gates.hpp"
#include "reader/text/text.hpp"
#include "waves/dump_evidence.hpp"
#include "waves/merge.hpp"
#include "waves/references.hpp"

namespace allot::cli {
namespace {

/// The warnings that bear on the answer, once for each code and file.
void add_reading_caveats(std::span<const Diagnostic> diagnostics, std::vector<Caveat>& caveats) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  for (const Diagnostic& fault : diagnostics) {
    const bool incomplete =
        fault.code == code::kCutShort || fault.code == code::kNotModelled || fault.code == code::kUnrendered;
    const bool missing = fault.code == code::kMissingReference || fault.code == code::kExcludedMultiplier;
    if (fault.severity != Severity::kWarning || !(incomplete || missing || fault.code == code::kUnapplied)) continue;
    if (!missing && !seen.emplace(fault.code, fault.file).second) continue;
    Diagnostic plain = fault;
    plain.severity = Severity::kError;  // Which has no word of its own in the text.
    caveats.push_back({.code = fault.code, .message = to_string(plain), .incomplete = incomplete, .warned = missing});
  }
}

bool any_object(const Waves& waves, const std::function<bool(const InputObject&)>& test) {
  return std::ranges::any_of(waves.all(), [&](const Wave& wave) { return std::ranges::any_of(wave.items, test); });
}

}  // namespace

std::string_view to_string(Kind kind) {
  static constexpr auto kNames =
      std::to_array<std::pair<Kind, std::string_view>>({{Kind::kNamespace, "Namespace"},
                                                        {Kind::kLimitRange, "LimitRange"},
                                                        {Kind::kRuntimeClass, "RuntimeClass"},
                                                        {Kind::kPriorityClass, "PriorityClass"},
                                                        {Kind::kWorkloadPriorityClass, "WorkloadPriorityClass"},
                                                        {Kind::kTopology, "Topology"},
                                                        {Kind::kResourceFlavor, "ResourceFlavor"},
                                                        {Kind::kNode, "Node"},
                                                        {Kind::kAdmissionCheck, "AdmissionCheck"},
                                                        {Kind::kCohort, "Cohort"},
                                                        {Kind::kClusterQueue, "ClusterQueue"},
                                                        {Kind::kLocalQueue, "LocalQueue"},
                                                        {Kind::kWorkload, "Workload"},
                                                        {Kind::kJob, "Job"}});
  const auto* const found = std::ranges::find(kNames, kind, &decltype(kNames)::value_type::first);
  return found == kNames.end() ? "" : found->second;
}

std::string some_of(std::span<const std::string> names) {
  constexpr std::size_t kMostNamed = 6;
  if (names.size() > kMostNamed) {
    return absl::StrFormat("%s and %d more", absl::StrJoin(names.first(kMostNamed - 1), ", "),
                           names.size() - kMostNamed + 1);
  }
  if (names.size() < 2) return absl::StrJoin(names, "");
  return absl::StrFormat("%s and %s", absl::StrJoin(names.first(names.size() - 1), ", "), names.back());
}

Waves::Waves(const CommonOptions& options, Diagnostics& diagnostics) {
  const std::size_t known_faults = diagnostics.all().size();
  DumpEvidence evidence;
  read(options, evidence, diagnostics);
  index();
  find_start(options.present_paths);
  complete_configuration(evidence);
  configuration_.improvements = options.improvements;
  namespaces_ = evidence.infer_namespaces(*this, caveats_);
  evidence.ask_for_missing_kinds(*this, caveats_);
  check_references(*this, options.strict, diagnostics);
  add_reading_caveats(std::span(diagnostics.all()).subspan(known_faults), caveats_);
}

void Waves::complete_configuration(const DumpEvidence& evidence) {
  if (!configured_at_) {
    configuration_ = evidence.infer_configuration(*this, caveats_);
  } else if (!configuration_embedded_ && !configured_at_->has("integrations")) {
    // The file that Kueue reads holds nothing else. Among other objects it is an excerpt, which says nothing of kinds.
    const std::string file = configured_at_->file();
    const auto is_neighbour = [&file](const InputObject& item) { return item.source.file() == file; };
    const auto is_other_job = [](const InputObject& item) {
      return item.kind == Kind::kJob && item.kind_name != "Job";
    };
    if (any_object(*this, is_other_job) && any_object(*this, is_neighbour)) {
      configuration_.job_kinds = kube::all_job_kinds();
      caveats_.push_back({.code = "partial-configuration",
                          .message = absl::StrFormat("The Configuration in %s stands among other objects and has no "
                                                     "integrations, so it is taken for an excerpt, and every kind of "
                                                     "job is queued. As its whole file, Kueue would queue only Jobs.",
                                                     file)});
    }
  }
  for (const std::string& gate : flipped_gates_) {
    flip_gate(gate, configuration_);
    if (proposed_configuration_) flip_gate(gate, *proposed_configuration_);
  }
}

const InputObject* Waves::find(Kind kind, std::string_view key) const {
  const auto found = versions_.find(Identity(kind, "", key));
  return found == versions_.end() || found->second.last->deleted ? nullptr : found->second.last;
}

void Waves::index() {
  for (std::size_t wave = 0; wave < waves_.size(); ++wave) {
    versions_.reserve(versions_.size() + waves_[wave].items.size());
    for (InputObject& item : waves_[wave].items) {
      item.origin = static_cast<kube::Origin>(by_origin_.size());
      by_origin_.push_back(&item);
      const Identity identity(item.kind, item.kind == Kind::kJob ? item.kind_name : "", item.key);
      InputObject*& last = versions_.try_emplace(identity, Versions{.first_wave = wave}).first->second.last;
      if (last != nullptr) last->last = false;
      if (last != nullptr && !last->deleted) item.earlier = last;
      last = &item;
      if (item.earlier != nullptr && !item.observed && !is_queued(item.kind)) {
        item.packed = kube::PackedObject(merge_applied(item, item.earlier->object()));
      }
      if (item.kind == Kind::kAdmissionCheck && !item.stored && !item.deleted) assume_active(item);
    }
  }
}

// Only its controller writes a check's status, so a manifest has none.
void Waves::assume_active(InputObject& item) {
  auto check = item.as<kube::AdmissionCheck>();
  if (!check.conditions.empty() || item.earlier != nullptr) return;
  check.conditions = {{.type = "Active", .status = kube::ConditionStatus::kTrue}};
  item.packed = kube::PackedObject(check);
  caveats_.push_back({.code = "check-assumed-active",
                      .message = absl::StrFormat("The new AdmissionCheck %s is taken as active. Until its controller "
                                                 "%s says so, the queues that name it admit nothing.",
                                                 quote(item.key), quote(check.spec.controller_name))});
}

bool report(const Diagnostics& diagnostics, const Waves& waves) {
  constexpr std::size_t kMostKinds = 20;
  std::size_t total = 0;
  std::vector<std::string> parts;
  for (const auto& [kind, count] : waves.skipped()) {
    total += count;
    if (parts.size() <= kMostKinds)
      parts.push_back(parts.size() == kMostKinds ? "..." : absl::StrFormat("%d %s", count, kind));
  }
  const bool ok = report(diagnostics);
  if (ok && total > 0)
    std::cerr << "skipped " << count_of(total, "unrelated object") << ": " << absl::StrJoin(parts, ", ") << '\n';
  return ok;
}

}  // namespace allot::cli
