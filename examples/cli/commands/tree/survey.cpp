#include "commands/tree/survey.hpp"

#include <algorithm>
#include <tuple>

#include <absl/numeric/int128.h>
#include <range/v3/iterator/operations.hpp>

#include "allot/quota/views.hpp"

namespace allot::cli {
namespace {

using allot::minus;
using allot::plus;

Amount idle_of(const QuotaFigures& quota) {
  return std::max<Amount>(0, minus(quota.subtree, std::max(quota.used, quota.kept)));
}

// Kueue does not record whose quota a borrower uses. A cohort's own goes first, as it is there to be shared, and its
// members give the rest in proportion to what they leave idle.
struct Pool {
  Amount borrowed = 0;
  absl::int128 idle = 0;
  absl::int128 idle_so_far = 0;

  Amount lent_by(const SurveyedQuota& member, const SurveyedQuota& cohort) {
    const Amount wanted = minus(minus(plus(borrowed, cohort.lent), cohort.borrowed), cohort.nominal);
    if (wanted <= 0 || idle == 0) return 0;
    if (wanted >= idle) return idle_of(member);
    // Rounding the running sum makes the parts add up.
    const auto share = [&](absl::int128 part) {
      return idle > kUnlimited ? part / (idle / wanted) : part * wanted / idle;
    };
    const absl::int128 before = share(idle_so_far);
    return static_cast<Amount>(share(idle_so_far += idle_of(member)) - before);
  }
};

void attribute_loans(Survey& nodes) {
  std::vector<std::vector<Pool>> pools(nodes.size());
  const auto for_each_member = [&](const auto& visit) {
    for (SurveyedNode& member : nodes) {
      if (!member.parent) continue;
      const std::vector<SurveyedQuota>& above = nodes[*member.parent].quotas;
      pools[*member.parent].resize(above.size());
      const auto pair = [](const SurveyedQuota& quota) { return std::tie(quota.flavor, quota.resource); };
      for (SurveyedQuota& quota : member.quotas) {
        const auto found = std::ranges::lower_bound(above, pair(quota), {}, pair);
        if (found == above.end() || pair(*found) != pair(quota)) continue;
        visit(quota, *found, pools[*member.parent][static_cast<std::size_t>(found - above.begin())]);
      }
    }
  };
  for_each_member([](const SurveyedQuota& quota, const SurveyedQuota& /*cohort*/, Pool& pool) {
    pool.borrowed = plus(pool.borrowed, quota.borrowed);
    pool.idle += idle_of(quota);
  });
  for_each_member(
      [](SurveyedQuota& quota, const SurveyedQuota& cohort, Pool& pool) { quota.lent = pool.lent_by(quota, cohort); });
}

void add_subtree(const KubeScheduler& scheduler, const allot::Node& node, std::optional<std::size_t> parent,
                 Survey& nodes) {
  const std::size_t position = nodes.size();
  SurveyedNode& added = nodes.emplace_back(SurveyedNode{.node = node, .parent = parent});
  for (const QuotaFigures& quota : node.quotas()) added.quotas.push_back({quota});
  if (node.is_queue()) {
    added.running = static_cast<std::size_t>(ranges::distance(running(scheduler.state(), node)));
    added.pending = scheduler.pending(node.name()).size();
  }
  std::optional<std::size_t> previous;
  for (const allot::Node child : children(node)) {
    if (previous) nodes[*previous].last_child = false;
    previous = nodes.size();
    add_subtree(scheduler, child, position, nodes);
    nodes[position].running += nodes[*previous].running;
    nodes[position].pending += nodes[*previous].pending;
  }
}

}  // namespace

Survey survey(const KubeScheduler& scheduler) {
  Survey nodes;
  for (const allot::Node root : roots(scheduler.state())) add_subtree(scheduler, root, std::nullopt, nodes);
  attribute_loans(nodes);
  return nodes;
}

Survey branch_of(const Survey& nodes, std::size_t position) {
  Survey branch;
  for (std::optional<std::size_t> above = position; above; above = nodes[*above].parent)
    branch.push_back(nodes[*above]);
  std::ranges::reverse(branch);
  for (std::size_t depth = 1; depth < branch.size(); ++depth) {
    branch[depth].parent = depth - 1;
    branch[depth].last_child = true;
  }
  const std::size_t shift = position + 1 - branch.size();
  for (std::size_t below = position + 1; below < nodes.size() && nodes[below].parent >= position; ++below) {
    branch.push_back(nodes[below]);
    *branch.back().parent -= shift;
  }
  return branch;
}

Trouble trouble_of(const allot::Node& node) {
  if (node.under_cycle()) return {"CohortCycle", {"its cohorts form a cycle", "remove one parentName"}};
  return node.inactive() ? Trouble{to_string(*node.inactive()), words_for(*node.inactive())} : Trouble();
}

}  // namespace allot::cli
