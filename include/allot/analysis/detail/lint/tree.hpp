// The lint rules for cohorts and queues.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <range/v3/view/filter.hpp>
#include <range/v3/view/take.hpp>

#include "allot/analysis/lint_finding.hpp"
#include "allot/analysis/reason_words.hpp"
#include "allot/quota/views.hpp"

namespace allot::detail {

template <Domain D>
class TreeLinter {
 public:
  TreeLinter(const State<D>& state, const LintOptions& options)
      : state_(state), configured_(*Access::inner(state).configured), options_(options) {}

  std::vector<LintFinding> run() && {
    for (const auto index : configured_.queues.by_name()) note_listed_pairs(configured_.queues[index]);
    for (const auto index : configured_.cohorts.by_name()) check(configured_.cohorts[index]);
    for (const auto index : configured_.queues.by_name()) check(configured_.queues[index]);
    return std::move(findings_);
  }

 private:
  using Pair = std::pair<std::string_view, std::string_view>;  // flavor, resource
  static constexpr std::size_t kMostNamed = 3;

  struct Tree {
    std::size_t queues = 0;
    std::set<Pair> listed;
  };

  void add(LintRule rule, std::string path, std::string message) {
    findings_.push_back({rule, object_, std::move(path), std::move(message)});
  }
  void add_idle(std::string path, std::string_view why) {
    add(LintRule::kIdlePolicy, std::move(path), absl::StrFormat("has no effect: %s", why));
  }

  void note_listed_pairs(const ClusterQueue<D>& queue) {
    const Node node = *state_.queue(queue.name);
    if (!node.parent()) return;
    Tree& tree = trees_[node.root().name()];
    ++tree.queues;
    for (const ResourceGroup& group : queue.resource_groups) {
      for (const FlavorQuotas& flavor : group.flavors) {
        for (const Quota& quota : flavor.quotas) tree.listed.emplace(flavor.flavor, quota.resource);
      }
    }
  }

  void check(const Cohort& cohort) {
    object_ = {ObjectKind::kCohort, cohort.name};
    const Node node = *state_.cohort(cohort.name);
    if (node.under_cycle()) return check_cycle(cohort);
    check_cohort_quotas(cohort, node);
    check_weight(node);
  }

  void check(const ClusterQueue<D>& queue) {
    object_ = {ObjectKind::kClusterQueue, queue.name};
    const Node node = *state_.queue(queue.name);
    if (node.under_cycle()) return;
    if (const auto why = node.inactive();
        why && why != InactiveReason::kStopped && why != InactiveReason::kTerminating) {
      add(LintRule::kInactiveQueue, why == InactiveReason::kFlavorNotFound ? "resource_groups" : "checks",
          absl::StrFormat("the queue admits nothing, as %s (%s); %s", words_for(*why).meaning, to_string(*why),
                          words_for(*why).way_out));
    }
    check_unlisted_flavors(queue, node);
    check_preemption(queue.preemption, node);
    check_weight(node);
    const auto has_choice = [](const ResourceGroup& group) { return group.flavors.size() > 1; };
    if (queue.fungibility != Fungibility() && !std::ranges::any_of(queue.resource_groups, has_choice)) {
      add_idle("fungibility", "no resource has a second flavor");
    }
  }

  // Each cohort is walked once, so a cycle is reported once: by the walk that closes it.
  void check_cycle(const Cohort& start) {
    std::vector<std::string> walk;
    const Cohort* cohort = &start;
    for (; walked_.insert(cohort->name).second; cohort = configured_.cohorts.find(cohort->parent))
      walk.push_back(cohort->name);
    walk.erase(walk.begin(), std::ranges::find(walk, cohort->name));
    if (walk.empty()) return;
    constexpr std::size_t kLongestShown = 10;
    if (walk.size() > kLongestShown) {
      walk.resize(kLongestShown);
      walk.back() = "...";
    }
    object_.name = cohort->name;
    add(LintRule::kCohortCycle, "parent",
        absl::StrFormat("makes a cycle, %s -> %s; no queue under it admits anything until one parent is removed",
                        absl::StrJoin(walk, " -> "), cohort->name));
  }

  void check_cohort_quotas(const Cohort& cohort, const Node& node) {
    std::set<LintRule> reported;
    const std::set<Pair>& listed = trees_[node.root().name()].listed;
    for (std::size_t group = 0; group < cohort.resource_groups.size(); ++group) {
      const std::vector<FlavorQuotas>& flavors = cohort.resource_groups[group].flavors;
      for (std::size_t row = 0; row < flavors.size(); ++row) {
        for (std::size_t column = 0; column < flavors[row].quotas.size(); ++column) {
          const Quota& quota = flavors[row].quotas[column];
          if (quota.nominal == 0) continue;
          const Amount total = node.quota(flavors[row].flavor, quota.resource)->subtree;
          const bool usable = listed.contains({flavors[row].flavor, quota.resource});
          const LintRule rule = usable ? LintRule::kAddedQuota : LintRule::kUnusableQuota;
          if ((usable && total == quota.nominal) || !reported.insert(rule).second) continue;
          add(rule, absl::StrFormat("resource_groups[%d].flavors[%d].quotas[%d].nominal", group, row, column),
              usable ? describe_sum(cohort, flavors[row].flavor, quota, total)
                     : absl::StrFormat("no queue in the tree lists %s on \"%s\", so this quota is never used",
                                       quota.resource, flavors[row].flavor));
        }
      }
    }
  }

  [[nodiscard]] std::string describe_sum(const Cohort& cohort, std::string_view flavor, const Quota& quota,
                                         Amount total) const {
    const auto text = [&](Amount amount) { return options_.format_amount(quota.resource, amount); };
    return absl::StrFormat("is no cap: the %s of cohort \"%s\" add to its members' %s, for %s of %s on \"%s\" in all",
                           text(quota.nominal), cohort.name, text(minus(total, quota.nominal)), text(total),
                           quota.resource, flavor);
  }

  /// The flavors on which a cohort has something to lend, by resource.
  const std::map<std::string_view, std::vector<std::string_view>>& offers_of(const Node& cohort) {
    const auto [offers, is_new] = offers_.try_emplace(cohort.name());
    if (!is_new) return offers->second;
    for (const QuotaFigures& quota : cohort.quotas()) {
      if (quota.potential > 0) offers->second[quota.resource].push_back(quota.flavor);
    }
    return offers->second;
  }

  void check_unlisted_flavors(const ClusterQueue<D>& queue, const Node& node) {
    for (std::size_t index = 0; index < queue.resource_groups.size(); ++index) {
      const std::vector<FlavorQuotas>& listed = queue.resource_groups[index].flavors;
      const auto unlisted = [&](std::string_view flavor) {
        return std::ranges::find(listed, flavor, &FlavorQuotas::flavor) == listed.end();
      };
      std::set<std::string> flavors;
      for (std::size_t column = 0; column < listed[0].quotas.size(); ++column) {
        // Such a queue means not to borrow.
        if (std::ranges::all_of(listed,
                                [column](const FlavorQuotas& row) { return row.quotas[column].borrowing_limit == 0; }))
          continue;
        for (const Node cohort : ancestors(node)) {
          const auto& offers = offers_of(cohort);
          const auto offered = offers.find(listed[0].quotas[column].resource);
          if (offered == offers.end()) continue;
          for (const std::string_view flavor :
               offered->second | ranges::views::filter(unlisted) | ranges::views::take(kMostNamed + 1)) {
            flavors.insert(absl::StrFormat("\"%s\"", flavor));
          }
        }
      }
      if (!flavors.empty()) add_unlisted(index, {flavors.begin(), flavors.end()});
    }
  }

  void add_unlisted(std::size_t group, std::vector<std::string> flavors) {
    if (flavors.size() > kMostNamed) {
      flavors.resize(kMostNamed);
      flavors.emplace_back("and more");
    }
    add(LintRule::kUnlistedFlavor, absl::StrFormat("resource_groups[%d].flavors", group),
        absl::StrFormat(
            "queue \"%s\" cannot borrow its cohorts' quota on %s; to allow it, list the flavor here with a quota of 0",
            object_.name, absl::StrJoin(flavors, ", ")));
  }

  void check_preemption(const Preemption& preemption, const Node& node) {
    const bool fair = state_.options().fair_sharing.has_value();
    const bool while_borrowing = preemption.borrow_within_cohort != PreemptionPolicy::kNever;
    if (preemption.reclaim_within_cohort != PreemptionPolicy::kNever) {
      constexpr const char* kPath = "preemption.reclaim_within_cohort";
      if (!node.parent()) {
        add_idle(kPath, "the queue is in no cohort");
      } else if (trees_[node.root().name()].queues == 1) {
        add_idle(kPath, absl::StrFormat("there is no other queue under cohort \"%s\"", node.root().name()));
      } else if (!fair && !while_borrowing && !has_claim(node)) {
        add_idle(kPath, "neither the queue nor a cohort below the root has quota to take back");
      }
    }
    if (while_borrowing && fair) add_idle("preemption.borrow_within_cohort", "under fair sharing, shares decide");
    if (preemption.max_priority_threshold && !while_borrowing) {
      add_idle("preemption.max_priority_threshold", "the queue does not preempt while it borrows");
    }
  }

  bool has_claim(const Node& queue) {
    const auto owns = [](const Node& node) {
      return std::ranges::any_of(node.quotas(), [](const QuotaFigures& quota) { return quota.subtree > 0; });
    };
    const auto cohort_owns = [&](const Node& cohort) {
      const auto [known, is_new] = owners_.try_emplace(cohort.name());
      if (is_new) known->second = cohort.parent() && owns(cohort);
      return known->second;
    };
    const auto above = ancestors(queue);
    return owns(queue) || std::any_of(above.begin(), above.end(), cohort_owns);
  }

  void check_weight(const Node& node) {
    if (node.weight() == 1) return;
    if (!node.parent()) {
      add_idle("weight", "there is no cohort above it to share");
    } else if (!state_.options().fair_sharing) {
      add_idle("weight", "fair sharing is not switched on in the configuration");
    }
  }

  const State<D>& state_;
  const Configured<D>& configured_;
  LintOptions options_;
  ObjectName object_;
  std::vector<LintFinding> findings_;
  std::set<std::string_view> walked_;
  // By the name of a cohort.
  std::map<std::string_view, Tree> trees_;
  std::map<std::string_view, std::map<std::string_view, std::vector<std::string_view>>> offers_;
  std::map<std::string_view, bool> owners_;
};

}  // namespace allot::detail
