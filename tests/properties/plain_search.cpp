// Gather, sort, take. Section numbers are those of docs/rules/preemption.md.
#include <algorithm>
#include <deque>

#include "plain.hpp"

namespace allot::test {
namespace {

class PlainSearch {
 public:
  using Name = const std::string&;
  using enum PreemptionReason;

  PlainSearch(const KubeScheduler& scheduler, const Job& job, const Admission& admission)
      : tree_(scheduler), job_(job), path_(tree_.path(job.queue)) {
    for (const Queue& queue : scheduler.state().configuration().queues) {
      if (queue.name == job.queue) policy_ = queue.preemption;
    }
    for (const PodSetAssignment& pod_set : admission.pod_sets) {
      for (const Charge& charge : pod_set.charges) demand_[{charge.flavor, charge.resource}] += charge.amount;
    }
    for (const auto& [pair, amount] : demand_) {
      if (amount > tree_.available(job.queue, pair)) needed_.push_back(pair);
    }
    const bool counts_pods = scheduler.state().options().improvements.search_for_full_usage;
    std::erase_if(demand_,
                  [&](auto& entry) { return entry.second == 0 || (entry.first.second == "pods" && !counts_pods); });
    for (const PlainHolder& holder : tree_.holders) {
      const auto queue = scheduler.state().queue(holder.queue);
      if (queue && !queue->inactive() && queue->root().name() == path_.back() && is_candidate(holder)) {
        candidates_.push_back(&holder);
      }
    }
    std::sort(candidates_.begin(), candidates_.end(), [&](auto* a, auto* b) { return rank(*a) < rank(*b); });
  }

  // Section 4.
  Victims classical() {
    const std::vector<Classed> list = classify();
    const auto has = [&](Class wanted) { return std::ranges::count(list, wanted, &Classed::kind) > 0; };
    const bool barred = policy_.borrow_within_cohort == PreemptionPolicy::kNever;
    const bool at_nominal = std::ranges::any_of(
        needed_, [&](const Pair& pair) { return tree_.use(job_.queue, pair) >= tree_.total(job_.queue, pair); });
    std::vector<bool> attempts{true, false};
    if (barred && !has(Class::kAdvantage)) attempts = {false, true};
    if ((!has(Class::kAdvantage) && !has(Class::kPriority)) || (barred && at_nominal)) attempts = {true};
    for (const bool borrowing : attempts) {
      for (const auto& [kind, holder, reason] : list) {
        const bool usable = !borrowing || kind != Class::kPriority || reason == kInCohortReclaimWhileBorrowing;
        if (!usable || !exposed(holder->queue)) continue;
        take(holder, reason);
        if (fits(borrowing)) return fill_back(borrowing);
      }
      for (const Taken& taken : std::exchange(taken_, {})) tree_.add(taken.holder->queue, taken.holder->usage, 1);
    }
    return {};
  }

  // Section 6.
  std::optional<Victims> fair(FairStrategy strategy) {
    for (const PlainHolder* holder : candidates_) {
      if (holder->queue == job_.queue || over(holder->queue)) lists_[holder->queue].push_back(holder);
    }
    tree_.add(job_.queue, demand_, 1);
    const bool found = first_pass(strategy) || (strategy == FairStrategy::kBoth && second_pass());
    tree_.add(job_.queue, demand_, -1);
    if (open_tie_) return std::nullopt;
    return found ? fill_back(true) : Victims{};
  }

 private:
  enum class Class : std::uint8_t { kAdvantage, kPriority, kOwn };
  struct Classed {
    Class kind;
    const PlainHolder* holder;
    PreemptionReason reason;
  };
  struct Taken {
    const PlainHolder* holder;
    PreemptionReason reason;
  };
  using Lists = std::map<std::string, std::deque<const PlainHolder*>>;

  // Section 2.
  [[nodiscard]] bool is_candidate(const PlainHolder& holder) const {
    using enum PreemptionPolicy;
    if (std::ranges::none_of(needed_, [&](const Pair& pair) { return holder.usage.contains(pair); })) return false;
    const auto policy = holder.queue == job_.queue ? policy_.within_cluster_queue : policy_.reclaim_within_cohort;
    const bool newer_equal = holder.priority == job_.priority && holder.queued_at > *job_.created;
    return policy == kAny || (policy != kNever && holder.priority < job_.priority) ||
           (policy == kLowerOrNewerEqualPriority && newer_equal);
  }

  // Section 3.
  [[nodiscard]] std::tuple<bool, bool, int, Seconds, std::string> rank(const PlainHolder& holder) const {
    return {!holder.evicted, holder.queue == job_.queue, holder.priority, Time{} - holder.reserved_at, holder.key};
  }

  [[nodiscard]] bool on_path(Name node) const { return std::ranges::count(path_, node) > 0; }

  // From a queue up to, and without, the lowest node that also contains the preemptor's.
  [[nodiscard]] Lines their_side(Name queue) const {
    Lines nodes = tree_.path(queue);
    std::erase_if(nodes, [&](Name node) { return on_path(node); });
    return nodes;
  }
  [[nodiscard]] Lines my_side(Name queue) const {
    return {path_.begin(), std::ranges::find(path_, tree_.parent(their_side(queue).back()))};
  }

  [[nodiscard]] bool over(Name node) const {
    return std::ranges::any_of(needed_,
                               [&](const Pair& pair) { return tree_.use(node, pair) > tree_.total(node, pair); });
  }
  [[nodiscard]] bool exposed(Name queue) const {
    return std::ranges::all_of(their_side(queue), [&](Name node) { return over(node); });
  }

  [[nodiscard]] bool has_advantage(Name queue) const {
    Usage rest = demand_;
    for (Name node : my_side(queue)) {
      bool within = true;
      for (auto& [pair, amount] : rest) {
        within &= tree_.use(node, pair) + amount <= tree_.total(node, pair);
        amount = std::max<Amount>(0, amount - tree_.spare(node, pair));
      }
      if (within) return true;
    }
    return false;
  }

  [[nodiscard]] Classed classify(const PlainHolder* holder) const {
    if (holder->queue == job_.queue) return {Class::kOwn, holder, kInClusterQueue};
    if (has_advantage(holder->queue)) return {Class::kAdvantage, holder, kInCohortReclamation};
    const bool low = policy_.borrow_within_cohort != PreemptionPolicy::kNever && holder->priority < job_.priority &&
                     holder->priority <= policy_.max_priority_threshold.value_or(holder->priority);
    return {Class::kPriority, holder, low ? kInCohortReclaimWhileBorrowing : kInCohortReclamation};
  }

  [[nodiscard]] std::vector<Classed> classify() const {
    std::vector<Classed> list;
    for (const PlainHolder* holder : candidates_) {
      if (exposed(holder->queue)) list.push_back(classify(holder));
    }
    const auto place = [&](const Classed& c) { return std::tuple(!c.holder->evicted, c.kind, rank(*c.holder)); };
    std::sort(list.begin(), list.end(), [&](const Classed& a, const Classed& b) { return place(a) < place(b); });
    return list;
  }

  [[nodiscard]] bool fits(bool borrowing) const {
    return std::ranges::all_of(demand_, [&](const auto& entry) {
      const auto& [pair, amount] = entry;
      return amount <= tree_.available(job_.queue, pair) &&
             (borrowing || tree_.use(job_.queue, pair) + amount <= tree_.total(job_.queue, pair));
    });
  }

  void take(const PlainHolder* holder, PreemptionReason reason) {
    tree_.add(holder->queue, holder->usage, -1);
    taken_.push_back({holder, reason});
  }

  // Section 4.3.
  Victims fill_back(bool borrowing) {
    Victims victims{{taken_.back().holder->key, taken_.back().reason}};
    for (auto taken = taken_.rbegin() + 1; taken != taken_.rend(); ++taken) {
      tree_.add(taken->holder->queue, taken->holder->usage, 1);
      if (fits(borrowing)) continue;
      tree_.add(taken->holder->queue, taken->holder->usage, -1);
      victims[taken->holder->key] = taken->reason;
    }
    return victims;
  }

  // Section 6.2.
  bool live(Name node) {
    const bool has_candidates =
        !lists_[node].empty() || std::ranges::any_of(tree_.children(node), [&](Name child) { return live(child); });
    return has_candidates && (on_path(node) || tree_.borrowing(node));
  }

  std::string pick(Name node) {
    if (tree_.children(node).empty()) return node;
    Lines options = tree_.children(node);
    std::erase_if(options, [&](Name child) { return !live(child); });
    const auto weight = [&](Name child) { return std::pair(tree_.share(child), lists_[child].empty()); };
    const auto highest = weight(std::ranges::max(options, {}, weight));
    std::erase_if(options, [&](Name child) { return weight(child) != highest; });
    const bool cohorts = highest.second;
    open_tie_ |= cohorts && options.size() > 1;
    if (cohorts) return pick(options.front());
    return std::ranges::min(options, {}, [&](Name queue) { return rank(*lists_[queue].front()); });
  }

  // Section 6.3.
  bool passes(const PlainHolder& holder, FairStrategy strategy) {
    const std::string theirs = their_side(holder.queue).back();
    const auto mine = tree_.share(my_side(holder.queue).back());
    if (strategy == FairStrategy::kLessThanInitialShare) return mine < tree_.share(theirs);
    tree_.add(holder.queue, holder.usage, -1);
    const bool result = mine <= tree_.share(theirs);
    tree_.add(holder.queue, holder.usage, 1);
    return result;
  }

  bool take_and_test(const PlainHolder* holder, PreemptionReason reason) {
    take(holder, reason);
    tree_.add(job_.queue, demand_, -1);
    const bool result = fits(true);
    tree_.add(job_.queue, demand_, 1);
    return result;
  }

  // Section 6.4.
  bool first_pass(FairStrategy strategy) {
    const bool within_nominal = !over(job_.queue);
    while (live(path_.back())) {
      const std::string queue = pick(path_.back());
      const bool own = queue == job_.queue;
      auto& list = lists_[queue];
      for (; !own && !within_nominal && !list.empty() && !passes(*list.front(), strategy); list.pop_front()) {
        set_aside_[queue].push_back(list.front());
      }
      if (list.empty()) continue;
      const PreemptionReason foreign = within_nominal ? kInCohortReclamation : kInCohortFairSharing;
      if (take_and_test(list.front(), own ? kInClusterQueue : foreign)) return true;
      list.pop_front();
    }
    return false;
  }

  // Section 6.5.
  bool second_pass() {
    lists_ = set_aside_;
    while (live(path_.back())) {
      const PlainHolder* first = std::exchange(lists_[pick(path_.back())], {}).front();
      if (passes(*first, FairStrategy::kLessThanInitialShare) && take_and_test(first, kInCohortFairSharing))
        return true;
    }
    return false;
  }

  PlainTree tree_;
  const Job& job_;
  Lines path_;
  Preemption policy_;
  Usage demand_;
  std::vector<Pair> needed_;
  std::vector<const PlainHolder*> candidates_;
  std::vector<Taken> taken_;
  Lists lists_;
  Lists set_aside_;
  bool open_tie_ = false;
};

}  // namespace

std::optional<Victims> plain_victims(const KubeScheduler& scheduler, const Job& job, const Admission& admission) {
  PlainSearch search(scheduler, job, admission);
  const auto& fair_sharing = scheduler.state().options().fair_sharing;
  return fair_sharing ? search.fair(fair_sharing->strategy) : search.classical();
}

}  // namespace allot::test
