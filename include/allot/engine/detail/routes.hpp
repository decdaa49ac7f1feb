// How workloads reach their queues.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "allot/base/detail/index.hpp"
#include "allot/engine/detail/record.hpp"
#include "allot/model/cohort_tree.hpp"

namespace allot::detail {

/// A LocalQueue, existing or only named by workloads; or the direct way from a namespace to a ClusterQueue.
struct Route {
  Id line = kNone;         ///< Of its ClusterQueue, if that exists and the route is running.
  Id queue = kNone;        ///< The node of that line.
  Id first = kNone;        ///< Its workloads, in every state.
  Id last_bucket = kNone;  ///< Where its next workload will most likely be filed.
  bool accepted = false;   ///< The ClusterQueue serves its namespace.
  bool plain = false;      ///< It leads to an active queue without admission checks.
  bool exists = false;
  bool direct = false;
  bool in_use = false;
  StopPolicy stop_policy = StopPolicy::kNone;
  std::string ns;
  std::string name;
  std::string cluster_queue;

  [[nodiscard]] bool running() const { return exists && stop_policy == StopPolicy::kNone; }
};

template <class = Lazy>
class Routes {
 public:
  Route& operator[](Id id) { return routes_[id]; }
  const Route& operator[](Id id) const { return routes_[id]; }
  [[nodiscard]] Id end() const { return routes_.end(); }

  [[nodiscard, gnu::flatten]] Id find(std::string_view ns, std::string_view name, bool direct) const {
    return index_.find(hash_text(ns, name), [&](Id id) {
      return same_text(routes_[id].name, name) && same_text(routes_[id].ns, ns) && routes_[id].direct == direct;
    });
  }

  Id add(std::string_view ns, std::string_view name, bool direct) {
    const Id id = routes_.acquire();
    routes_[id] = {.exists = direct,
                   .direct = direct,
                   .in_use = true,
                   .ns = std::string(ns),
                   .name = std::string(name),
                   .cluster_queue = std::string(direct ? name : "")};
    index_.insert(hash_text(ns, name), id);
    return id;
  }

  void join(Id id, Id slot, Column<Record>& records) {
    Record& record = records[slot];
    record.route = id;
    record.previous_on_route = kNone;
    record.next_on_route = std::exchange(routes_[id].first, slot);
    if (record.next_on_route != kNone) records[record.next_on_route].previous_on_route = slot;
  }

  void part(Id slot, Column<Record>& records) {
    const Record& record = records[slot];
    (record.previous_on_route == kNone ? routes_[record.route].first
                                       : records[record.previous_on_route].next_on_route) = record.next_on_route;
    if (record.next_on_route != kNone) records[record.next_on_route].previous_on_route = record.previous_on_route;
    drop_if_unused(record.route);
  }

  void drop_if_unused(Id id) {
    Route& route = routes_[id];
    if (route.first != kNone || (route.exists && !route.direct)) return;
    index_.erase(hash_text(route.ns, route.name), id);
    route = {};
    routes_.release(id);
  }

 private:
  Slab<Route, FlatColumn> routes_;
  Index index_;
};

}  // namespace allot::detail
