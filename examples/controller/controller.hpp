// The reconcile loop: objects go in, and the writes that should follow come out.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compiled/cluster.hpp"
#include "reader/manifest/manifest.hpp"
#include "store.hpp"

namespace controller {

/// It keeps nothing that a restart would lose: all that matters is in the stored objects. A Job follows its stored
/// Workload and never the scheduler, so no pod starts on a decision that could still be lost.
class Controller {
 public:
  explicit Controller(Writer writer) : store_(std::move(writer)) {}

  /// Takes everything that exists. Deciding on less would give away quota that some workload not yet seen holds.
  void start(const std::vector<allot::cli::Manifest>& listing, allot::Time now);

  /// Takes a watch event, unless a later one for the same object has been seen. It needs `Manifest::json`.
  void see(const allot::cli::Manifest& event, allot::Time now);

  /// Fires timers, runs cycles for as long as they get somewhere, and writes what has changed.
  void reconcile(allot::Time now);

  /// When to reconcile even if no event comes.
  [[nodiscard]] std::optional<allot::Time> next_reconcile() const;

  [[nodiscard]] bool all_written() const { return unwritten_.empty() && due_jobs_.empty(); }

 private:
  struct StoredJob {
    allot::kube::Job job;
    Json pod_template;
    std::string awaited;  // The Workload that was created for it, until its event comes.
  };

  // workloads.cpp
  void take(const allot::kube::Workload& workload, bool deleted);
  bool write_workloads(std::set<std::string>& failed);
  bool write(const std::string& key);
  bool keep_cause(allot::kube::Workload& stored, const allot::Status& status);

  // jobs.cpp
  void take_job(const allot::cli::Manifest& event, bool deleted);
  void note_owner(const allot::kube::Workload& workload, bool deleted);
  [[nodiscard]] bool has_job(const allot::kube::Workload& workload) const;
  bool reconcile_job(const std::string& key);
  bool write_for_job(const allot::kube::Workload& wanted, const Json& pod_template);

  // controller.cpp
  void configure(const allot::kube::Object& object, bool deleted);
  bool write_all();
  static void report(const std::string& name, const allot::Result<>& result);

  Store store_;
  allot::Time now_{};
  allot::kube::Cluster cluster_;
  std::map<std::string, allot::kube::Workload> workloads_;  // As stored. The scheduler has those that are not finished.
  std::map<std::string, StoredJob> jobs_;
  std::map<std::string, std::set<std::string>> workloads_of_;  // By the key of a Job.
  std::set<std::string> unwritten_;
  std::set<std::string> due_jobs_;
};

}  // namespace controller
