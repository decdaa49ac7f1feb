// The sizes past which input is refused.
#pragma once

#include <cstddef>
#include <string_view>

namespace allot::detail {

inline constexpr std::size_t kMaxGroups = 16;
inline constexpr std::size_t kMaxFlavorsInGroup = 64;  // one bit each in a mask
inline constexpr std::size_t kMaxResourcesInGroup = 64;
inline constexpr std::size_t kMaxPodSets = 18;
inline constexpr std::size_t kMaxRequests = 1024;
inline constexpr std::size_t kMaxDepth = 100;
inline constexpr std::size_t kMaxNodes = 100'000;
inline constexpr std::size_t kMaxCells = 16'000'000;
inline constexpr std::size_t kMaxWorkloads = 10'000'000;
inline constexpr std::size_t kMaxLevels = 16;
inline constexpr std::size_t kMaxSliceLayers = 3;
inline constexpr std::size_t kMaxMachines = 1'000'000;
inline constexpr std::size_t kMaxMachineResources = 1024;

/// Each pod takes one, so no request may name it.
inline constexpr std::string_view kPodsResource = "pods";

}  // namespace allot::detail
