// One of the two schedulers of a comparison, indexed for questions about each of its workloads.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "allot/analysis/difference.hpp"
#include "allot/analysis/lint.hpp"
#include "allot/engine/scheduler.hpp"
#include "allot/policy/earliest_start.hpp"

namespace allot::detail {

template <Domain D>
class DiffSide {
 public:
  using Key = typename D::Key;

  DiffSide(const Scheduler<D>& scheduler, const std::vector<Key>& loop)
      : scheduler_(scheduler), known_(scheduler.configuration()), loop_(loop.begin(), loop.end()) {
    std::erase_if(known_.queues, [&](const ClusterQueue<D>& queue) { return is_gone(queue.name); });
    for (LocalQueue& queue : known_.local_queues) {
      queue.consumed.clear();  // It moves with each admission, and is no setting.
      local_queues_[{queue.ns, queue.name}] = queue.stop_policy;
    }
    if (known_.topologies.empty() || scheduler.state().options().skip_placement) return;
    idle_.emplace(scheduler.state());
    for (const Key& key : scheduler.keys()) static_cast<void>(idle_->release(key));
  }
  DiffSide(const DiffSide&) = delete;  // Its index points into its configuration.
  DiffSide& operator=(const DiffSide&) = delete;
  ~DiffSide() = default;

  [[nodiscard]] const Scheduler<D>& scheduler() const { return scheduler_; }
  /// Without the queues that only wait to drain.
  [[nodiscard]] const CohortTree<D>& configuration() const { return known_; }
  [[nodiscard]] bool loops(const Key& key) const { return loop_.contains(key); }

  [[nodiscard]] std::optional<Stranded<D>> stranded(const Key& key, const Status& status,
                                                    const LintOptions& wording) const {
    if (status.finished || status.deactivated) return std::nullopt;
    Workload<D> workload = *scheduler_.workload(key);
    Stranded<D> result{key, scheduler_.cluster_queue(key)};
    result.running = status.admission.has_value();
    const auto because = [&result](Cause cause) {
      result.cause = cause;
      return std::optional(std::move(result));
    };
    const auto door = local_queues_.find(Address(workload.ns, workload.local_queue));
    if (!result.queue.empty() && is_gone(result.queue)) return because(Cause::kNoClusterQueue);
    if (workload.queue.empty() && door == local_queues_.end()) return because(Cause::kNoLocalQueue);
    if (result.queue.empty()) return because(Cause::kNoClusterQueue);
    if (result.running) return std::nullopt;

    if (workload.queue.empty() && door->second != StopPolicy::kNone) return because(Cause::kLocalQueueStopped);
    const Node queue = *scheduler_.state().queue(result.queue);
    result.inactive = queue.inactive();
    if (result.inactive) return because(Cause::kQueueInactive);
    if (queue.under_cycle()) return because(Cause::kCohortCycle);
    if (workload.misconfigured) return because(Cause::kMisconfigured);
    if (status.waiting == WaitReason::kMisconfigured) return because(Cause::kWrongNamespace);
    workload.queue = result.queue;
    std::optional<LintFinding> finding = lint(scheduler_.state(), workload, wording);
    if (finding) result.message = std::move(finding->message);
    return finding || has_no_place(std::move(workload)) ? because(Cause::kTooLarge) : std::nullopt;
  }

 private:
  using Address = std::pair<std::string_view, std::string_view>;

  [[nodiscard]] bool is_gone(const std::string& name) const {
    const std::optional<Node> queue = scheduler_.state().queue(name);
    return !queue || queue->inactive() == InactiveReason::kTerminating;
  }

  // Its status would not tell: behind a head, or short of quota, it has not been tried on the machines.
  [[nodiscard]] bool has_no_place(Workload<D> workload) const {
    workload.replaces.reset();
    return idle_ && earliest_start(*idle_, Request<D>{workload, scheduler_.now()}, scratch_).outlook == Outlook::kNever;
  }

  const Scheduler<D>& scheduler_;
  CohortTree<D> known_;
  absl::flat_hash_set<Key, absl::Hash<Key>> loop_;
  absl::flat_hash_map<Address, StopPolicy> local_queues_;
  std::optional<State<D>> idle_;  // With nothing running, where placement counts.
  mutable Scratch scratch_;
};

}  // namespace allot::detail
