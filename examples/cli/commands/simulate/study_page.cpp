// The page of `--report`: no script, and nothing to fetch.
#include <algorithm>
#include <ostream>
#include <span>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "commands/simulate/chart.hpp"
#include "commands/simulate/study.hpp"
#include "output/format.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem; }
p { margin: .2rem 0; overflow-wrap: anywhere; }
h1 { margin: 0 0 .6rem; font-size: 1.7rem; }
.main { display: grid; gap: .6rem; margin: 1.2rem 0 .4rem; }
.note { font-size: .85rem; opacity: .75; }
h2 { margin: 1.6rem 0 .4rem; font-size: 1.15rem; }
.table { overflow-x: auto; margin: 1.4rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #8884; }
th { font-size: .75rem; }
.label { text-align: left; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
figcaption { font-size: .85rem; font-weight: 600; }
text { font-size: 11px; fill: currentColor; opacity: .7; }
line { stroke: #8884; }
path { stroke: currentColor; stroke-width: 1.3; fill: currentColor; fill-opacity: .12; }
.nominal { stroke-dasharray: 5 4; }
.a { color: #2478c8; }
.b { color: #d9730d; }
</style>
)";

constexpr std::size_t kMostCharted = 50;

// With no resource, the backlog.
std::vector<Curve> curves_of(const Study& study, const QueueAcrossRuns& queue, std::string_view name = {}) {
  std::vector<Curve> curves;
  for (std::size_t i = 0; i < study.runs.size(); ++i) {
    const char* const style = i == 0 ? "a" : "b";
    const Simulation* const simulation = &study.runs[i].simulation;
    if (const ResourceReport* resource = find_resource(queue.reports[i], name)) {
      curves.push_back({style, simulation, &resource->usage, static_cast<double>(resource->nominal)});
    } else if (name.empty() && queue.reports[i] != nullptr) {
      curves.push_back({style, simulation, &queue.reports[i]->backlog});
    }
  }
  return curves;
}

TimeAxis axis_of(const Study& study) { return {study.runs.front().simulation.start, study.period, study.trace.dated}; }

void write_main_charts(const Study& study, std::ostream& out) {
  const QueueAcrossRuns all = queues_across_runs(study).back();
  const TimeAxis axis = axis_of(study);
  out << "<div class=\"main\">\n";
  if (const std::string name = main_resource(study); !name.empty()) {
    write_chart(curves_of(study, all, name), name, axis, ChartSize::kWide, out);
  }
  write_chart(curves_of(study, all), "", axis, ChartSize::kWide, out);
  out << "</div>\n<p class=\"note\">";
  if (axis.dated) {
    out << "From " << format_time(axis.start) << " to " << format_time(axis.start + axis.period) << ", in UTC.";
  } else {
    out << "Time counts from the first arrival.";
  }
  out << " A dashed line is the nominal quota.";
  if (study.runs.size() > 1) out << R"( <b class="a">A is blue</b>, and <b class="b">B is orange</b>.)";
  out << "</p>\n";
}

void write_queue_charts(const Study& study, std::ostream& out) {
  const auto jobs = [](const QueueAcrossRuns& queue) {
    std::size_t sum = 0;
    for (const QueueReport* report : queue.reports) sum += report == nullptr ? 0 : report->jobs;
    return sum;
  };
  std::vector<QueueAcrossRuns> queues = queues_across_runs(study);
  std::erase_if(queues, [&](const QueueAcrossRuns& queue) { return jobs(queue) == 0; });
  std::ranges::sort(queues, [&](const QueueAcrossRuns& a, const QueueAcrossRuns& b) {
    return jobs(a) == jobs(b) ? a.name < b.name : jobs(a) > jobs(b);
  });
  if (queues.size() > kMostCharted + 1) {
    queues.resize(kMostCharted + 1);
    out << "<p>Only the " << kMostCharted << " queues with the most jobs are drawn.</p>\n";
  }
  for (const QueueAcrossRuns& queue : queues) {
    out << "<h2>" << html_text(queue.name) << "</h2>\n<div class=\"charts\">\n";
    for (const std::string& name : queue.resources()) {
      write_chart(curves_of(study, queue, name), name, axis_of(study), ChartSize::kSmall, out);
    }
    write_chart(curves_of(study, queue), "", axis_of(study), ChartSize::kSmall, out);
    out << "</div>\n";
  }
}

// `1234567` becomes `1,234,567`, wherever a cell has so many figures before any point.
std::string with_thousands(std::string cell) {
  constexpr std::string_view kDigits = "0123456789";
  for (std::size_t end = cell.find_last_of(kDigits); end != std::string::npos;) {
    const std::size_t begin = cell.find_last_not_of(kDigits, end) + 1;
    if (begin == 0 || cell[begin - 1] != '.') {
      for (std::size_t at = end + 1; at > begin + 3; at -= 3) cell.insert(at - 3, ",");
    }
    end = begin == 0 ? std::string::npos : cell.find_last_of(kDigits, begin - 1);
  }
  return cell;
}

void write_figures(const Figures& part, std::ostream& out) {
  const auto write_row = [&](const std::vector<std::string>& cells, std::string_view tag) {
    out << "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const bool label = i < part.labels;
      const std::string text = html_text(label ? cells[i] : with_thousands(cells[i]));
      out << absl::StreamFormat("<%s%s>%s</%s>", tag, label ? R"( class="label")" : "",
                                absl::StrReplaceAll(text, {{" -&gt; ", " &rarr; "}}), tag);
    }
    out << "</tr>\n";
  };
  out << "<div class=\"table\"><table>\n";
  write_row(part.titles, "th");
  for (const auto& row : part.rows) write_row(row, "td");
  out << "</table></div>\n";
}

}  // namespace

void write_page(const Study& study, std::ostream& out) {
  const auto paragraphs = [&out](std::span<const std::string> lines) {
    for (const std::string& line : lines) out << "<p>" << html_text(line) << "</p>\n";
  };
  const std::vector<std::string> finding = verdict(study);
  out << kHead << "<title>allot simulate: " << html_text(study.file) << "</title>\n";
  out << "<h1>" << html_text(finding.front()) << "</h1>\n";
  paragraphs(std::span(finding).subspan(1));
  write_main_charts(study, out);
  out << "<h2>Figures</h2>\n";
  paragraphs(headlines(study));
  for (const Figures& part : figures(study)) write_figures(part, out);
  paragraphs(remarks(study));
  write_queue_charts(study, out);
  out << "</html>\n";
}

}  // namespace allot::cli
