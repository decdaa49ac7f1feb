// Running a scheduler until nothing more would happen, with the clock held still.
#pragma once

#include <concepts>
#include <type_traits>

#include "allot/analysis/detail/settle/settler.hpp"

namespace allot {

/// Runs cycles at `scheduler.now()` as a cluster would whose pods start and stop at once: victims are released, and
/// admitted workloads are ready. Each tree stops when it has settled or is found to loop.
///
/// A tree has settled when it has no heads, or its state recurs with no reservation or eviction in between. It loops
/// when its state recurs with an eviction in between.
///
/// `between()` plays a part of the cluster itself. It is called whenever the events have been handed over, before
/// victims are released. It may change the scheduler, and returns whether it did.
template <Domain D, Observer<D> O, Hooks<D> H = NoHooks, std::predicate Between = std::false_type>
Settlement<D> settle(Scheduler<D>& scheduler, const SettleOptions& options, O&& observer, H&& hooks = {},
                     Between&& between = {}) {
  detail::Settler<D> settler(scheduler, options);
  auto watching = [&](const Event<D>& event) {
    settler.see(event);
    detail::tell(observer, event);
  };
  const auto follow_up = [&] {
    do {
      scheduler.advance(scheduler.now(), watching);
    } while (between() || settler.play_the_cluster());
  };
  for (follow_up(); settler.begin_round(); settler.end_round()) {
    scheduler.cycle(scheduler.now(), watching, hooks);
    follow_up();
  }
  return settler.finish();
}

}  // namespace allot
