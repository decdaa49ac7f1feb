// What a `State` remembers of preemptions and earlier admissions. A `Scheduler` keeps these with each workload instead.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "allot/quota/detail/state_data.hpp"
#include "allot/quota/detail/usage_overlay.hpp"

namespace allot::detail {

/// Nothing here walks a hash table, so the order of hashes reaches no decision.
template <Domain D>
class StateHistory {
 public:
  using Key = typename D::Key;

  [[nodiscard]] bool empty() const { return claims_.empty() && rivals_.empty() && runtimes_.empty(); }

  /// Keeps the room of an assignment for a workload until it takes it. An earlier claim keeps its place in the order.
  void claim(const QuotaTree& tree, const Key& key, NodeId queue, const Assignment& assignment,
             std::vector<Key> victims) {
    const auto known = std::ranges::find(claims_, key, &Claim::key);
    Claim& kept = known == claims_.end() ? claims_.emplace_back() : *known;
    kept = {key, tree.name_of(queue), {}, std::move(victims)};
    for (const auto& [cell, amount] : assignment.usage) {
      kept.charges.push_back({tree.resource_of(cell), tree.flavor_of(cell), amount});
    }
    locate(tree, kept);
  }
  bool drop_claim(const Key& key) {
    return std::erase_if(claims_, [&](const Claim& kept) { return kept.key == key; }) > 0;
  }
  [[nodiscard]] bool has_claims() const { return !claims_.empty(); }

  /// Whether the assignment still fits once those who preempted before this workload have their room.
  [[nodiscard]] bool spares_claims(const StateData<D>& stored, const Key& key, NodeId queue,
                                   const Assignment& assignment, UsageOverlay& usage) const {
    const auto& nodes = stored.tree().nodes;
    std::unordered_set<ReservationId> gone;
    const auto remove = [&](ReservationId id) {
      if (gone.insert(id).second) usage.remove(stored.cache.reservation(id).quotas);
    };
    usage.bind(stored.cache);
    usage.track_shares(false);
    bool honoured = false;
    for (const Claim& kept : claims_) {
      if (kept.key == key) break;
      if (kept.queue == kNone || nodes[kept.queue].root != nodes[queue].root) continue;
      for (const Key& victim : kept.victims) {
        const ReservationId id = stored.find_counted(victim);
        if (id != kNone && stored.cache.reservation(id).evicted) remove(id);
      }
      // A cut in quota may have left the claim without its room. It then holds nobody up.
      if (!fits(usage, kept.usage)) continue;
      usage.add(kept.usage);
      honoured = true;
    }
    if (!honoured) return true;
    for (const Target& target : assignment.targets) remove(target.reservation);
    return fits(usage, assignment.usage);
  }

  /// Neither evicts the other again, until something else changes their tree.
  void add_rivals(NodeId root, const Key& preemptor, const Key& victim) {
    for (const auto& [one, other] : {std::pair(&preemptor, &victim), std::pair(&victim, &preemptor)}) {
      std::vector<Key>& spared = rivals_[*one];
      if (spared.empty()) parties_[root].push_back(*one);
      spared.push_back(*other);
    }
  }
  [[nodiscard]] std::span<const Key> rivals(const Key& key) const {
    const auto found = rivals_.find(key);
    return found == rivals_.end() ? std::span<const Key>() : found->second;
  }

  /// Something that no preemption caused has changed the tree.
  void disturb(NodeId root) {
    const auto found = parties_.find(root);
    if (found == parties_.end()) return;
    for (const Key& key : found->second) rivals_.erase(key);
    parties_.erase(found);
  }

  void reconfigured(const QuotaTree& tree) {
    rivals_.clear();
    parties_.clear();
    for (Claim& kept : claims_) locate(tree, kept);
  }

  void keep_runtime(const Key& key, Seconds runtime) { runtimes_[key] = runtime; }
  [[nodiscard]] Seconds runtime(const Key& key) const {
    const auto found = runtimes_.find(key);
    return found == runtimes_.end() ? Seconds{} : found->second;
  }
  bool drop_runtime(const Key& key) { return runtimes_.erase(key) > 0; }
  bool drop_rivals(const Key& key) { return rivals_.erase(key) > 0; }

 private:
  struct Claim {
    Key key{};
    std::string queue_name{};
    std::vector<Charge> charges{};
    std::vector<Key> victims{};
    NodeId queue = kNone;  // none while the tree has no place for it
    std::vector<CellAmount> usage{};
  };

  static void locate(const QuotaTree& tree, Claim& kept) {
    const NodeId queue = tree.find_queue(kept.queue_name);
    kept.queue = kNone;
    kept.usage.clear();
    if (!tree.is_configured_queue(queue) || tree.nodes[queue].inactive) return;
    for (const Charge& charge : kept.charges) {
      const CellId cell = tree.find_cell(queue, charge.flavor, charge.resource);
      if (cell == kNone) return;
      kept.usage.push_back({cell, charge.amount});
    }
    kept.queue = queue;
  }

  std::vector<Claim> claims_;  // oldest first
  std::unordered_map<Key, std::vector<Key>, absl::Hash<Key>> rivals_;
  std::unordered_map<NodeId, std::vector<Key>> parties_;  // by root: the keys of `rivals_`
  std::unordered_map<Key, Seconds, absl::Hash<Key>> runtimes_;
};

}  // namespace allot::detail
