// A trace and its simulations, and the forms in which they are shown.
#pragma once

#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "allot/analysis/simulation.hpp"

#include "command.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli {

struct Run {
  CommonOptions options{};
  Simulation simulation{};  ///< Its arrivals are the trace's rows, and its times count from the first of them.
};

struct Study {
  std::string file{};
  Trace trace{};
  std::vector<Run> runs{};  ///< One, or two to compare.
};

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

struct Figures {
  std::size_t labels = 1;  ///< The columns before the numbers.
  std::vector<std::string> titles{};
  std::vector<std::vector<std::string>> rows{};
};

// What the text and the page both say. None of it is escaped.
[[nodiscard]] std::vector<std::string> headlines(const Study& study);
[[nodiscard]] std::vector<Figures> figures(const Study& study);
[[nodiscard]] std::vector<std::string> remarks(const Study& study);

void write_text(const Study& study, std::ostream& out);
void write_json(const Study& study, std::ostream& out);
void write_page(const Study& study, std::ostream& out);

}  // namespace allot::cli
