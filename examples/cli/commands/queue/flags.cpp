#include <algorithm>
#include <memory>

#include "commands/queue/queue.hpp"
#include "durations.hpp"

namespace allot::cli {

Command queue_command() {
  const auto options = std::make_shared<QueueOptions>();
  CommonOptions& common = options->common;
  const auto assume = [&runtime = options->assumed_runtime](const Flag::Values& values) -> Result<> {
    runtime = parse_length_of_time(values[0]);
    return runtime > Seconds{} ? Result<>() : bad_value(values[0], "a duration above 0, such as 90m, 4h or 2d");
  };
  std::vector<Flag> flags = with_playing_flags(
      {paths_flag(common), list_flag("--queue", "NAME,...", "Only these ClusterQueues or LocalQueues", options->queues),
       Flag{"--assume-runtime", "DURATION", "How long jobs without a time limit run", Arity::kOne, assume},
       output_flag(common)},
      common);
  Flag& ns = *std::ranges::find(flags, "-n,--namespace", &Flag::names);
  ns.help = "Only this namespace, which objects that name none are in";
  ns.take = [take = ns.take, &given = options->one_namespace](const Flag::Values& values) {
    given = true;
    return take(values);
  };
  return {.name = "queue",
          .summary = "The waiting jobs, and when each will start",
          .example = "allot queue dump.yaml -n vision",
          .flags = std::move(flags),
          .run = [options] { return run_queue(*options); },
          .paths = &common.paths};
}

}  // namespace allot::cli
