#include "commands/simulate/study.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ostream>
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "improvements.hpp"
#include "output/format.hpp"
#include "output/names.hpp"
#include "output/table.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

constexpr double kSecondsPerHour = 3600;
constexpr std::size_t kMostNamed = 5;

// One figure if the runs agree, and else both.
template <class Report>
std::string compared(const std::vector<const Report*>& reports, const auto& format) {
  const auto text = [&](const Report* report) { return report == nullptr ? std::string("-") : format(*report); };
  const std::string first = text(reports.front());
  const std::string second = text(reports.back());
  return first == second ? first : first + " -> " + second;
}

// The columns that only some studies have.
struct ExtraColumns {
  bool loops = false;
  bool real_waits = false;
};

std::vector<std::string> job_row(const Study& study, const QueueAcrossRuns& queue, ExtraColumns extra) {
  const auto count = [&](std::size_t QueueReport::* field) {
    return compared(queue.reports, [&](const QueueReport& report) { return std::to_string(report.*field); });
  };
  std::vector<std::string> row{queue.name, count(&QueueReport::jobs)};
  for (const auto& [simulated, real] : {std::pair{&QueueReport::median_wait, &Waits::median},
                                        {&QueueReport::p95_wait, &Waits::p95},
                                        {&QueueReport::max_wait, &Waits::max}}) {
    row.push_back(compared(queue.reports, [field = simulated](const QueueReport& report) {
      return report.jobs == report.never_started ? "-" : format_duration(report.*field);
    }));
    if (!extra.real_waits) continue;
    row.push_back(compared(queue.reports, [&, field = real](const QueueReport& report) {
      const auto& waits = real_waits(&report == queue.reports.front() ? study.runs.front() : study.runs.back(), report);
      return waits ? format_duration((*waits).*field) : "-";
    }));
  }
  row.push_back(count(&QueueReport::evictions));
  if (extra.loops) row.push_back(count(&QueueReport::loop_evictions));
  row.push_back(count(&QueueReport::timed_out));
  row.push_back(
      compared(queue.reports, [](const QueueReport& report) { return format_duration(report.lost_runtime); }));
  row.push_back(count(&QueueReport::never_started));
  return row;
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

std::string first_few(const auto& items, const auto& describe, std::size_t most = kMostNamed) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < std::min(items.size(), most); ++i) words.push_back(describe(items[i]));
  if (items.size() > most) words.push_back(absl::StrFormat("and %d more", items.size() - most));
  return absl::StrJoin(words, ", ");
}

std::optional<Waits> percentiles(std::vector<Seconds>& waits) {
  if (waits.empty()) return std::nullopt;
  std::ranges::sort(waits);
  const auto rank = [&waits](std::size_t percent) { return waits[(waits.size() * percent + 99) / 100 - 1]; };
  return Waits{rank(50), rank(95), rank(100)};
}

}  // namespace

void measure(Study& study) {
  for (const StudyRun& run : study.runs)
    study.period = std::max(study.period, run.simulation.end - run.simulation.start);
  for (StudyRun& run : study.runs) {
    measure_over(run.simulation, study.period);
    std::vector<std::vector<Seconds>> waits(run.simulation.queues.size() + 1);
    for (std::size_t index = 0; index < study.trace.rows.size(); ++index) {
      const std::optional<Seconds> wait = study.trace.rows[index].real_wait;
      if (!wait) continue;
      waits[run.simulation.jobs[index].queue].push_back(*wait);
      waits.back().push_back(*wait);
    }
    run.real_waits.reserve(waits.size());
    for (std::vector<Seconds>& of_queue : waits) run.real_waits.push_back(percentiles(of_queue));
  }
}

const std::optional<Waits>& real_waits(const StudyRun& run, const QueueReport& queue) {
  if (&queue == &run.simulation.total) return run.real_waits.back();
  return run.real_waits[static_cast<std::size_t>(&queue - run.simulation.queues.data())];
}

std::string run_prefix(const Study& study, const StudyRun& run) {
  if (study.runs.size() == 1) return "";
  return &run == &study.runs.front() ? "A: " : "B: ";
}

std::string run_title(const StudyRun& run) {
  std::vector<std::string> words = improvement_words(run.options.improvements);
  const std::vector<std::string> recommended = improvement_words(Improvements::recommended());
  const auto is_recommended = [&](const std::string& word) { return std::ranges::count(recommended, word) > 0; };
  if (std::ranges::count_if(words, is_recommended) == std::ssize(recommended)) {
    std::erase_if(words, is_recommended);
    words.emplace(words.begin(), "recommended");
  }
  return absl::StrFormat("%s%s%s", absl::StrJoin(run.options.paths, " "), words.empty() ? "" : " with ",
                         absl::StrJoin(words, ", "));
}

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
  if (const std::vector<std::string>& unused = study.trace.unused_columns; !unused.empty()) {
    constexpr std::size_t kMostColumns = 40;
    lines.push_back("Columns not used: " + first_few(unused, std::identity{}, kMostColumns));
  }
  for (const StudyRun& run : study.runs) {
    lines.push_back(absl::StrFormat("%s%s: %d finished in %s", run_prefix(study, run), run_title(run),
                                    run.simulation.total.finished,
                                    format_duration(run.simulation.end - run.simulation.start)));
  }
  if (study.runs.size() > 1) {
    lines.push_back("Figures that differ are given as A -> B. Both are measured over " + format_duration(study.period) +
                    ".");
  }
  return lines;
}

std::vector<Figures> figures(const Study& study) {
  const ExtraColumns extra{.loops = std::ranges::any_of(
                               study.runs, [](const StudyRun& run) { return run.simulation.total.loop_evictions > 0; }),
                           .real_waits = study.runs.front().real_waits.back().has_value()};
  Figures jobs{.titles = {"QUEUE", "JOBS", "MEDIAN WAIT", "(REAL)", "P95 WAIT", "(REAL)", "MAX WAIT", "(REAL)",
                          "EVICTIONS", "IN LOOPS", "TIMED OUT", "TIME LOST", "NEVER STARTED"}};
  if (!extra.real_waits) std::erase(jobs.titles, "(REAL)");
  if (!extra.loops) std::erase(jobs.titles, "IN LOOPS");
  Figures resources{.labels = 2, .titles = {"QUEUE", "RESOURCE", "NOMINAL", "UTILISATION", "HOURS USED", "HOURS LOST"}};
  for (const QueueAcrossRuns& queue : queues_across_runs(study)) {
    jobs.rows.push_back(job_row(study, queue, extra));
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
  for (const StudyRun& run : study.runs) {
    const Simulation& simulation = run.simulation;
    const std::string prefix = run_prefix(study, run);
    std::map<std::string, std::vector<std::size_t>> by_reason;
    for (const StrandedArrival& stranded : simulation.stranded) {
      by_reason[stranded.reason ? in_words(*stranded.reason) : "it is not admitted"].push_back(stranded.index);
    }
    for (const auto& [reason, jobs] : by_reason) {
      lines.push_back(absl::StrFormat("%sStill waiting at the end, as %s: %s", prefix, reason, first_few(jobs, job)));
    }
    if (!simulation.loop.empty()) lines.push_back(prefix + "Preemption loop: " + first_few(simulation.loop, job));
    for (const Caveat& caveat : run.caveats) lines.push_back(prefix + caveat.message);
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
