// Whose quota a running workload uses, read from the figures of the tree.
#pragma once

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "allot/analysis/explain_records.hpp"
#include "allot/quota/views.hpp"

namespace allot::detail {

// Functions that fill or sort a vector are templates, so that only their callers pay to compile them.

/// How many examples an explanation keeps of anything that can be numerous.
inline constexpr std::size_t kFewExamples = 5;

[[nodiscard]] inline ObjectName object_name(const Node& node) {
  return {node.is_queue() ? ObjectKind::kClusterQueue : ObjectKind::kCohort, std::string(node.name())};
}

/// The nodes below `cohort` whose own quota lies unused and is lent upwards.
template <class = void>
void gather_owners(const Node& cohort, const Charge& pair, Amount at_most, std::vector<Stake>& owners) {
  for (const Node& child : children(cohort)) {
    const auto quota = child.quota(pair.flavor, pair.resource);
    const Amount lent = quota ? std::min(at_most, minus(quota->subtree, std::max(quota->used, quota->kept))) : 0;
    if (lent <= 0) continue;
    if (quota->nominal > 0) owners.push_back({object_name(child), std::min(lent, quota->nominal)});
    gather_owners(child, pair, lent, owners);
  }
}

template <class = void>
[[nodiscard]] Loan loan_from(const Node& cohort, const QuotaFigures& quota, const Charge& charge) {
  Loan loan{charge, std::string(cohort.name()), quota.nominal, quota.subtree, quota.used};
  if (quota.nominal > 0) loan.owners.push_back({object_name(cohort), quota.nominal});
  gather_owners(cohort, charge, kUnlimited, loan.owners);
  std::sort(loan.owners.begin(), loan.owners.end(), [](const Stake& a, const Stake& b) {
    return std::tie(b.amount, a.node.name, a.node.kind) < std::tie(a.amount, b.node.name, b.node.kind);
  });
  loan.owners.resize(std::min(loan.owners.size(), kFewExamples));
  return loan;
}

/// What would no longer be borrowed, at each level, if the workload ended.
template <Domain D>
[[nodiscard]] std::vector<Loan> loans_of(const Running<D>& workload) {
  std::vector<Loan> loans;
  for (const Charge& charge : workload.charges()) {
    const auto own = workload.queue().quota(charge.flavor, charge.resource);
    Amount rest = own ? std::min(charge.amount, own->borrowed) : 0;
    for (const Node& cohort : ancestors(workload.queue())) {
      const auto quota = cohort.quota(charge.flavor, charge.resource);
      if (rest <= 0 || !quota) break;
      const Amount passed_on = std::min(rest, quota->borrowed);
      if (rest > passed_on)
        loans.push_back(loan_from(cohort, *quota, {charge.resource, charge.flavor, rest - passed_on}));
      rest = passed_on;
    }
  }
  return loans;
}

}  // namespace allot::detail
