// One run of the waves on a scheduler.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/analysis/settle.hpp"
#include "allot/kube/catalog.hpp"

#include "engine.hpp"
#include "waves/waves.hpp"

namespace allot::cli {

using KubeWorkload = Workload<kube::Domain>;
using KubeSettlement = Settlement<kube::Domain>;
using AnyJob = std::variant<kube::Job, kube::JobSet>;

/// Make another, with other options, for a what-if.
///
///     WaveRunner runner(waves, options, diagnostics);
///     runner.play(observer);  // Or: while (runner.next_wave()) runner.settle(observer, hooks);
///     if (!report(diagnostics)) return Exit::kBadInput;
class WaveRunner {
 public:
  /// Of the options it takes `improvements` and `settle`. The waves and the diagnostics must outlive it.
  WaveRunner(const Waves& waves, const CommonOptions& options, Diagnostics& diagnostics);

  /// Applies the next wave's objects, and runs no cycle. False if there is none. What is refused is reported and left
  /// out.
  bool next_wave();

  /// Runs the current wave until it settles. Before `Waves::start` it does nothing.
  template <Observer<kube::Domain> O, Hooks<kube::Domain> H = NoHooks>
  void settle(O&& observer, H&& hooks = {}) {
    if (wave_ <= waves_->start()) return;
    do {
      record(allot::settle(scheduler_, settle_options_, observer, hooks));
    } while (retire_slices());
  }

  /// Applies and settles all waves.
  void play(const std::function<void(const KubeEvent&)>& observer = [](const KubeEvent& /*unwatched*/) {});

  /// Applies all waves without their workloads and jobs.
  void configure();

  /// The current wave, from 1.
  [[nodiscard]] std::size_t wave() const { return wave_; }
  /// One for each wave so far.
  [[nodiscard]] const std::vector<KubeSettlement>& settlements() const { return settlements_; }
  /// All waves as one: it loops if any did, and else is undecided if any was.
  [[nodiscard]] KubeSettlement outcome() const;

  [[nodiscard]] KubeScheduler& scheduler() { return scheduler_; }
  [[nodiscard]] const KubeScheduler& scheduler() const { return scheduler_; }
  [[nodiscard]] const kube::Catalog& catalog() const { return catalog_; }
  [[nodiscard]] const Waves& waves() const { return *waves_; }

  // These take the key of a workload of the scheduler.
  /// The Workload, Job or JobSet that it was read from. Null for an unknown key.
  [[nodiscard]] const InputObject* item(const std::string& key) const;
  /// The job behind it, or null.
  [[nodiscard]] const InputObject* job_item(const std::string& key) const;
  /// As a Kubernetes object, with its present counts and status.
  [[nodiscard]] kube::Workload manifest(const std::string& key) const;

  /// The job of a `job_item`, with the queue name and `managedBy` that Kueue gave it.
  [[nodiscard]] AnyJob job(const InputObject& origin) const;

  /// A job that asks for a queue, but for which Kueue can make no Workload.
  struct Stuck {
    const InputObject* job = nullptr;
    Error error{};
  };
  /// By the key that its workload would have.
  [[nodiscard]] const std::map<std::string, Stuck>& stuck() const { return stuck_; }

 private:
  struct JobState {
    const InputObject* item = nullptr;  // The version in force.
    bool applied = false;
    std::string queue_name{};
    std::string managed_by{};
    std::optional<FinishReason> finished{};
    std::string workload{};  // Of an elastic job, the newest slice.
    int slices = 1;
  };

  // runner.cpp
  void record(const KubeSettlement& settlement);
  void apply_workloads(const Wave& wave);
  void apply_workload(const InputObject& item);
  void put(const KubeWorkload& workload, const Status* status, const InputObject& item);
  void remove(const std::string& key);
  void fail(const InputObject& item, const Error& error, std::string_view path);
  void warn(const InputObject& item, const char* code, std::string_view path, std::string message);

  // apply_configuration.cpp
  void apply_configuration(const Wave& wave);

  // apply_jobs.cpp
  void meet_jobs();
  void apply_job(const InputObject& item);
  template <class J>
  void apply_job(const InputObject& item, J& job);
  template <class J>
  bool take_defaults(const InputObject& item, J& job);
  template <class J>
  std::optional<KubeWorkload> workload_for(const InputObject& item, const J& job);
  void update_job(const InputObject& item, KubeWorkload workload, bool elastic);
  void warn_of_stuck_jobs();
  bool retire_slices();

  const Waves* waves_;
  Diagnostics* diagnostics_;
  SettleOptions settle_options_;
  kube::Catalog catalog_;
  KubeScheduler scheduler_;
  std::size_t wave_ = 0;
  std::vector<KubeSettlement> settlements_;
  absl::flat_hash_map<std::string, const InputObject*> items_;
  absl::flat_hash_map<std::string_view, const InputObject*>
      facts_ahead_;  // In force already, though their wave is to come.
  std::vector<JobState> jobs_;
  std::map<std::string, Stuck> stuck_;
  std::map<std::string, std::string> successors_;  // Of the slices that have one, and are not finished yet.
};

/// A sentence that names a loop's workloads, or says that the run was cut short. Empty if it settled.
[[nodiscard]] std::string describe_unrest(const KubeSettlement& settlement);

}  // namespace allot::cli
