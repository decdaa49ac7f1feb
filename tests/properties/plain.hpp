// The quota formulas and the victim searches as docs/rules/ states them, with nothing cached and no shortcut.
#pragma once

#include <map>
#include <set>

#include "allot/policy/decide.hpp"

#include "world.hpp"

namespace allot::test {

using Pair = std::pair<std::string, std::string>;  ///< A flavor and a resource.
using Usage = std::map<Pair, Amount>;
using Victims = std::map<std::string, PreemptionReason>;

struct PlainHolder {
  std::string key{};
  std::string queue{};
  std::int32_t priority = 0;
  bool evicted = false;
  Time reserved_at{};
  Time queued_at{};
  Usage usage{};
};

/// docs/rules/quota.md 4 and preemption.md 5, worked out from the configuration and the statuses alone. Queues and
/// cohorts must have different names, and no amount may be near `kUnlimited`.
class PlainTree {
 public:
  using Name = const std::string&;

  explicit PlainTree(const KubeScheduler& scheduler);

  void add(Name queue, const Usage& usage, Amount sign);

  [[nodiscard]] Name parent(Name node) const { return nodes_.at(node).parent; }
  [[nodiscard]] const Lines& children(Name node) const { return nodes_.at(node).children; }
  [[nodiscard]] Lines path(Name node) const;  ///< From the node up to the root.
  [[nodiscard]] Amount total(Name node, const Pair& pair) const;
  [[nodiscard]] Amount kept(Name node, const Pair& pair) const;
  [[nodiscard]] Amount use(Name node, const Pair& pair) const;
  [[nodiscard]] Amount spare(Name node, const Pair& pair) const;
  [[nodiscard]] Amount available(Name node, const Pair& pair) const;
  [[nodiscard]] Amount potential(Name node, const Pair& pair) const;
  [[nodiscard]] bool borrowing(Name node) const { return !excess(node).empty(); }

  /// The share, and the ratio that decides between infinite ones.
  [[nodiscard]] std::pair<double, double> share(Name node) const;

  std::vector<PlainHolder> holders;

 private:
  struct PlainNode {
    std::string parent{};
    Lines children{};
    double weight = 1;
    std::map<Pair, Quota> quotas{};
    Usage use{};
  };

  void add_node(Name name, Name parent, double weight, const std::vector<ResourceGroup>& groups);
  [[nodiscard]] Quota quota(Name node, const Pair& pair) const;
  [[nodiscard]] Amount balance(Name node, const Pair& pair) const;
  [[nodiscard]] std::set<Pair> listed(Name node) const;
  [[nodiscard]] std::map<std::string, Amount> excess(Name node) const;

  std::map<std::string, PlainNode> nodes_;
};

/// The victims for a new workload on the flavors of `admission`. Absent if they depend on a tie that the rules leave
/// open.
std::optional<Victims> plain_victims(const KubeScheduler& scheduler, const Job& job, const Admission& admission);

}  // namespace allot::test
