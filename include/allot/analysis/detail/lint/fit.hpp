// Proofs that a workload can never fit. They are bounds, not a decision: the flavor that a scan picks for one pod set
// depends on usage, so a workload that is refused in an idle tree may still be admitted in a busy one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>

#include "allot/analysis/lint_finding.hpp"
#include "allot/quota/state.hpp"

namespace allot::detail {

template <Domain D>
class FitLinter {
 public:
  FitLinter(const State<D>& state, const Node& queue, const Workload<D>& workload, const LintOptions& options)
      : state_(state),
        configured_(*Access::inner(state).configured),
        node_(queue),
        queue_(*configured_.queues.find(queue.name())),
        workload_(workload),
        options_(options) {}

  std::optional<LintFinding> run() && {
    for (std::size_t index = 0; index < workload_.pod_sets.size(); ++index) {
      if (const Why why = check(workload_.pod_sets[index])) return finding(item("pod_sets", index), *why);
    }
    const Why why = check_totals();
    return why ? std::optional(finding("pod_sets", *why)) : std::nullopt;
  }

 private:
  using Why = std::optional<std::string>;
  using Demand = std::map<std::string_view, Amount>;

  [[nodiscard]] LintFinding finding(std::string path, const std::string& why) const {
    return {LintRule::kNeverFits,
            {ObjectKind::kClusterQueue, queue_.name},
            std::move(path),
            absl::StrFormat("can never fit in queue \"%s\": %s", queue_.name, why)};
  }

  [[nodiscard]] static bool covers(const ResourceGroup& group, std::string_view resource) {
    const std::vector<Quota>& quotas = group.flavors[0].quotas;
    return std::ranges::find(quotas, resource, &Quota::resource) != quotas.end();
  }
  [[nodiscard]] const ResourceGroup* group_of(std::string_view resource) const {
    const auto found =
        std::ranges::find_if(queue_.resource_groups, [&](const auto& group) { return covers(group, resource); });
    return found == queue_.resource_groups.end() ? nullptr : &*found;
  }
  [[nodiscard]] Amount potential(const FlavorQuotas& flavor, std::string_view resource) const {
    return node_.quota(flavor.flavor, resource)->potential;
  }

  Why check(const PodSet<D>& pod_set) {
    const std::int32_t count = std::min(effective_count(pod_set), pod_set.min_count.value_or(pod_set.count));
    Demand demand;
    if (count > 0 && group_of(kPodsResource) != nullptr) demand[kPodsResource] = count;
    for (const auto& [resource, each] : pod_set.requests) {
      if (each <= 0 || count <= 0) continue;
      if (group_of(resource) != nullptr) {
        demand[resource] = times(each, count);
      } else if (!state_.options().ignore_undeclared_resources) {
        return "it has no quota for " + resource;
      }
    }
    for (const auto& [resource, amount] : demand) totals_[resource] = plus(totals_[resource], amount);
    for (const ResourceGroup& group : queue_.resource_groups) {
      if (Why why = check_group(group, pod_set, demand)) return why;
    }
    return std::nullopt;
  }

  [[nodiscard]] Why check_group(const ResourceGroup& group, const PodSet<D>& pod_set, const Demand& demand) const {
    const auto asked = std::ranges::find_if(demand, [&](const auto& entry) { return covers(group, entry.first); });
    if (asked == demand.end()) return std::nullopt;
    std::string why = absl::StrFormat("none of its flavors for %s suits these pods", asked->first);
    // With a footprint of its own, some of its requests may be for quota alone.
    const bool needs_topology = pod_set.topology && pod_set.topology->is_explicit() && !pod_set.footprint;
    double closest = -1;
    for (const FlavorQuotas& flavor : group.flavors) {
      const auto& known = *configured_.flavors.find(flavor.flavor);
      if (D::judge(pod_set.constraints, known.traits) != Eligibility::kEligible) continue;
      if (needs_topology && known.topology.empty()) continue;
      const auto lacking = std::ranges::find_if(demand, [&](const auto& entry) {
        return covers(group, entry.first) && entry.second > potential(flavor, entry.first);
      });
      if (lacking == demand.end()) return std::nullopt;
      const Amount most = potential(flavor, lacking->first);
      const double part = static_cast<double>(most) / static_cast<double>(lacking->second);
      if (part <= closest) continue;
      closest = part;
      why = absl::StrFormat("%s on \"%s\"", describe_gap(lacking->first, lacking->second, most), flavor.flavor);
    }
    return why;
  }

  [[nodiscard]] Why check_totals() const {
    for (const auto& [resource, amount] : totals_) {
      Amount most = 0;
      for (const FlavorQuotas& flavor : group_of(resource)->flavors) most = plus(most, potential(flavor, resource));
      if (amount > most) return describe_gap(resource, amount, most) + " on all flavors together";
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string describe_gap(std::string_view resource, Amount needed, Amount most) const {
    const auto text = [&](Amount amount) { return options_.format_amount(resource, amount); };
    return absl::StrFormat("it needs %s of %s, which is %s more than the %s that the queue can reach", text(needed),
                           resource, text(minus(needed, most)), text(most));
  }

  const State<D>& state_;
  const Configured<D>& configured_;
  Node node_;
  const ClusterQueue<D>& queue_;
  const Workload<D>& workload_;
  LintOptions options_;
  Demand totals_;
};

}  // namespace allot::detail
