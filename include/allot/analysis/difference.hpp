// What `diff` answers. These structs only ever gain fields at their end.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/analysis/explanation.hpp"
#include "allot/analysis/settlement.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/status.hpp"

namespace allot {

enum class ChangeKind : std::uint8_t { kAdded = 0, kRemoved = 1, kChanged = 2 };

template <>
struct detail::Spelling<ChangeKind> {
  static constexpr auto kWords = std::to_array<std::string_view>({"added", "removed", "changed"});
};

struct QuotaChange {
  std::string flavor{};
  std::string resource{};
  std::optional<Quota> from{};  ///< Absent: the pair was not listed. Likewise the next.
  std::optional<Quota> to{};
  Amount used = 0;  ///< Afterwards.
};

/// A queue that is removed counts as that, although it stays while workloads hold quota in it.
struct ObjectChange {
  ObjectName object{};
  ChangeKind kind = ChangeKind::kChanged;
  std::vector<QuotaChange> quotas{};  ///< By flavor and resource.
};

/// A workload that would have kept its quota.
template <Domain D = Simple>
struct Loss {
  typename D::Key workload{};
  std::string queue{};
  std::optional<Eviction> eviction{};  ///< Absent: it was erased and submitted again.
  std::optional<typename D::Key> by{};
  std::vector<Charge> charges{};  ///< What it held.
  Seconds ran{};                  ///< Since its admission. With `charges`, the work that is lost.
  bool restarts = false;          ///< It has quota again in the end.
};

/// A workload that gets quota, or is admitted, and would not have been.
template <Domain D = Simple>
struct Gain {
  typename D::Key workload{};
  std::string queue{};
  std::vector<Charge> charges{};
  bool admitted = true;  ///< Otherwise it waits for admission checks.
};

/// A workload that the change brings, and that has to wait.
template <Domain D = Simple>
struct Newcomer {
  typename D::Key workload{};
  std::string queue{};
  WaitReason reason = WaitReason::kPendingEvaluation;
};

/// A workload that has lost its queue, or that waits and cannot start whoever finishes.
template <Domain D = Simple>
struct Stranded {
  typename D::Key workload{};
  std::string queue{};
  /// From `kNoLocalQueue` to `kMisconfigured`; or `kTooLarge` for any reason that it never fits.
  Cause cause = Cause::kTooLarge;
  std::optional<InactiveReason> inactive{};  ///< With `kQueueInactive`.
  std::string message{};                     ///< With `kTooLarge`: what `lint` says, if anything.
  bool running = false;                      ///< It runs on, but could not start again.
};

/// A node that uses more than it could be given, borrowing included.
struct Overuse {
  ObjectName node{};
  std::string flavor{};
  std::string resource{};
  Amount used = 0;
  Amount limit = 0;
};

/// Only what the change causes. Workloads are sorted if their keys can be.
template <Domain D = Simple>
struct Difference {
  std::vector<ObjectChange> objects{};  ///< By kind and name.
  std::vector<Loss<D>> evicted{};
  std::vector<Gain<D>> started{};
  std::vector<Newcomer<D>> waiting{};
  std::vector<Stranded<D>> stranded{};
  std::vector<Overuse> over_quota{};      ///< New, or further over than before. Each node before its children.
  std::vector<typename D::Key> loop{};    ///< Those in a preemption loop who were in none.
  std::vector<typename D::Key> calmed{};  ///< Those in no loop who were in one.
  bool undecided = false;                 ///< A side reached `max_cycles`, so there may be more.
};

}  // namespace allot
