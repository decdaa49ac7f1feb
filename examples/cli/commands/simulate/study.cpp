#include "commands/simulate/study.hpp"

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "improvements.hpp"
#include "output/format.hpp"
#include "output/table.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

constexpr double kSecondsPerHour = 3600;
constexpr std::size_t kMostNamed = 5;

std::string run_prefix(const Study& study, const Run& run) {
  if (study.runs.size() == 1) return "";
  return &run == &study.runs.front() ? "A: " : "B: ";
}

// One figure if the runs agree, and else both.
template <class Report>
std::string compared(const std::vector<const Report*>& reports, const auto& format) {
  const auto text = [&](const Report* report) { return report == nullptr ? std::string("-") : format(*report); };
  const std::string first = text(reports.front());
  const std::string second = text(reports.back());
  return first == second ? first : first + " -> " + second;
}

std::vector<std::string> job_row(const QueueAcrossRuns& queue) {
  const auto count = [&](std::size_t QueueReport::* field) {
    return compared(queue.reports, [&](const QueueReport& report) { return std::to_string(report.*field); });
  };
  const auto wait = [&](Seconds QueueReport::* field) {
    return compared(queue.reports, [&](const QueueReport& report) {
      return report.jobs == report.never_started ? "-" : format_duration(report.*field);
    });
  };
  return {queue.name,
          count(&QueueReport::jobs),
          wait(&QueueReport::median_wait),
          wait(&QueueReport::p95_wait),
          wait(&QueueReport::max_wait),
          count(&QueueReport::evictions),
          count(&QueueReport::timed_out),
          compared(queue.reports, [](const QueueReport& report) { return format_duration(report.lost_runtime); }),
          count(&QueueReport::never_started)};
}

std::vector<std::string> resource_row(const QueueAcrossRuns& queue, const std::string& name) {
  std::vector<const ResourceReport*> reports;
  reports.reserve(queue.reports.size());
  for (const QueueReport* report : queue.reports) reports.push_back(find_resource(report, name));
  const DisplayUnit unit = display_unit(name);
  const auto hours = [&](double ResourceReport::* field) {
    return compared(reports, [&](const ResourceReport& report) {
      return format_rounded(report.*field / unit.size / kSecondsPerHour).append(unit.suffix);
    });
  };
  const auto utilisation = [](const ResourceReport& report) {
    return report.utilisation ? absl::StrFormat("%.1f%%", 100 * *report.utilisation) : "-";
  };
  return {queue.name,
          name,
          compared(reports, [&](const ResourceReport& report) { return format_amount(name, report.nominal); }),
          compared(reports, utilisation),
          hours(&ResourceReport::used),
          hours(&ResourceReport::lost)};
}

std::string first_few(const auto& items, const auto& describe) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < std::min(items.size(), kMostNamed); ++i) words.push_back(describe(items[i]));
  if (items.size() > kMostNamed) words.push_back(absl::StrFormat("and %d more", items.size() - kMostNamed));
  return absl::StrJoin(words, ", ");
}

}  // namespace

std::vector<std::string> QueueAcrossRuns::resources() const {
  std::set<std::string> names;
  for (const QueueReport* report : reports) {
    if (report == nullptr) continue;
    for (const ResourceReport& resource : report->resources) names.insert(resource.resource);
  }
  return {names.begin(), names.end()};
}

std::vector<QueueAcrossRuns> queues_across_runs(const Study& study) {
  std::map<std::string, std::vector<const QueueReport*>> by_name;
  QueueAcrossRuns total{.name = "(all)"};
  for (std::size_t i = 0; i < study.runs.size(); ++i) {
    const Simulation& simulation = study.runs[i].simulation;
    for (const QueueReport& queue : simulation.queues) {
      by_name.try_emplace(queue.name, study.runs.size()).first->second[i] = &queue;
    }
    total.reports.push_back(&simulation.total);
  }
  std::vector<QueueAcrossRuns> result;
  result.reserve(by_name.size() + 1);
  for (auto& [name, reports] : by_name) result.push_back({name, std::move(reports)});
  if (result.size() > 1) result.push_back(std::move(total));
  return result;
}

const ResourceReport* find_resource(const QueueReport* queue, std::string_view name) {
  if (queue == nullptr) return nullptr;
  const auto found = std::ranges::find(queue->resources, name, &ResourceReport::resource);
  return found == queue->resources.end() ? nullptr : &*found;
}

DisplayUnit display_unit(std::string_view resource) {
  if (resource == "cpu") return {.size = 1000};
  const bool bytes =
      resource.ends_with("memory") || resource.ends_with("storage") || resource.starts_with("hugepages-");
  return bytes ? DisplayUnit{.size = 1 << 30, .suffix = "Gi"} : DisplayUnit{};
}

std::string format_rounded(double number) {
  return number < 100 ? absl::StrFormat("%.3g", number < 0.001 ? 0 : number) : absl::StrFormat("%.0f", number);
}

std::vector<std::string> headlines(const Study& study) {
  std::vector<std::string> lines{count_of(study.trace.rows.size(), "job") + " from " + study.file};
  for (const Run& run : study.runs) {
    const std::vector<std::string> words = improvement_words(run.options.improvements);
    lines.push_back(absl::StrFormat("%s%s%s%s: %d finished in %s", run_prefix(study, run),
                                    absl::StrJoin(run.options.paths, " "), words.empty() ? "" : " with ",
                                    absl::StrJoin(words, ", "), run.simulation.total.finished,
                                    format_duration(run.simulation.end - run.simulation.start)));
  }
  if (study.runs.size() > 1) lines.emplace_back("Figures that differ are given as A -> B.");
  return lines;
}

std::vector<Figures> figures(const Study& study) {
  Figures jobs{.titles = {"QUEUE", "JOBS", "MEDIAN WAIT", "P95 WAIT", "MAX WAIT", "EVICTIONS", "TIMED OUT", "TIME LOST",
                          "NEVER STARTED"}};
  Figures resources{.labels = 2, .titles = {"QUEUE", "RESOURCE", "NOMINAL", "UTILISATION", "HOURS USED", "HOURS LOST"}};
  for (const QueueAcrossRuns& queue : queues_across_runs(study)) {
    jobs.rows.push_back(job_row(queue));
    for (const std::string& name : queue.resources()) resources.rows.push_back(resource_row(queue, name));
  }
  return {std::move(jobs), std::move(resources)};
}

std::vector<std::string> remarks(const Study& study) {
  const auto job = [&](std::size_t index) {
    const TraceRow& row = study.trace.rows[index];
    return absl::StrFormat("%s (line %d)", quote(row.name), row.line);
  };
  std::vector<std::string> lines;
  for (const Run& run : study.runs) {
    const Simulation& simulation = run.simulation;
    const std::string prefix = run_prefix(study, run);
    std::map<std::string_view, std::vector<std::size_t>> by_reason;
    for (const StrandedArrival& stranded : simulation.stranded) {
      by_reason[stranded.reason ? to_string(*stranded.reason) : "not admitted"].push_back(stranded.index);
    }
    for (const auto& [reason, jobs] : by_reason) {
      lines.push_back(absl::StrFormat("%sStill waiting at the end, %s: %s", prefix, reason, first_few(jobs, job)));
    }
    if (!simulation.loop.empty()) lines.push_back(prefix + "Preemption loop: " + first_few(simulation.loop, job));
    if (simulation.rest == Rest::kUndecided) {
      lines.push_back(absl::StrFormat("%sUndecided: stopped after %s at one instant; raise --max-cycles", prefix,
                                      count_of(run.options.settle.max_cycles, "cycle")));
    }
  }
  return lines;
}

void write_text(const Study& study, std::ostream& out) {
  for (const std::string& line : headlines(study)) out << printable(line) << '\n';
  for (const Figures& part : figures(study)) {
    std::vector<TextTable::Column> columns;
    columns.reserve(part.titles.size());
    for (const std::string& title : part.titles) {
      columns.push_back({title, columns.size() < part.labels ? Align::kLeft : Align::kRight});
    }
    TextTable table(std::move(columns));
    for (const auto& row : part.rows) {
      for (const std::string& cell : row) table.cell(cell);
    }
    if (!table.empty()) table.print(out << '\n');
  }
  const std::vector<std::string> lines = remarks(study);
  if (!lines.empty()) out << '\n';
  for (const std::string& line : lines) out << paint(line, Colour::kYellow) << '\n';
}

}  // namespace allot::cli
