// A difference, with what it takes to put it in Kubernetes' words. None of the strings here is printable yet.
#pragma once

#include <iosfwd>
#include <map>
#include <string>
#include <vector>

#include "allot/analysis/difference.hpp"

#include "waves/caveat.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

/// A value is empty where the field is not set.
struct FieldChange {
  std::string field{};
  std::string from{};
  std::string to{};
};

struct ObjectReport : ObjectChange {
  std::vector<FieldChange> fields{};  ///< Of an object that is added, those that differ from their defaults.
  bool lingers = false;               ///< It is removed, but stays for as long as it is in use.
};

struct DiffReport {
  const WaveRunner& runner;  ///< After the change.
  Difference<kube::Domain> difference{};
  std::vector<ObjectReport> objects{};
  std::vector<FieldChange> configuration{};  ///< Of Kueue itself.
  std::vector<Caveat> caveats{};
};

// settings.cpp
/// `removed` are those that were asked to go.
[[nodiscard]] std::vector<ObjectReport> report_objects(const std::vector<ObjectChange>& changes,
                                                       const std::vector<ObjectName>& removed,
                                                       const KubeScheduler& before, const KubeScheduler& after);
[[nodiscard]] std::vector<FieldChange> changed_fields(const kube::Configuration& from, const kube::Configuration& to);

// wording.cpp
/// Each starts with `+`, `-` or `~`.
[[nodiscard]] std::vector<std::string> configuration_lines(const DiffReport& report);
[[nodiscard]] std::string why_evicted(const Loss<kube::Domain>& loss);
[[nodiscard]] std::string why_stranded(const DiffReport& report, const Stranded<kube::Domain>& stranded);
[[nodiscard]] std::string describe_overuse(const Overuse& overuse);
/// The running work that evictions lose, by resource: cores, bytes or pieces times hours.
[[nodiscard]] std::map<std::string, double> lost_hours(const DiffReport& report);
[[nodiscard]] std::string closing_line(const DiffReport& report);

// diff_text.cpp, diff_json.cpp
void print_diff_text(const DiffReport& report, bool all, std::ostream& out);
void print_diff_markdown(const DiffReport& report, std::ostream& out);
void print_diff_json(const DiffReport& report, std::ostream& out);

}  // namespace allot::cli
