#include "commands/queue/queue.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <set>
#include <tuple>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/queue/starts.hpp"
#include "output/format.hpp"
#include "output/progress.hpp"
#include "output/table.hpp"
#include "output/units.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

struct WaitingJob {
  std::string key{};
  const KubeStart* start = nullptr;  // Null if Kueue can make no Workload for the job.
  std::string queue{};
  std::size_t place = 0;  // From 1. Zero: it is in no queue.
  std::string local_queue{};
  std::optional<Seconds> waited{};
  std::int64_t pods = 0;
  std::map<std::string, Amount> requests{};
};

// The names that `--queue` takes for a job.
std::vector<std::string> queue_names(const std::string& cluster_queue, const std::string& ns,
                                     const std::string& local_queue) {
  return {cluster_queue, local_queue, absl::StrFormat("%s/%s", ns, local_queue)};
}

Result<> check_queue_names(const KubeScheduler& scheduler, const std::vector<std::string>& given) {
  if (given.empty()) return {};
  const CohortTree<kube::Domain> tree = scheduler.configuration();
  std::set<std::string> known;
  for (const auto& queue : tree.queues) known.insert(queue.name);
  for (const LocalQueue& door : tree.local_queues) {
    for (std::string& name : queue_names(door.cluster_queue, door.ns, door.name)) known.insert(std::move(name));
  }
  for (const std::string& name : given) {
    if (known.contains(name)) continue;
    const auto meant = near_miss(name, std::vector<std::string_view>(known.begin(), known.end()));
    return Error{.message = absl::StrFormat("--queue: %s is no ClusterQueue or LocalQueue of the input%s", quote(name),
                                            meant ? absl::StrFormat("; did you mean %s?", *meant) : "")};
  }
  return {};
}

std::vector<WaitingJob> list_waiting(const WaveRunner& runner, const Starts& starts, const QueueOptions& options) {
  const KubeScheduler& scheduler = runner.scheduler();
  const auto in_namespace = [&](const std::string& key) {
    return !options.one_namespace || key.starts_with(options.common.ns + "/");
  };
  absl::flat_hash_map<std::string, std::size_t> places;
  std::set<std::string> counted;
  std::vector<WaitingJob> jobs;
  for (const KubeStart& start : starts.all()) {
    if (!in_namespace(start.workload)) continue;
    const KubeWorkload workload = *scheduler.workload(start.workload);
    WaitingJob job{.key = start.workload,
                   .start = &start,
                   .queue = scheduler.cluster_queue(start.workload),
                   .local_queue = workload.local_queue};
    if (!options.queues.empty()) {
      const std::vector<std::string> names = queue_names(job.queue, workload.ns, job.local_queue);
      if (std::ranges::find_first_of(names, options.queues) == names.end()) continue;
    }
    if (counted.insert(job.queue).second) {
      std::size_t place = 0;
      for (std::string& key : scheduler.pending(job.queue)) places[std::move(key)] = ++place;
    }
    job.place = places[job.key];
    if (runner.waves().dated()) {
      const Status status = *scheduler.status(job.key);
      job.waited = std::max(scheduler.now() - (status.eviction ? status.eviction->at : *workload.created), Seconds{});
    }
    for (const PodSet<kube::Domain>& pod_set : workload.pod_sets) {
      job.pods += effective_count(pod_set);
      for (const auto& [resource, amount] : pod_set.requests) {
        if (amount > 0) job.requests[resource] = plus(job.requests[resource], times(amount, effective_count(pod_set)));
      }
    }
    jobs.push_back(std::move(job));
  }
  for (const auto& [key, stuck] : runner.stuck()) {
    if (options.queues.empty() && in_namespace(key) && starts.find(key) == nullptr) jobs.push_back({.key = key});
  }
  std::ranges::sort(jobs, {}, [](const WaitingJob& job) {
    return std::tuple<bool, const std::string&, bool, std::size_t, const std::string&>(
        job.queue.empty(), job.queue, job.place == 0, job.place, job.key);
  });
  return jobs;
}

std::string own_name(const WaveRunner& runner, const WaitingJob& job) {
  return job.start == nullptr ? runner.stuck().at(job.key).job->key : runner.owner(job.key);
}

std::string why_it_waits(const WaveRunner& runner, const Starts& starts, const WaitingJob& job) {
  if (job.start != nullptr) return starts.why(*job.start);
  const Error& error = runner.stuck().at(job.key).error;
  return absl::StrFormat("Kueue can make no Workload for it: %s%s%s", error.path, error.path.empty() ? "" : " ",
                         error.message);
}

void print_queue_text(const WaveRunner& runner, const Starts& starts, const std::vector<WaitingJob>& jobs,
                      const QueueOptions& options) {
  if (jobs.empty()) {
    std::cout << "No job waits.\n";
    return;
  }
  TextTable table(
      {{"QUEUE"}, {"PLACE", Align::kRight}, {"JOB"}, {"SIZE"}, {"WAITED", Align::kRight}, {"START"}, {"WHY"}});
  CommonUnits units;
  for (const WaitingJob& job : jobs) {
    for (const auto& [resource, amount] : job.requests) units.see(resource, amount);
  }
  const auto request = [&units](std::string* text, const auto& entry) {
    absl::StrAppendFormat(text, "%s %s", units.format(entry.first, entry.second), entry.first);
  };
  bool any_unknown = false;
  for (const WaitingJob& job : jobs) {
    const Outlook outlook = job.start == nullptr ? Outlook::kNever : job.start->outlook;
    any_unknown |= outlook == Outlook::kUnknown && !job.start->waits_for.empty();
    table.cell(job.queue.empty() ? "-" : job.queue).cell(job.place == 0 ? "-" : std::to_string(job.place));
    table.cell(own_name(runner, job), Colour::kBold).cell(absl::StrJoin(job.requests, ", ", request));
    table.cell(job.waited ? format_duration(*job.waited) : "");
    table.cell(job.start == nullptr ? "never" : starts.when(*job.start),
               outlook == Outlook::kNever ? Colour::kRed : Colour::kPlain);
    table.cell(why_it_waits(runner, starts, job));
  }
  table.print(std::cout);
  std::cout << '\n';
  if (runner.waves().dated()) std::cout << "As of " << format_time(runner.scheduler().now()) << ", in UTC. ";
  std::cout << "Starts hold if nothing arrives and all jobs run to their time limits";
  if (options.assumed_runtime) std::cout << ", or else for " << format_duration(*options.assumed_runtime);
  std::cout << ".\n";
  if (any_unknown && !options.assumed_runtime)
    std::cout << "--assume-runtime gives the jobs without a limit a run time.\n";
}

void write_waiting_job(JsonWriter& json, const WaveRunner& runner, const Starts& starts, const WaitingJob& job) {
  json.field("workload", job.key).field("job", own_name(runner, job));
  json.field_unless_empty("clusterQueue", job.queue).field_unless_empty("localQueue", job.local_queue);
  if (job.place > 0) json.field("place", job.place);
  if (job.start == nullptr) {
    json.field("outlook", to_string(Outlook::kNever)).key("waitsFor").array([] {});
  } else {
    json.field("pods", job.pods).key("requests").object([&] {
      for (const auto& [resource, amount] : job.requests) json.key(resource).literal(format_number(resource, amount));
    });
    if (job.waited) json.field("waitedSeconds", job.waited->count());
    starts.write_fields(json, *job.start);
  }
  json.field("why", why_it_waits(runner, starts, job));
}

}  // namespace

Exit run_queue(const QueueOptions& options) {
  Diagnostics diagnostics;
  const Waves waves(options.common, diagnostics);
  WaveRunner runner(waves, options.common, diagnostics);
  if (diagnostics.ok()) runner.play();
  if (!report(diagnostics, waves)) return Exit::kBadInput;
  if (const Result<> known = check_queue_names(runner.scheduler(), options.queues); !known) {
    return usage_error(known.error().message);
  }

  note_stage("forecasting starts");
  const Starts starts(runner,
                      {.assumed_runtime = options.assumed_runtime, .max_cycles = options.common.settle.max_cycles});
  const std::vector<WaitingJob> jobs = list_waiting(runner, starts, options);
  const std::vector<Caveat> caveats = runner.caveats();
  const Rest rest = std::max(runner.outcome().rest, starts.rest());
  if (options.common.format == Format::kJson) {
    JsonWriter json(std::cout);
    json.object([&] {
      json.field("now", format_time(runner.scheduler().now()))
          .field("dated", waves.dated())
          .field("outcome", to_string(rest));
      json.objects("workloads", jobs, [&](const WaitingJob& job) { write_waiting_job(json, runner, starts, job); });
      write_caveats(json, caveats);
    });
  } else {
    if (print_caveats(caveats, std::cout)) std::cout << '\n';
    print_queue_text(runner, starts, jobs, options);
    if (rest == Rest::kLoops) std::cout << "Jobs preempt each other in a loop on the way, so a start may not last.\n";
    if (rest == Rest::kUndecided) std::cout << "The forecast stopped early; raise --max-cycles.\n";
  }
  return exit_status(caveats, exit_status(rest));
}

}  // namespace allot::cli
