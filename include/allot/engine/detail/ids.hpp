// The kinds of id that only a `Scheduler` has.
#pragma once

#include <cstdint>

#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

/// The pending side of a ClusterQueue. Unlike its `NodeId`, it outlasts every change of configuration.
enum class PendingQueueId : std::uint32_t {};
enum class PodSetsId : std::uint32_t {};
enum class ShapeGroupId : std::uint32_t {};
enum class LaneId : std::uint32_t {};
enum class SeatId : std::uint32_t {};
enum class ExtrasId : std::uint32_t {};
enum class LastAssignmentId : std::uint32_t {};
enum class PriorityClassId : std::uint32_t {};

}  // namespace allot::detail
