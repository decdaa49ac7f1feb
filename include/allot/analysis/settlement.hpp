// The options and the result of `settle`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "allot/model/domain.hpp"
#include "allot/model/reasons.hpp"

namespace allot {

struct SettleOptions {
  std::size_t max_cycles = 10'000'000;
  bool checks_ready = false;  ///< Admission checks say yes at once. Otherwise they stay pending.
  /// Each cycle's reservations are dated a second after the last one's, although the clock stands still. So the
  /// workload that started last is the first victim, as it would be on a cluster.
  bool order_reservations = true;
  bool release_victims = true;  ///< Otherwise evicted workloads keep their quota until the caller releases them.
  bool pods_ready = true;       ///< Otherwise the caller reports whose pods are ready.
  /// Leaves out turns that can change nothing, and their `kWaits` events and hook calls: for a caller that settles
  /// again and again. Shapes that can neither fit nor preempt are parked together. A tree that has settled on blocked
  /// heads gives them no more turns, in later cycles either, until something in it changes or it is woken.
  bool keep_resting = false;
};

enum class Rest : std::uint8_t {
  kSettled = 0,
  kLoops = 1,      ///< Some tree would go on preempting for ever.
  kUndecided = 2,  ///< `max_cycles` was reached.
};

template <>
struct detail::Spelling<Rest> {
  static constexpr auto kWords = std::to_array<std::string_view>({"settled", "loops", "undecided"});
};

template <Domain D = Simple>
struct Settlement {
  Rest rest = Rest::kSettled;
  std::size_t cycles = 0;
  /// The victims and preemptors of one period of each loop, once each, and sorted if keys can be.
  std::vector<typename D::Key> loop{};
};

}  // namespace allot
