#include <memory>

#include "commands/simulate/simulate.hpp"
#include "durations.hpp"
#include "reader/text/text.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli {
namespace {

Flag rename_queue_flag(QueueRenames& renames) {
  const auto take = [&renames](const Flag::Values& values) -> Result<> {
    for (const std::string& value : values) {
      const std::size_t equals = value.rfind('=');
      if (equals == std::string::npos || equals + 1 == value.size())
        return bad_value(value, "OLD=NEW, such as gpu=research");
      renames[lower_case(trim(value.substr(0, equals)))] = trim(value.substr(equals + 1));
    }
    return {};
  };
  return {"--rename-queue", "OLD=NEW,...", "Send a queue's jobs to another; OLD may be * for the unknown", Arity::kList,
          take};
}

Flag tolerate_flag(std::vector<kube::Toleration>& tolerations) {
  const auto take = [&tolerations](const Flag::Values& values) -> Result<> {
    for (const std::string& value : values) {
      const std::optional<kube::Toleration> toleration = parse_toleration(trim(value));
      if (!toleration) return bad_value(value, "KEY[=VALUE][:EFFECT], such as spot=true:NoSchedule");
      tolerations.push_back(*toleration);
    }
    return {};
  };
  return {"--tolerate", "TAINT,...", "Taints that all jobs tolerate", Arity::kList, take};
}

}  // namespace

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
              required(text_flag("--trace", "FILE", "Jobs: CSV, sacct, SWF or finished Workloads (required)",
                                 options->trace)),
              list_flag("--map", "FIELD=COLUMN", "Read a field or resource from this column", options->mappings,
                        Arity::kRepeated),
              rename_queue_flag(options->settings.renames),
              tolerate_flag(options->settings.tolerations),
              duration_flag("--grace-period", "How long a victim takes to stop (default: 30s)",
                            options->simulation.grace_period),
              duration_flag("--checkpoint-interval", "How often a job saves its work (default: never)",
                            options->simulation.checkpoint_interval),
              list_flag("--compare", "PATH", "A second configuration; repeat it for several paths", options->compare,
                        Arity::kRepeated),
              list_flag("--compare-improve", "NAME,...", "Improvements that only the second one has",
                        options->compare_improve),
              text_flag("--report", "FILE.html", "Also write a page with usage and backlog over time", options->report),
              text_flag("--jobs", "FILE.csv", "Also write a row for each job", options->jobs),
              output_flag(common),
              max_cycles_flag(common, "an instant"),
              improve_flag(common),
          },
      .run = [options] { return run_simulate(*options); },
      .paths = &common.paths};
}

}  // namespace allot::cli
