// The result of flavor assignment, in dense form.
#pragma once

#include <cstdint>

#include "allot/base/detail/small_vector.hpp"
#include "allot/model/reasons.hpp"
#include "allot/quota/detail/arithmetic.hpp"
#include "allot/quota/detail/machines/placed.hpp"

namespace allot::detail {

enum class Mode : std::uint8_t { kFit, kPreempt, kNoFit };

/// The flavor that one resource of one pod set gets.
struct FlavorAssignment {
  Amount amount = 0;
  CellId cell = kNone;
  std::uint8_t pod_set = 0;
  std::uint8_t group = 0;
  std::uint8_t flavor = 0;  ///< Its position in the group.
  std::uint8_t column = 0;
};

/// Where the next flavor scan for one resource of one pod set starts (docs/rules/flavors.md 7).
struct ScanStart {
  std::uint64_t resource = 0;  ///< Its `resource_order`, which outlasts a change of configuration.
  std::uint8_t pod_set = 0;
  std::uint8_t flavor = 0;

  bool operator==(const ScanStart&) const = default;
};
using ScanStarts = SmallVector<ScanStart, 3>;

struct Target {
  ReservationId reservation = kNone;
  PreemptionReason reason = PreemptionReason::kInClusterQueue;
};
using Targets = SmallVector<Target, 2>;

struct Assignment {
  Mode mode = Mode::kNoFit;
  WaitReason reason = WaitReason::kPendingEvaluation;  ///< For `kNoFit`.
  bool rejected = false;  ///< For `kNoFit`: it had plans, but a filter turned them all down.
  int borrowing = 0;
  ReservationId replaces = kNone;  ///< The reservation of the old slice.
  SmallVector<std::int32_t, 4> counts{};
  SmallVector<FlavorAssignment, 3> flavors{};
  SmallVector<CellAmount, 3> usage{};  ///< For a slice, the difference to the old one.
  SmallVector<CellId, 4> needed{};     ///< The cells that need preemption.
  ScanStarts starts{};
  Targets targets{};
  Placed placed{};

  [[nodiscard]] bool succeeds() const { return mode == Mode::kFit || !targets.empty(); }

  void reset() {
    mode = Mode::kFit;
    rejected = false;
    borrowing = 0;
    replaces = kNone;
    counts.clear();
    flavors.clear();
    usage.clear();
    needed.clear();
    starts.clear();
    targets.clear();
    if (!placed.empty()) placed.clear();
  }
};

template <class Amounts>
void accumulate(Amounts& amounts, CellId cell, Amount amount) {
  for (CellAmount& known : amounts) {
    if (known.cell != cell) continue;
    known.amount = plus(known.amount, amount);
    return;
  }
  amounts.push_back({cell, amount});
}

}  // namespace allot::detail
