// An explanation, with what it takes to put it in Kubernetes' words. None of the strings here is printable yet.
#pragma once

#include <iosfwd>
#include <string>
#include <vector>

#include "allot/analysis/explain_recorder.hpp"
#include "allot/analysis/explanation.hpp"

#include "commands/explain/report/placement.hpp"
#include "compiled/cluster.hpp"
#include "output/json_writer.hpp"

namespace allot::cli::explaining {

using Kube = kube::Domain;

/// A remedy that only Kubernetes has words for.
struct KubeRemedy {
  std::string kind{};
  std::string text{};
  Forecast<Kube> forecast{};
};

struct ExplainReport {
  const kube::Cluster& cluster;
  Explanation<Kube> facts;
  CohortTree<Kube> known;
  std::vector<KubeRemedy> kube_remedies{};
  PlacementFacts placement{};

  [[nodiscard]] const std::string& key() const { return facts.workload.key; }
  [[nodiscard]] const Options& options() const { return cluster.scheduler().state().options(); }
  /// A blank one if it does not exist.
  [[nodiscard]] const ClusterQueue<Kube>& queue() const;
  [[nodiscard]] const kube::ResourceFlavorSpec& flavor(const std::string& name) const;
};

struct Section {
  std::string title{};
  std::vector<std::string> lines{};
};

// report.cpp
/// `recorder` follows a workload that the cluster's scheduler has.
[[nodiscard]] ExplainReport make_report(const kube::Cluster& cluster, const Recorder<Kube>& recorder,
                                        const SettleOptions& settle);

// summary.cpp
[[nodiscard]] std::string summary(const ExplainReport& report);

// flavors.cpp
/// Why the pod set may not use the flavor at all.
[[nodiscard]] std::string exclusion(const ExplainReport& report, const FlavorRecord& flavor);
/// Why the candidates met their fate.
[[nodiscard]] std::string reason(const ExplainReport& report, const CandidateGroup<Kube>& group);
[[nodiscard]] std::vector<std::string> flavor_lines(const ExplainReport& report, const TurnRecord<Kube>& turn);
[[nodiscard]] std::vector<std::string> preemption_lines(const ExplainReport& report, const TurnRecord<Kube>& turn);

// usage.cpp
/// Both give nothing unless admission fair sharing orders the workload's queue.
[[nodiscard]] std::vector<std::string> usage_lines(const ExplainReport& report);
void write_usage(JsonWriter& json, const ExplainReport& report);

// sections.cpp
/// All between the summary and the remedies. None is empty.
[[nodiscard]] std::vector<Section> sections(const ExplainReport& report);

// remedies.cpp
[[nodiscard]] std::string describe(const ExplainReport& report, const Remedy<Kube>& remedy);
[[nodiscard]] std::string describe(const ExplainReport& report, const KubeRemedy& remedy);
[[nodiscard]] std::string describe(const ExplainReport& report, const SwitchEffect<Kube>& effect);
/// A way out that has not been tried, for a workload with no remedy. Empty if it needs none.
[[nodiscard]] std::string general_advice(const ExplainReport& report);
[[nodiscard]] std::vector<KubeRemedy> find_kube_remedies(const ExplainReport& report, const SettleOptions& options);

// text.cpp, json.cpp
void write_text(std::ostream& out, const ExplainReport& report);
/// After an empty line, and wrapped like the rest.
void write_paragraph(std::ostream& out, const std::string& text);
/// The members of an object, to which the caller may add.
void write_fields(JsonWriter& json, const ExplainReport& report);

}  // namespace allot::cli::explaining
