// What a decision would do, shown to the hook `accepts` before anything is done.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "allot/quota/decision.hpp"
#include "allot/quota/node.hpp"

namespace allot {

/// Flavors, counts and victims for which there is quota. A view: it lasts for the call alone.
template <Domain D = Simple>
class Plan {
 public:
  using Key = typename D::Key;

  [[nodiscard]] const Key& workload() const { return *key_; }
  [[nodiscard]] Node queue() const { return detail::Access::make<Node>(&stored_->cache, queue_); }

  /// Pod sets go by position, as in a `Decision`.
  [[nodiscard]] std::size_t pod_sets() const { return assignment_->counts.size(); }
  [[nodiscard]] std::int32_t count(std::size_t pod_set = 0) const {
    return pod_set < pod_sets() ? assignment_->counts[pod_set] : 0;
  }
  [[nodiscard]] std::string_view flavor(std::string_view resource, std::size_t pod_set = 0) const {
    const detail::QuotaTree& tree = stored_->tree();
    for (const detail::FlavorAssignment& chosen : assignment_->flavors) {
      if (chosen.pod_set == pod_set && tree.resource_of(chosen.cell) == resource) return tree.flavor_of(chosen.cell);
    }
    return {};
  }

  /// Empty if it would start at once.
  [[nodiscard]] std::vector<Victim<D>> victims() const { return detail::victims_of(*stored_, assignment_->targets); }

  /// The running slice that it would end.
  [[nodiscard]] std::optional<Key> replaces() const {
    if (assignment_->replaces == detail::kNone) return std::nullopt;
    return stored_->key(stored_->cache.reservation(assignment_->replaces).workload);
  }

  /// A cycle decides all its heads on the same state, and then asks about each chosen plan once more, at its turn and
  /// with this set. What is accepted then is carried out, so set its machines aside. `decide` never sets it.
  [[nodiscard]] bool binding() const { return binding_; }

 private:
  friend detail::Access;
  Plan(const detail::StateData<D>* stored, const Key* key, detail::NodeId queue, const detail::Assignment* assignment,
       bool binding)
      : stored_(stored), key_(key), assignment_(assignment), queue_(queue), binding_(binding) {}

  const detail::StateData<D>* stored_;
  const Key* key_;
  const detail::Assignment* assignment_;
  detail::NodeId queue_;
  bool binding_;
};

}  // namespace allot
