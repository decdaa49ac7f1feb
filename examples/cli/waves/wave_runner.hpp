// One run of the waves on a cluster.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "compiled/cluster.hpp"
#include "compiled/settle.hpp"
#include "waves/dump_watch.hpp"
#include "waves/waves.hpp"

namespace allot::cli {

using KubeWorkload = Workload<kube::Domain>;

/// A copy goes on by itself, as a what-if.
///
///     WaveRunner runner(waves, options, diagnostics);
///     runner.play(observer);  // Or: while (runner.next_wave()) runner.settle(observer);
///     if (!report(diagnostics)) return Exit::kBadInput;
class WaveRunner {
 public:
  /// Of the options it takes `improvements` and `settle`. The waves and the diagnostics must outlive it.
  WaveRunner(const Waves& waves, const CommonOptions& options, Diagnostics& diagnostics);

  /// From now on, each wave with several new jobs is also tried with them arriving one by one.
  void look_for_races() { looks_for_races_ = true; }

  /// Applies the next wave's objects together with `also`, and runs no cycle. False if there is no wave left. What is
  /// refused is reported and left out.
  bool next_wave(std::span<const kube::Change> also = {});

  /// Runs the current wave until it settles. Before `Waves::start` it does nothing.
  void settle(const KubeObserver& observer, Recorder<kube::Domain>* hooks = nullptr);

  /// Applies and settles all waves.
  void play(const KubeObserver& observer = [](const KubeEvent& /*unwatched*/) {});

  /// Applies all waves without their workloads and jobs.
  void configure();

  /// The current wave, from 1.
  [[nodiscard]] std::size_t wave() const { return wave_; }
  /// One for each wave so far.
  [[nodiscard]] const std::vector<KubeSettlement>& settlements() const { return settlements_; }
  /// All waves as one: it loops if any did, and else is undecided if any was.
  [[nodiscard]] KubeSettlement outcome() const;
  /// Those of the input, of the waves so far, and of the workloads as they stand. It reads them all.
  [[nodiscard]] std::vector<Caveat> caveats() const;
  /// Whether an event of the current wave would only happen when Kueue next tries a parked workload of the dump.
  [[nodiscard]] bool awaits_retry(const KubeEvent& event) const {
    return wave_ == waves_->start() + 1 && dump_watch_.awaits_retry(event.workload());
  }

  [[nodiscard]] kube::Cluster& cluster() { return cluster_; }
  [[nodiscard]] const kube::Cluster& cluster() const { return cluster_; }
  [[nodiscard]] KubeScheduler& scheduler() { return cluster_.scheduler(); }
  [[nodiscard]] const KubeScheduler& scheduler() const { return cluster_.scheduler(); }
  [[nodiscard]] const kube::Catalog& catalog() const { return cluster_.catalog(); }
  [[nodiscard]] const Waves& waves() const { return *waves_; }

  // These take the key of a workload of the scheduler.
  /// The Workload or job that it was read from. Null for an unknown key.
  [[nodiscard]] const InputObject* item(const std::string& key) const { return at(cluster_.origin(key)); }
  /// The job behind it, or null. For a pod that a Deployment would create, that is the Deployment.
  [[nodiscard]] const InputObject* job_item(const std::string& key) const { return at(cluster_.job_origin(key)); }
  [[nodiscard]] kube::Workload manifest(const std::string& key) const { return *cluster_.manifest(key); }
  [[nodiscard]] std::optional<kube::ManagedJob> job(const std::string& key) const { return cluster_.job(key); }
  [[nodiscard]] std::string owner(const std::string& key) const { return cluster_.owner(key); }

  /// As `Cluster::keys_called`. If several namespaces have the name, that of `-n` counts. Of one owner's several
  /// workloads it gives one: the first that waits, if any does. A Pod's name stands for its group or its owner.
  [[nodiscard]] std::vector<std::string> keys_called(std::string_view name) const;

  struct Stuck : kube::StuckJob {
    const InputObject* job = nullptr;
  };
  /// By the key that its workload would have.
  [[nodiscard]] const std::map<std::string, Stuck>& stuck() const { return stuck_; }

 private:
  [[nodiscard]] const InputObject* at(std::optional<kube::Origin> origin) const {
    return origin ? &waves_->at(*origin) : nullptr;
  }
  [[nodiscard]] std::vector<std::string> keys_of_pod(std::string_view name) const;
  [[nodiscard]] kube::Change change_for(const InputObject& item) const;
  [[nodiscard]] std::vector<kube::Change> configuration_of(std::size_t wave) const;
  [[nodiscard]] std::vector<std::vector<const InputObject*>> arrivals();
  void apply(std::span<const kube::Change> changes);
  void end_pods_on_failed_nodes();
  void warn_of_stuck_jobs();

  const Waves* waves_;
  Diagnostics* diagnostics_;
  SettleOptions settle_options_;
  std::string ns_;
  kube::Cluster cluster_;
  std::size_t wave_ = 0;
  std::vector<KubeSettlement> settlements_;
  absl::flat_hash_map<std::string_view, const InputObject*> facts_ahead_;  // In force, though their wave is to come.
  std::map<std::string, Stuck> stuck_;
  DumpWatch dump_watch_;
  bool looks_for_races_ = false;
  std::vector<const InputObject*> new_jobs_;  // Of the current wave, in the order of the input.
  std::optional<kube::Cluster> one_by_one_;   // How the current wave ends if they arrive so.
  std::vector<Caveat> caveats_;
};

/// A sentence that names a loop's workloads, or says that the run was cut short. Empty if it settled.
[[nodiscard]] std::string describe_unrest(const KubeSettlement& settlement);

}  // namespace allot::cli
