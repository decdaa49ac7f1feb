// A trace and its simulations, and the forms in which they are shown.
#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/analysis/simulation.hpp"

#include "command.hpp"
#include "reader/trace/trace.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

struct Waits {
  Seconds median{};
  Seconds p95{};
  Seconds max{};
};

struct StudyRun {
  CommonOptions options{};
  Simulation simulation{};  ///< Its arrivals are the trace's rows.
  /// What the jobs of each queue, and last all of them, waited on the cluster that the trace is from.
  std::vector<std::optional<Waits>> real_waits{};
  std::vector<Caveat> caveats{};
};

struct Study {
  std::string file{};
  Trace trace{};
  std::vector<StudyRun> runs{};  ///< One, or two to compare.
  Seconds period{};              ///< The longest that a run took. All are measured over it.
};

/// Sets what follows from the simulations: the period, the utilisation over it, and the real waits.
void measure(Study& study);

/// `queue` is one of the run's reports.
[[nodiscard]] const std::optional<Waits>& real_waits(const StudyRun& run, const QueueReport& queue);

/// `A: ` or `B: ` if there are two.
[[nodiscard]] std::string run_prefix(const Study& study, const StudyRun& run);
/// `queues.yaml with backfill`.
[[nodiscard]] std::string run_title(const StudyRun& run);

/// One queue in each run: null where a run has none of that name.
struct QueueAcrossRuns {
  std::string name{};
  std::vector<const QueueReport*> reports{};

  [[nodiscard]] std::vector<std::string> resources() const;
};

/// The queues by name, and then, if there are several, their total.
[[nodiscard]] std::vector<QueueAcrossRuns> queues_across_runs(const Study& study);
[[nodiscard]] const ResourceReport* find_resource(const QueueReport* queue, std::string_view name);

/// What people count a resource in: cores, GiB or pieces.
struct DisplayUnit {
  double size = 1;
  std::string_view suffix{};
};
[[nodiscard]] DisplayUnit display_unit(std::string_view resource);
[[nodiscard]] std::string format_rounded(double number);

/// GPUs if any were used, and else the resource that was scarcest.
[[nodiscard]] std::string main_resource(const Study& study);
[[nodiscard]] std::string resource_title(std::string_view resource);

struct Figures {
  std::size_t labels = 1;  ///< The columns before the numbers.
  std::vector<std::string> titles{};
  std::vector<std::vector<std::string>> rows{};
};

// What the text and the page both say. None of it is escaped.
[[nodiscard]] std::vector<std::string> headlines(const Study& study);
[[nodiscard]] std::vector<Figures> figures(const Study& study);
[[nodiscard]] std::vector<std::string> remarks(const Study& study);
/// A title, and a paragraph for each run.
[[nodiscard]] std::vector<std::string> verdict(const Study& study);

void write_text(const Study& study, std::ostream& out);
void write_json(const Study& study, std::ostream& out);
void write_page(const Study& study, std::ostream& out);
void write_jobs(const Study& study, std::ostream& out);

}  // namespace allot::cli
