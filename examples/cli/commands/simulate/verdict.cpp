// What a study comes to, in a few sentences.
#include <algorithm>
#include <tuple>

#include <absl/strings/str_format.h>

#include "commands/simulate/study.hpp"
#include "output/format.hpp"

namespace allot::cli {
namespace {

std::string verdict_of_one(const Simulation& simulation) {
  const QueueReport& all = simulation.total;
  if (simulation.rest == Rest::kUndecided) return "The simulation stopped early";
  if (all.never_started == all.jobs) return "No job starts";
  if (all.never_started > 0) return absl::StrFormat("%d of %d jobs never start", all.never_started, all.jobs);
  if (all.max_wait == Seconds{}) return "No job waits";
  if (all.p95_wait == Seconds{}) return "19 of 20 jobs start at once";
  return "19 of 20 jobs start within " + format_duration(all.p95_wait);
}

std::string verdict_of_two(const Simulation& first, const Simulation& second) {
  const QueueReport& a = first.total;
  const QueueReport& b = second.total;
  if (first.rest == Rest::kUndecided || second.rest == Rest::kUndecided) return "A simulation stopped early";
  if (a.never_started != b.never_started) {
    return absl::StrFormat("%d jobs start under B, and %d under A", b.jobs - b.never_started, a.jobs - a.never_started);
  }
  const bool shorter = b.median_wait < a.median_wait || b.p95_wait < a.p95_wait;
  const bool longer = b.median_wait > a.median_wait || b.p95_wait > a.p95_wait;
  if (shorter && longer)
    return b.p95_wait < a.p95_wait ? "B shortens the long waits, and lengthens the usual one"
                                   : "B shortens the usual wait, and lengthens the long ones";
  if (shorter || longer) return shorter ? "Jobs wait less under B" : "Jobs wait longer under B";
  return "Most jobs wait as long under B as under A";
}

std::string summary_of(const Simulation& simulation, const std::string& resource) {
  const QueueReport& all = simulation.total;
  std::string text = absl::StrFormat("%d of %s finish.", all.finished, count_of(all.jobs, "job"));
  if (all.never_started < all.jobs) {
    absl::StrAppendFormat(&text, " The median wait is %s, the 95th percentile %s and the longest %s.",
                          format_duration(all.median_wait), format_duration(all.p95_wait),
                          format_duration(all.max_wait));
  }
  if (const ResourceReport* main = find_resource(&all, resource); main != nullptr && main->utilisation) {
    absl::StrAppendFormat(&text, " %s: %.0f%% of the quota is used", resource_title(resource),
                          100 * *main->utilisation);
    if (main->lost > 0)
      absl::StrAppendFormat(&text, ", and %.1f%% of that is lost work", 100 * main->lost / main->used);
    text += '.';
  }
  if (all.loop_evictions > 0)
    absl::StrAppendFormat(&text, " Preemption loops cause %s.", count_of(all.loop_evictions, "eviction"));
  return text;
}

}  // namespace

std::string main_resource(const Study& study) {
  const std::vector<ResourceReport>& resources = study.runs.front().simulation.total.resources;
  const auto main = std::ranges::max_element(resources, {}, [](const ResourceReport& report) {
    return std::tuple(report.used > 0, report.resource.ends_with("gpu"), report.utilisation.value_or(0));
  });
  return main == resources.end() ? "" : main->resource;
}

std::string resource_title(std::string_view resource) {
  if (resource == "nvidia.com/gpu") return "GPUs";
  if (resource == "cpu") return "CPUs";
  return resource == "memory" ? "Memory" : std::string(resource);
}

std::vector<std::string> verdict(const Study& study) {
  const Simulation& first = study.runs.front().simulation;
  std::vector<std::string> lines{study.runs.size() == 1 ? verdict_of_one(first)
                                                        : verdict_of_two(first, study.runs.back().simulation)};
  lines.reserve(1 + study.runs.size());
  for (const StudyRun& run : study.runs) {
    const std::string which = study.runs.size() == 1 ? "" : run_prefix(study, run) + run_title(run) + ". ";
    lines.push_back(which + summary_of(run.simulation, main_resource(study)));
  }
  return lines;
}

}  // namespace allot::cli
