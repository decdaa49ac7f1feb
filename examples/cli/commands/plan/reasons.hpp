// Why a workload holds no quota, in a few words, and what can be done about it.
#pragma once

#include <string>
#include <string_view>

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
  const std::string& head_of(const std::string& queue);

  const WaveRunner& runner_;
  absl::flat_hash_map<std::string, std::string> heads_;
};

/// What the status alone says.
[[nodiscard]] Reason plain_reason(const Status& status);
[[nodiscard]] Reason reason_of(const WaveRunner::Stuck& job);

/// `it is switched off (Deactivated)`.
[[nodiscard]] std::string to_string(const Reason& reason);
/// The same for the `reason` or `cause` of an event.
[[nodiscard]] std::string event_reason_in_words(std::string_view code);

}  // namespace allot::cli
