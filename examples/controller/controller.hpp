// The reconcile loop: objects go in, and the statuses that should be stored come out.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "allot/kube/catalog.hpp"

#include "engine.hpp"
#include "reader/manifest/manifest.hpp"

namespace controller {

/// Stores `wanted` in place of `stored`, unless someone else has written since. Returns the new resource version, or
/// nothing if the write failed.
using Write =
    std::function<std::optional<std::string>(const allot::kube::Workload& stored, const allot::kube::Workload& wanted)>;

/// It keeps nothing that a restart would lose: all that matters is in the stored statuses.
class Controller {
 public:
  explicit Controller(Write write) : write_(std::move(write)) {}

  /// Takes everything that exists. Deciding on less would give away quota that some workload not yet seen holds.
  void start(const std::vector<allot::cli::Manifest>& listing, allot::Time now);

  /// Takes a watch event, unless a later one for the same object has been seen.
  void see(const allot::cli::Manifest& event, allot::Time now);

  /// Fires timers, runs cycles for as long as they get somewhere, and writes what has changed.
  void reconcile(allot::Time now);

  /// When to reconcile even if no event comes.
  [[nodiscard]] std::optional<allot::Time> next_reconcile() const;

  [[nodiscard]] bool all_written() const { return unwritten_.empty(); }

 private:
  bool is_news(const allot::cli::Manifest& event);
  template <class Object>
  void take(const Object& object, bool deleted);
  void take(const allot::kube::Configuration& configuration, bool deleted);
  void take(const allot::kube::Workload& workload, bool deleted);
  void take_changes(const allot::kube::Workload& before, const allot::kube::Workload& after);
  bool write_all();
  bool write(const std::string& key);

  Write write_;
  allot::Time now_{};
  allot::kube::Catalog catalog_;
  allot::cli::KubeScheduler scheduler_;
  std::map<std::string, std::string> versions_;  // Deleted objects stay, or a late event would bring them back.
  std::map<std::string, allot::kube::Workload> stored_;
  std::set<std::string> unwritten_;
};

}  // namespace controller
