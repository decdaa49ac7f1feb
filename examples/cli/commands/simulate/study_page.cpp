// The page of `--report`: no script, and nothing to fetch.
#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "commands/simulate/study.hpp"
#include "output/format.hpp"
#include "reader/text/text.hpp"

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
h2 { margin: 1.6rem 0 .4rem; font-size: 1.15rem; }
.table { overflow-x: auto; margin: 1.4rem 0; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap; }
th, td { padding: .25rem .7rem; text-align: right; border-bottom: 1px solid #8884; }
th { font-size: .75rem; }
.label { text-align: left; }
.charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(20rem, 1fr)); gap: 1rem; }
figure { margin: 0; }
figcaption { font-size: .85rem; }
text { font-size: 11px; fill: currentColor; opacity: .7; }
line { stroke: #8884; }
path { stroke: currentColor; stroke-width: 1.3; fill: currentColor; fill-opacity: .12; }
.nominal { stroke-dasharray: 5 4; }
.a { color: #2478c8; }
.b { color: #d9730d; }
</style>
)";

constexpr std::size_t kMostCharted = 50;
// The plot within a picture of 400 by 170.
constexpr double kPlotLeft = 48;
constexpr double kPlotWidth = 340;
constexpr double kPlotBottom = 148;
constexpr double kPlotHeight = 138;

std::string escaped(std::string_view text) {
  return absl::StrReplaceAll(printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

struct Curve {
  const char* style = "a";
  const Simulation* simulation = nullptr;
  const std::vector<double>* means = nullptr;
  double nominal = 0;
};

// A round number at or above `value`, whose half is round too.
double round_ceiling(double value) {
  if (value <= 0) return 1;
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double factor : {1.0, 2.0, 3.0, 4.0, 6.0, 8.0}) {
    if (factor * power >= value) return factor * power;
  }
  return 10 * power;
}

class Chart {
 public:
  Chart(std::vector<Curve> curves, double unit) : curves_(std::move(curves)), unit_(unit) {
    double peak = 0;
    double nominal = 0;
    for (const Curve& curve : curves_) {
      for (const double mean : *curve.means) peak = std::max(peak, mean);
      nominal = std::max(nominal, curve.nominal);
      span_ = std::max(span_, curve.simulation->end - curve.simulation->start);
    }
    // A quota far above all use would flatten the curves.
    top_ = round_ceiling((nominal <= 10 * peak ? std::max(peak, nominal) : peak) / unit) * unit;
  }

  void write(std::string_view title, std::ostream& out) const {
    out << absl::StreamFormat(R"(<figure><figcaption>%1$s</figcaption><svg viewBox="0 0 400 170" role="img" )"
                              R"(aria-label="%1$s over time">)",
                              escaped(title));
    write_axes(out);
    for (const Curve& curve : curves_) write_curve(curve, out);
    out << "</svg></figure>\n";
  }

 private:
  [[nodiscard]] double x(double seconds) const {
    return kPlotLeft + kPlotWidth * seconds / static_cast<double>(span_.count());
  }
  [[nodiscard]] double y(double value) const { return kPlotBottom - kPlotHeight * value / top_; }

  void write_axes(std::ostream& out) const {
    constexpr std::array kAnchors{"start", "middle", "end"};
    for (std::size_t half = 0; half < kAnchors.size(); ++half) {
      const double part = static_cast<double>(half) / 2;
      const double level = y(top_ * part);
      out << absl::StreamFormat(R"(<line x1="%g" x2="%g" y1="%.1f" y2="%.1f"/>)", kPlotLeft, kPlotLeft + kPlotWidth,
                                level, level);
      out << absl::StreamFormat(R"(<text x="%g" y="%.1f" text-anchor="end">%s</text>)", kPlotLeft - 5, level + 4,
                                format_rounded(top_ * part / unit_));
      out << absl::StreamFormat(R"(<text x="%g" y="%g" text-anchor="%s">%s</text>)", kPlotLeft + kPlotWidth * part,
                                kPlotBottom + 16, kAnchors[half],
                                format_duration(half == 0 ? Seconds{} : span_ / (half == 1 ? 2 : 1)));
    }
  }

  void write_curve(const Curve& curve, std::ostream& out) const {
    const auto step = static_cast<double>(curve.simulation->step.count());
    const auto end = static_cast<double>((curve.simulation->end - curve.simulation->start).count());
    out << absl::StreamFormat(R"(<path class="%s" d="M%g %g)", curve.style, kPlotLeft, kPlotBottom);
    double reached = 0;
    for (const double mean : *curve.means) {
      reached = std::min(reached + step, end);
      out << absl::StreamFormat("V%.1fH%.1f", y(mean), x(reached));
    }
    out << absl::StreamFormat(R"(V%g"/>)", kPlotBottom);
    if (curve.nominal <= 0 || curve.nominal > top_) return;
    out << absl::StreamFormat(R"(<path class="%s nominal" d="M%g %.1fh%g"/>)", curve.style, kPlotLeft, y(curve.nominal),
                              kPlotWidth);
  }

  std::vector<Curve> curves_;
  double unit_;
  double top_ = 1;
  Seconds span_{1};
};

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

void write_charts(const Study& study, std::ostream& out) {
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
  out << "<h2>Over time</h2>\n<p>Means from the first arrival on. A dashed line is the nominal quota.";
  if (study.runs.size() > 1) out << R"( <b class="a">A is blue</b>, and <b class="b">B is orange</b>.)";
  if (queues.size() > kMostCharted + 1) {
    queues.resize(kMostCharted + 1);
    out << " Only the " << kMostCharted << " queues with the most jobs are drawn.";
  }
  out << "</p>\n";
  for (const QueueAcrossRuns& queue : queues) {
    out << "<h2>" << escaped(queue.name) << "</h2>\n<div class=\"charts\">\n";
    for (const std::string& name : queue.resources()) {
      const DisplayUnit unit = display_unit(name);
      Chart(curves_of(study, queue, name), unit.size).write(name + (unit.suffix.empty() ? " used" : " used, GiB"), out);
    }
    Chart(curves_of(study, queue), 1).write("jobs waiting", out);
    out << "</div>\n";
  }
}

void write_figures(const Figures& part, std::ostream& out) {
  const auto write_row = [&](const std::vector<std::string>& cells, std::string_view tag) {
    out << "<tr>";
    for (std::size_t i = 0; i < cells.size(); ++i) {
      out << absl::StreamFormat("<%s%s>%s</%s>", tag, i < part.labels ? R"( class="label")" : "",
                                absl::StrReplaceAll(escaped(cells[i]), {{" -&gt; ", " &rarr; "}}), tag);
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
  out << kHead << "<title>allot simulate: " << escaped(study.file) << "</title>\n<h1>allot simulate</h1>\n";
  for (const std::string& line : headlines(study)) out << "<p>" << escaped(line) << "</p>\n";
  for (const Figures& part : figures(study)) write_figures(part, out);
  for (const std::string& line : remarks(study)) out << "<p>" << escaped(line) << "</p>\n";
  write_charts(study, out);
  out << "</html>\n";
}

}  // namespace allot::cli
