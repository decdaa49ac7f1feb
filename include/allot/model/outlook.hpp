// What can be said of a waiting workload's start: docs/time.md.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "allot/model/reasons.hpp"

namespace allot {

enum class Outlook : std::uint8_t {
  kKnown = 0,
  kUnknown = 1,  ///< It needs the room of workloads that have no time limit.
  kNever = 2,    ///< Not even if nothing else ran: the workload or the configuration has to change.
};

template <>
struct detail::Spelling<Outlook> {
  static constexpr auto kWords = std::to_array<std::string_view>({"known", "unknown", "never"});
};

}  // namespace allot
