#include <memory>

#include "commands/simulate/simulate.hpp"

namespace allot::cli {

Command simulate_command() {
  const auto options = std::make_shared<SimulateOptions>();
  CommonOptions& common = options->common;
  return {
      .name = "simulate",
      .summary = "Waits, utilisation and lost work over a trace of jobs",
      .example = "allot simulate queues.yaml --trace jobs.csv",
      .flags =
          {
              paths_flag(common, "The configuration: files, folders or -"),
              required(
                  text_flag("--trace", "FILE", "Arrivals and run times, in CSV or SWF (required)", options->trace)),
              list_flag("--map", "FIELD=COLUMN", "Read a field or resource from this column", options->mappings,
                        Arity::kRepeated),
              list_flag("--compare", "PATH", "A second configuration; repeat it for several paths", options->compare,
                        Arity::kRepeated),
              list_flag("--compare-improve", "NAME,...", "Improvements that only the second one has",
                        options->compare_improve),
              text_flag("--report", "FILE.html", "Also write a page with usage and backlog over time", options->report),
              output_flag(common),
              max_cycles_flag(common, "an instant"),
              improve_flag(common),
          },
      .run = [options] { return run_simulate(*options); },
      .paths = &common.paths};
}

}  // namespace allot::cli
