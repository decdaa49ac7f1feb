// The table of `--jobs`.
#include <optional>
#include <ostream>

#include <absl/strings/str_replace.h>

#include "commands/simulate/study.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

// A spreadsheet takes a cell that begins with one of these for a formula, unless an apostrophe comes first. One that
// expects another delimiter splits at that, so those are quoted too.
std::string csv_text(std::string_view given) {
  std::string text = printable(given);
  const std::size_t first = text.find_first_not_of(' ');
  if (first != std::string::npos && text.find_first_of("=+-@") == first) text.insert(0, "'");
  if (text.find_first_of(",;\" ") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

std::string csv_seconds(std::optional<Seconds> seconds) { return seconds ? std::to_string(seconds->count()) : ""; }
std::string csv_time(std::optional<Time> time) { return time ? csv_seconds(time->time_since_epoch()) : ""; }

}  // namespace

void write_jobs(const Study& study, std::ostream& out) {
  const bool compares = study.runs.size() > 1;
  out << "name,queue,submit,start,end,wait,evictions,loop_evictions,outcome,real_wait,line"
      << (compares ? ",run\n" : "\n");
  std::string line;
  for (const StudyRun& run : study.runs) {
    for (std::size_t index = 0; index < study.trace.rows.size(); ++index) {
      const TraceRow& row = study.trace.rows[index];
      const JobReport& job = run.simulation.jobs[index];
      line = csv_text(row.name);
      for (const std::string& cell :
           {csv_text(run.simulation.queues[job.queue].name), csv_time(row.submit), csv_time(job.start),
            csv_time(job.end), csv_seconds(job.start ? std::optional(job.wait) : std::nullopt),
            std::to_string(job.evictions), std::to_string(job.loop_evictions), std::string(to_string(job.outcome)),
            csv_seconds(row.real_wait), std::to_string(row.line)}) {
        line.append(1, ',').append(cell);
      }
      if (compares) line += &run == &study.runs.front() ? ",A" : ",B";
      out << line << '\n';
    }
  }
}

}  // namespace allot::cli
