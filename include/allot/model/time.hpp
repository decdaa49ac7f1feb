// Time is an argument everywhere: the library reads no clock.
#pragma once

#include <chrono>

#include "allot/model/amount.hpp"

namespace allot {

using Seconds = std::chrono::seconds;
using Time = std::chrono::sys_seconds;

namespace detail {

// Saturating, so that an absurd timeout means "never" and does not wrap into the past.
[[nodiscard]] constexpr Time after(Time time, Seconds wait) {
  return Time{Seconds{plus(time.time_since_epoch().count(), wait.count())}};
}

[[nodiscard]] constexpr Seconds between(Time from, Time to) {
  return Seconds{minus(to.time_since_epoch().count(), from.time_since_epoch().count())};
}

}  // namespace detail
}  // namespace allot
