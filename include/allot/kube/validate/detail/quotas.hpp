// The rules that a ClusterQueue and a Cohort share: docs/rules/validation.md 3, with the additions of 4.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "allot/kube/api/queues.hpp"
#include "allot/kube/validate/detail/report.hpp"

namespace allot::kube::detail {

struct QuotaOwner {
  bool has_parent = false;
  bool is_queue = false;
};

inline void check_not_negative(Report& report, const Path& path, const Quantity& quantity) {
  if (quantity.sign() < 0) report.fail(path, "is ", to_string(quantity), "; expected 0 or more");
}

inline void check_limit(Report& report, const Path& path, const std::optional<Quantity>& limit, QuotaOwner owner) {
  if (!limit) return;
  check_not_negative(report, path, *limit);
  if (!owner.has_parent) {
    report.fail(path, "is set, but there is nobody to share with; remove it, or name a ",
                owner.is_queue ? "cohort" : "parent");
  }
}

inline void check_quota(Report& report, const Path& path, const ResourceQuota& quota, QuotaOwner owner) {
  check_not_negative(report, path / "nominalQuota", quota.nominal_quota);
  check_limit(report, path / "borrowingLimit", quota.borrowing_limit, owner);
  check_limit(report, path / "lendingLimit", quota.lending_limit, owner);
  if (owner.is_queue && quota.lending_limit && *quota.lending_limit > quota.nominal_quota) {
    report.fail(path / "lendingLimit", "is ", to_string(*quota.lending_limit), "; expected at most nominalQuota (",
                to_string(quota.nominal_quota), ")");
  }
}

inline void check_flavor_quotas(Report& report, const Path& path, const FlavorQuotas& flavor,
                                const std::vector<std::string>& covered, QuotaOwner owner) {
  report.subdomain(path / "name", flavor.name);
  const Path resources = path / "resources";
  const bool same_length = flavor.resources.size() == covered.size();
  if (!same_length && !covered.empty()) {
    report.fail(resources, "has ", flavor.resources.size(), " entries; expected one for each of coveredResources (",
                covered.size(), "), in that order");
  }
  for (std::size_t index = 0; index < flavor.resources.size(); ++index) {
    const ResourceQuota& quota = flavor.resources[index];
    if (same_length && quota.name != covered[index]) {
      report.fail(resources[index] / "name", "is ", quote(quota.name), "; expected ", quote(covered[index]),
                  ", in the order of coveredResources");
    }
    check_quota(report, resources[index], quota, owner);
  }
}

inline void check_resource_groups(Report& report, const std::vector<ResourceGroup>& groups, QuotaOwner owner) {
  const Path path("spec.resourceGroups");
  report.entries(path, groups.size(), 0, 16);
  std::set<std::string_view> resource_names;
  std::set<std::string_view> flavor_names;
  const auto once = [&report](std::set<std::string_view>& seen, const Path& place, std::string_view name) {
    if (!seen.insert(name).second) report.fail(place, "repeats ", quote(name), "; expected it once, in one group");
  };
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const auto& [covered, flavors] = groups[index];
    const Path group = path[index];
    report.entries(group / "coveredResources", covered.size(), 1, 64);
    for (std::size_t at = 0; at < covered.size(); ++at) {
      report.label_key((group / "coveredResources")[at], covered[at]);
      once(resource_names, (group / "coveredResources")[at], covered[at]);
    }
    report.entries(group / "flavors", flavors.size(), 1, 64);
    for (std::size_t at = 0; at < flavors.size(); ++at) {
      once(flavor_names, (group / "flavors")[at] / "name", flavors[at].name);
      check_flavor_quotas(report, (group / "flavors")[at], flavors[at], covered, owner);
    }
    if (const std::size_t pairs = flavors.size() * covered.size(); owner.is_queue && pairs > 512) {
      report.fail(group, "has ", pairs, " pairs of flavor and resource; expected at most 512");
    }
  }
  if (!owner.is_queue) return;
  if (flavor_names.size() > 256) report.fail(path, "has ", flavor_names.size(), " flavors; expected at most 256");
  if (resource_names.size() > 256) report.fail(path, "has ", resource_names.size(), " resources; expected at most 256");
}

inline void check_weight(Report& report, const Quantity& weight) {
  if (weight.sign() >= 0 && weight.nanos() != "1") return;
  report.fail("spec.fairSharing.weight", "is ", to_string(weight), "; expected 0, or more than 1n");
}

}  // namespace allot::kube::detail
