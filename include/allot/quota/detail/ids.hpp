// The kinds of id that quota is kept by.
#pragma once

#include <cstdint>

#include "allot/base/detail/ids.hpp"

namespace allot::detail {

enum class WorkloadId : std::uint32_t {};
enum class ReservationId : std::uint32_t {};
enum class LocalQueueId : std::uint32_t {};

// These hold until the tree is built anew.
enum class NodeId : std::uint32_t {};  ///< A ClusterQueue or a cohort.
enum class FlavorId : std::uint32_t {};
enum class ResourceId : std::uint32_t {};
enum class FlavorResourceId : std::uint32_t {};
enum class CellId : std::uint32_t {};    ///< One node's figures for one resource on one flavor.
enum class ExcessId : std::uint32_t {};  ///< What one node borrows of one resource, over all flavors.

}  // namespace allot::detail
