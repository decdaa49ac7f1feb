// Where the pods of a failed machine may go (docs/rules/topology.md 10.1).
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "allot/policy/detail/placement/gang.hpp"

namespace allot::detail {

struct LeafPods {
  DomainId leaf = kNone;
  std::int32_t pods = 0;
};

/// The domain that `missing` new pods must stay in, and its depth; the root if there is none. If they complete a
/// slice, it takes from `gang` the layers that they cannot form.
[[nodiscard]] inline std::pair<DomainId, std::uint32_t> find_bound(const Pool& pool, std::span<const LeafPods> others,
                                                                   std::int32_t missing, Gang& gang) {
  if (others.empty()) return {Pool::kRoot, 0};
  const auto layers = gang.layers.all();
  const auto broken =
      std::find_if(layers.rbegin(), layers.rend(), [&](const Layer& layer) { return missing % layer.size != 0; });
  if (broken == layers.rend() || broken->depth == 0) {
    const std::uint32_t depth = gang.required ? gang.named_depth : 0;
    return {pool.ancestor(others[0].leaf, depth), depth};
  }
  const Layer layer = *broken;
  std::map<DomainId, std::int64_t> remaining;
  for (const auto [leaf, pods] : others) remaining[pool.ancestor(leaf, layer.depth)] += pods;
  for (const LeafPods& other : others) {
    const DomainId domain = pool.ancestor(other.leaf, layer.depth);
    if ((remaining[domain] + missing) % layer.size != 0) continue;
    gang.layers = broken == layers.rbegin() ? Layers{} : Layers{{layers.back()}, 1};
    return {domain, layer.depth};
  }
  return {Pool::kRoot, 0};
}

[[nodiscard]] inline std::vector<SitePods> merge_in_path_order(const Pool& pool, std::span<LeafPods> leaves) {
  std::sort(leaves.begin(), leaves.end(), [&](auto& a, auto& b) { return pool.before(a.leaf, b.leaf); });
  std::vector<SitePods> merged;
  for (const auto [leaf, pods] : leaves) {
    if (merged.empty() || merged.back().site != pool.site(leaf)) merged.push_back({pool.site(leaf), 0});
    merged.back().pods = static_cast<std::int32_t>(std::min<Amount>(Amount{merged.back().pods} + pods, INT32_MAX));
  }
  return merged;
}

}  // namespace allot::detail
