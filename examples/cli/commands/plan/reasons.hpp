// Why a workload holds no quota, in a few words, and what can be done about it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "waves/wave_runner.hpp"

namespace allot::cli {

struct Reason {
  std::string_view code{};   ///< Kueue's. Empty while the workload holds quota.
  std::string_view cause{};  ///< Of a deactivation by Kueue.
  std::string words{};
  std::string_view way_out{};
};

class ReasonFinder {
 public:
  explicit ReasonFinder(const WaveRunner& runner) : runner_(runner) {}

  /// `queue` is the ClusterQueue behind its LocalQueue, or empty.
  [[nodiscard]] Reason of(const KubeWorkload& workload, const Status& status, const std::string& queue);

 private:
  [[nodiscard]] Reason of_waiting(const KubeWorkload& workload, const Status& status, const std::string& queue);
  [[nodiscard]] Reason of_short(const KubeWorkload& workload, const Status& status, const std::string& queue);
  const std::string& head_of(const std::string& queue);
  const std::string& unlabelled_nodes_of(const std::string& queue);
  [[nodiscard]] std::vector<std::string> topology_flavors_of(const std::string& queue) const;

  const WaveRunner& runner_;
  absl::flat_hash_map<std::string, std::string> heads_;
  absl::flat_hash_map<std::string, std::string> unlabelled_nodes_;
  std::optional<KubeScheduler> on_quota_alone_;
  Scratch scratch_;
};

/// What the status alone says.
[[nodiscard]] Reason plain_reason(const Status& status);
[[nodiscard]] Reason reason_of(const WaveRunner::Stuck& job);

/// `it is switched off (Deactivated)`.
[[nodiscard]] std::string to_string(const Reason& reason);
/// The same for the `reason` or `cause` of an event.
[[nodiscard]] std::string event_reason_in_words(std::string_view code);

}  // namespace allot::cli
