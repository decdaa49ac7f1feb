#include "waves/overdrafts.hpp"

#include <vector>

#include <absl/strings/str_format.h>

#include "allot/quota/views.hpp"

#include "output/format.hpp"

namespace allot::cli {
namespace {

void add_overdrafts(const allot::Node& node, Overdrafts& overdrafts) {
  for (const QuotaFigures& quota : node.quotas()) {
    if (node.parent() && !quota.borrowing_limit) continue;
    const Amount limit = node.parent() ? *quota.borrowing_limit : 0;
    if (quota.used <= quota.subtree || quota.used - quota.subtree <= limit) continue;
    overdrafts[{std::string(node.name()), std::string(quota.flavor), std::string(quota.resource)}] = {
        quota.used, quota.subtree + limit};
  }
  for (const allot::Node child : children(node)) add_overdrafts(child, overdrafts);
}

}  // namespace

Overdrafts find_overdrafts(const State<kube::Domain>& state) {
  Overdrafts result;
  for (const allot::Node root : roots(state)) add_overdrafts(root, result);
  return result;
}

std::optional<Caveat> describe_overdrafts(const Overdrafts& before, const Overdrafts& after, std::size_t wave) {
  std::vector<std::string> parts;
  for (const auto& [place, overdraft] : after) {
    if (const auto known = before.find(place); known != before.end() && known->second.used >= overdraft.used) continue;
    const auto& [node, flavor, resource] = place;
    parts.push_back(absl::StrFormat("%s uses %s of %s %s on %s", node, format_amount(resource, overdraft.used),
                                    format_amount(resource, overdraft.allowed), resource, flavor));
  }
  if (parts.empty()) return std::nullopt;
  return Caveat{.code = "over-quota",
                .message = absl::StrFormat("Over quota: in wave %d Kueue gives out more than there is, and %s. "
                                           "--improve no-overcommit shows the outcome without this fault.",
                                           wave, some_of(parts))};
}

}  // namespace allot::cli
