// How workloads reach their ClusterQueues.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/engine/detail/linked_list.hpp"
#include "allot/engine/detail/lists_by_name.hpp"
#include "allot/model/cohort_tree.hpp"

namespace allot::detail {

/// A LocalQueue, existing or only named by workloads; or the direct way from a namespace to a ClusterQueue.
struct LocalQueueState {
  NodeId queue = kNone;             ///< Its ClusterQueue, if that exists and this is running.
  PendingQueueId pending = kNone;   ///< Of that queue.
  ShapeGroupId last_group = kNone;  ///< Where its next workload will most likely wait.
  bool accepted = false;            ///< The ClusterQueue serves its namespace.
  bool plain = false;               ///< It leads to an active queue without admission checks.
  bool by_usage = false;            ///< That queue is ordered by the usage of its LocalQueues.
  bool exists = false;
  bool direct = false;
  StopPolicy stop_policy = StopPolicy::kNone;
  std::string ns{};
  std::string name{};
  std::string cluster_queue{};
  double weight = 1.0;
  std::vector<ResourceUsage> consumed{};  ///< As configured.

  [[nodiscard]] bool running() const { return exists && stop_policy == StopPolicy::kNone; }
};

/// One lasts while it is configured, or a workload names it.
template <class = Lazy>
class LocalQueues {
 public:
  [[gnu::always_inline]] LocalQueueState& operator[](LocalQueueId id) { return entries_[id].state; }
  [[gnu::always_inline]] const LocalQueueState& operator[](LocalQueueId id) const { return entries_[id].state; }

  [[nodiscard, gnu::flatten]] LocalQueueId find(std::string_view ns, std::string_view name, bool direct) const {
    return index_.find(hash_text(ns, name), [&](LocalQueueId id) {
      const LocalQueueState& known = entries_[id].state;
      return known.name == name && known.ns == ns && known.direct == direct;
    });
  }

  [[gnu::noinline]] LocalQueueId add(std::string_view ns, std::string_view name, bool direct) {
    const LocalQueueId id = entries_.acquire();
    entries_[id] = {.state = {.exists = direct,
                              .direct = direct,
                              .ns = std::string(ns),
                              .name = std::string(name),
                              .cluster_queue = std::string(direct ? name : "")},
                    .in_use = true};
    index_.insert(hash_text(ns, name), id);
    by_namespace_.add(id, field(&LocalQueueState::ns));
    by_cluster_queue_.add(id, field(&LocalQueueState::cluster_queue));
    return id;
  }

  /// The only way to change that field.
  void set_cluster_queue(LocalQueueId id, std::string_view name) {
    by_cluster_queue_.remove(id, field(&LocalQueueState::cluster_queue));
    entries_[id].state.cluster_queue = name;
    by_cluster_queue_.add(id, field(&LocalQueueState::cluster_queue));
  }

  void join(LocalQueueId id, WorkloadId workload) {
    members_.reach(workload);
    link_first(entries_[id].first, workload, MemberLinks{this});
  }
  void leave(LocalQueueId id, WorkloadId workload) {
    unlink(entries_[id].first, workload, MemberLinks{this});
    drop_if_unused(id);
  }

  void drop_if_unused(LocalQueueId id) {
    const Entry& entry = entries_[id];
    if (entry.first == kNone && (!entry.state.exists || entry.state.direct)) drop(id);
  }

  template <class Visitor>
  void for_each(const Visitor& visit) const {
    for (const LocalQueueId id : entries_.ids()) {
      if (entries_[id].in_use) visit(id);
    }
  }
  template <class Visitor>
  void for_each_in(std::string_view ns, const Visitor& visit) const {
    by_namespace_.for_each(ns, field(&LocalQueueState::ns), visit);
  }
  template <class Visitor>
  void for_each_naming(std::string_view cluster_queue, const Visitor& visit) const {
    by_cluster_queue_.for_each(cluster_queue, field(&LocalQueueState::cluster_queue), visit);
  }

  /// Its workloads in every state, the newest first.
  template <class Visitor>
  void for_each_workload(LocalQueueId id, const Visitor& visit) const {
    for (WorkloadId each = entries_[id].first; each != kNone; each = members_[each].next) visit(each);
  }

 private:
  struct Entry {
    WorkloadId first = kNone;
    LocalQueueState state{};

    bool in_use = false;
  };
  struct MemberLinks {
    LocalQueues* owner;
    Neighbours<WorkloadId>& operator()(WorkloadId id) const { return owner->members_[id]; }
  };

  [[nodiscard]] auto field(std::string LocalQueueState::* member) const {
    return [this, member](LocalQueueId id) -> std::string_view { return entries_[id].state.*member; };
  }

  [[gnu::noinline]] void drop(LocalQueueId id) {
    const LocalQueueState& gone = entries_[id].state;
    by_namespace_.remove(id, field(&LocalQueueState::ns));
    by_cluster_queue_.remove(id, field(&LocalQueueState::cluster_queue));
    index_.erase(hash_text(gone.ns, gone.name), id);
    entries_[id] = {};
    entries_.release(id);
  }

  Slab<LocalQueueId, Entry, IdVector> entries_;
  Index<LocalQueueId> index_;
  ListsByName<LocalQueueId> by_namespace_;
  ListsByName<LocalQueueId> by_cluster_queue_;
  Column<WorkloadId, Neighbours<WorkloadId>> members_;
};

}  // namespace allot::detail
