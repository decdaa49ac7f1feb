// Who holds a queue's lent quota, and how much of it the queue could take back now.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "commands/tree/survey.hpp"
#include "output/json_writer.hpp"

namespace allot::cli {

struct Borrower {
  std::string workload{};
  std::string queue{};
  std::int32_t priority = 0;
  Amount holds = 0;
  Amount borrowed = 0;  ///< Of that. A queue's borrowing is put down to its likeliest victims.
  std::optional<Seconds> ran{};
  bool victim = false;  ///< Reclaiming all that can be would evict it.
};

/// One resource on one flavor.
struct LentQuota {
  std::string flavor{};
  std::string resource{};
  ObjectName lender{};  ///< The node itself, or the nearest cohort above it that lends.
  Amount lent = 0;
  Amount available = 0;
  std::optional<Amount> reclaimable{};  ///< Beyond `available`, by a workload of top priority. Absent for a cohort.
  std::vector<Borrower> holders{};      ///< All who borrow from the pool that it went into.
};

struct Loans {
  ObjectName node{};
  PreemptionPolicy reclaims = PreemptionPolicy::kNever;
  std::vector<LentQuota> quotas{};
};

/// For the pairs that the survey still has for the node at `position`.
[[nodiscard]] Loans find_loans(const KubeScheduler& scheduler, const Survey& nodes, std::size_t position);

void print_loans(const Loans& loans, std::ostream& out);
void write_loans(JsonWriter& json, const Loans& loans);

}  // namespace allot::cli
