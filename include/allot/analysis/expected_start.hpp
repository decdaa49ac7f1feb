// The options and the result of `forecast_starts`.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "allot/analysis/settlement.hpp"
#include "allot/model/outlook.hpp"
#include "allot/model/time.hpp"

namespace allot {

struct StartForecastOptions {
  std::optional<Seconds> assumed_runtime{};  ///< For the workloads that have neither a time limit nor an estimate.
  std::size_t max_cycles = 10'000'000;       ///< At one instant.
};

template <Domain D = Simple>
struct ExpectedStart {
  static constexpr std::size_t kMostHolders = 8;

  typename D::Key workload{};
  Outlook outlook = Outlook::kUnknown;
  std::optional<Time> at{};  ///< If it is known.
  /// If it is known, those whose room it takes when they end, the last first. If it is unknown, the first
  /// `kMostHolders` of those that would then hold what it asks for, without an end.
  std::vector<typename D::Key> waits_for{};
  std::size_t other_holders = 0;            ///< Those that `waits_for` leaves out.
  std::optional<typename D::Key> behind{};  ///< The head of its StrictFIFO queue, if that has no known start.
  std::optional<WaitReason> reason{};       ///< Unless it is known: why it would still wait in the end.
};

template <Domain D = Simple>
struct StartForecast {
  std::vector<ExpectedStart<D>> workloads{};  ///< Those without a reservation, in the order of `Scheduler::keys`.
  Rest rest = Rest::kSettled;                 ///< Undecided if it stopped early; else it loops if it ever did.
};

}  // namespace allot
