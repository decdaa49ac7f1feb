#include "waves/overdrafts.hpp"

#include <algorithm>
#include <vector>

#include <absl/strings/str_format.h>

#include "output/format.hpp"

namespace allot::cli {
namespace {

Amount most_allowed(const allot::Node& node, const QuotaFigures& quota) {
  return plus(quota.subtree, node.parent() ? quota.borrowing_limit.value_or(kUnlimited) : 0);
}

}  // namespace

void Overdrafts::see(const KubeEvent& event, const State<kube::Domain>& state) {
  const std::optional<Admission> admission = event.admission();
  if (event.type() != EventType::kReserved || !admission) return;
  for (const PodSetAssignment& pod_set : admission->pod_sets) {
    for (const Charge& charge : pod_set.charges) {
      for (auto node = state.queue(admission->queue); node && charge.amount > 0; node = node->parent()) {
        const std::optional<QuotaFigures> quota = node->quota(charge.flavor, charge.resource);
        if (quota && quota->used > most_allowed(*node, *quota)) {
          Peak& peak = peaks_[{std::string(node->name()), charge.flavor, charge.resource}];
          peak = {std::max(peak.used, quota->used), node->is_queue()};
        }
        if (!quota || quota->used <= quota->kept) break;  // It takes nothing from those above.
      }
    }
  }
}

std::optional<Caveat> Overdrafts::describe(const State<kube::Domain>& state, std::size_t wave) const {
  std::vector<std::string> parts;
  for (const auto& [place, peak] : peaks_) {
    const auto& [name, flavor, resource] = place;
    const std::optional<allot::Node> node = peak.is_queue ? state.queue(name) : state.cohort(name);
    const std::optional<QuotaFigures> quota = node ? node->quota(flavor, resource) : std::nullopt;
    if (!quota) continue;
    const Amount allowed = most_allowed(*node, *quota);
    parts.push_back(absl::StrFormat("%s uses %s of %s %s on %s%s", name, format_amount(resource, peak.used),
                                    format_amount(resource, allowed), resource, flavor,
                                    quota->used > allowed ? "" : " until the victims have stopped"));
  }
  if (parts.empty()) return std::nullopt;
  return Caveat{.code = "over-quota",
                .message = absl::StrFormat("Over quota: in wave %d Kueue gives out more than there is, and %s. "
                                           "--improve no-overcommit shows the outcome without this fault.",
                                           wave, some_of(parts))};
}

}  // namespace allot::cli
