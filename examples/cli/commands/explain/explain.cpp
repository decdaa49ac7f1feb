#include "commands/explain/explain.hpp"

#include <algorithm>
#include <iostream>
#include <string>
#include <string_view>
#include <vector>

#include "commands/explain/report/words.hpp"
#include "commands/queue/starts.hpp"
#include "output/json_writer.hpp"
#include "output/progress.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace explaining {
namespace {

std::string_view bare(std::string_view key) { return key.substr(key.find('/') + 1); }

bool is_called(std::string_view key, std::string_view name) { return key == name || bare(key) == name; }

// A workload must be followed from the first wave, before it is known what the scheduler will call it.
std::string likeliest_key(const Waves& waves, const std::string& name) {
  for (const Wave& wave : waves.all()) {
    for (const InputObject& item : wave.items) {
      if (is_queued(item.kind) && is_called(item.key, name)) return item.key;
    }
  }
  return name;
}

std::vector<std::string> all_keys(const WaveRunner& runner) {
  std::vector<std::string> keys = runner.scheduler().keys();
  for (const auto& [key, stuck] : runner.stuck()) keys.push_back(key);
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

std::string no_such_workload(const WaveRunner& runner, const std::string& name) {
  const std::vector<std::string> keys = all_keys(runner);
  for (const Wave& wave : runner.waves().all()) {
    for (const InputObject& job : wave.items) {
      if (job.kind != Kind::kJob || !is_called(job.key, name)) continue;
      return StrFormat(
          "%s %s has no workload: %s", job.kind_name, quote(job.key),
          job.owned ? "the job that owns it is queued in its place" : "it is deleted, or Kueue does not manage it");
    }
  }
  const std::string start = "there is no workload " + quote(name);
  if (keys.empty()) return start + "; the input has none";
  std::vector<std::string_view> names(keys.size());
  std::ranges::transform(keys, names.begin(), bare);
  const std::string_view meant = near_miss(bare(name), names).value_or(bare(name));
  auto similar = std::ranges::find(names, meant);
  if (similar == names.end())
    similar = std::ranges::find_if(names, [&](auto other) { return other.starts_with(meant); });
  if (similar == names.end()) return StrFormat("%s; the input has %s", start, listed(keys));
  return StrFormat("%s; did you mean %s?", start, keys[static_cast<std::size_t>(similar - names.begin())]);
}

std::vector<Caveat> caveats_for(const WaveRunner& runner, const std::string& key) {
  std::vector<Caveat> caveats = runner.caveats();
  // That the answer is about a later state than the dump's bears on every workload.
  std::erase_if(caveats, [&](const Caveat& caveat) {
    return !caveat.incomplete && caveat.code != "next-retry" && caveat.code != "later-state" &&
           !caveat.workloads.empty() && std::ranges::count(caveat.workloads, key) == 0;
  });
  return caveats;
}

void write_stuck(const std::string& key, const Error& error, const std::vector<Caveat>& caveats, Format format) {
  const std::string text = StrFormat("%s is not in any queue, as Kueue cannot make a Workload for it: %s%s%s.", key,
                                     error.path, error.path.empty() ? "" : " ", error.message);
  if (format == Format::kText) {
    print_caveats(caveats, std::cout);
    std::cout << printable(text) << '\n';
    return;
  }
  JsonWriter json(std::cout);
  json.object([&] {
    json.field("workload", key).field("state", "pending").field("cause", "NoWorkload").field("summary", text);
    for (const char* name : {"loans", "idle", "turns", "history", "remedies", "improvements"})
      json.key(name).array([] {});
    json.field("cutShort", false);
    write_caveats(json, caveats);
  });
}

/// The waves, played while one workload is followed.
struct Run {
  Run(const Waves& waves, const CommonOptions& options, Diagnostics& diagnostics, const std::string& key)
      : runner(waves, options, diagnostics), recorder(runner.scheduler(), key) {
    while (runner.next_wave()) runner.settle(std::ref(recorder), &recorder);
  }

  WaveRunner runner;
  Recorder<Kube> recorder;
};

void write_explanation(const Run& run, const std::vector<Caveat>& caveats, const CommonOptions& common) {
  const std::string& key = run.recorder.key();
  if (!run.runner.scheduler().status(key))
    return write_stuck(key, run.runner.stuck().at(key).error, caveats, common.format);
  note_stage("trying remedies");
  const ExplainReport report = make_report(run.runner.cluster(), run.recorder, common.settle);
  std::optional<Starts> starts;
  if (run.runner.scheduler().status(key)->waiting) {
    note_stage("forecasting starts");
    starts.emplace(run.runner, StartForecastOptions{.max_cycles = common.settle.max_cycles});
  }
  // One that could start now has a cause to explain, and nothing to wait for.
  const KubeStart* const start = starts ? starts->find(key) : nullptr;
  const bool starts_later = start != nullptr && start->at > run.runner.scheduler().now();
  if (common.format == Format::kJson) {
    JsonWriter json(std::cout);
    json.object([&] {
      write_fields(json, report);
      if (starts_later) starts->write_fields(json, *start);
      write_caveats(json, caveats);
    });
    return;
  }
  if (print_caveats(caveats, std::cout)) std::cout << '\n';
  write_text(std::cout, report);
  if (starts_later) write_paragraph(std::cout, starts->sentence(*start));
}

}  // namespace
}  // namespace explaining

Exit run_explain(const ExplainArguments& options) {
  using namespace explaining;
  Diagnostics diagnostics;
  const Waves waves(options.common, diagnostics);
  if (!diagnostics.ok()) {
    report(diagnostics);
    return Exit::kBadInput;
  }
  std::optional<Run> run(std::in_place, waves, options.common, diagnostics, likeliest_key(waves, options.workload));
  if (!report(diagnostics, waves)) return Exit::kBadInput;

  const std::vector<std::string> keys = run->runner.keys_called(options.workload);
  if (keys.empty()) return usage_error(no_such_workload(run->runner, options.workload));
  if (keys.size() > 1)
    return usage_error(StrFormat("%s fits %s; name one of them", quote(options.workload), listed(keys)));
  if (keys.front() != run->recorder.key()) run.emplace(waves, options.common, diagnostics, keys.front());
  const std::vector<Caveat> caveats = caveats_for(run->runner, keys.front());
  write_explanation(*run, caveats, options.common);
  return exit_status(caveats, exit_status(run->runner.outcome().rest));
}

}  // namespace allot::cli
