// Flavors, queues, classes and the like: into one batch for the scheduler, and then into the catalog.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/engine/scheduler.hpp"
#include "allot/kube/catalog.hpp"
#include "allot/kube/cluster/change.hpp"
#include "allot/kube/cluster/detail/cluster_state.hpp"
#include "allot/kube/convert.hpp"
#include "allot/kube/convert_topology.hpp"
#include "allot/kube/object.hpp"
#include "allot/kube/validate/core.hpp"
#include "allot/kube/validate/queues.hpp"

namespace allot::kube::detail {

using Tree = CohortTree<Domain>;

/// Where the objects of one kind go in a `Tree`, and what its errors call that list.
template <class Item>
struct TreeList {
  std::vector<Item> Tree::* list;
  ObjectKind kind;
  std::string_view name;
};

constexpr TreeList<Flavor<Domain>> list_for(const ResourceFlavor& /*object*/) {
  return {&Tree::flavors, ObjectKind::kFlavor, "flavors"};
}
constexpr TreeList<allot::Topology> list_for(const Topology& /*object*/) {
  return {&Tree::topologies, ObjectKind::kTopology, "topologies"};
}
constexpr TreeList<allot::Cohort> list_for(const Cohort& /*object*/) {
  return {&Tree::cohorts, ObjectKind::kCohort, "cohorts"};
}
constexpr TreeList<allot::ClusterQueue<Domain>> list_for(const ClusterQueue& /*object*/) {
  return {&Tree::queues, ObjectKind::kClusterQueue, "queues"};
}
constexpr TreeList<allot::AdmissionCheck> list_for(const AdmissionCheck& /*object*/) {
  return {&Tree::checks, ObjectKind::kAdmissionCheck, "checks"};
}
constexpr TreeList<allot::LocalQueue> list_for(const LocalQueue& /*object*/) {
  return {&Tree::local_queues, ObjectKind::kLocalQueue, "local_queues"};
}
constexpr TreeList<allot::Namespace> list_for(const Namespace& /*object*/) {
  return {&Tree::namespaces, ObjectKind::kNamespace, "namespaces"};
}
constexpr TreeList<allot::PriorityClass> list_for(const WorkloadPriorityClass& /*object*/) {
  return {&Tree::priority_classes, ObjectKind::kPriorityClass, "priority_classes"};
}

template <class = void>
class ConfigurationBatch {
 public:
  ConfigurationBatch(ClusterState<>& state, std::vector<Notice>& notices)
      : state_(state), catalog_(&state.catalog), notices_(&notices) {}

  /// `commit` moves from the object.
  void add(Object& object, bool erased, Origin origin) {
    const bool taken = std::visit(
        [&](const auto& typed) {
          if (!erased && !may_replace(typed, origin)) return false;
          if constexpr (requires { list_for(typed); }) erased ? remove(typed) : put(typed, origin);
          return true;
        },
        object);
    if (taken) entries_.push_back({&object, erased, origin});
  }

  /// All or nothing. Returns whether anything was applied.
  bool commit(Time now) {
    if (entries_.empty()) return false;
    Scheduler<Domain>& scheduler = state_.scheduler;
    if (const Result<> applied = scheduler.apply(tree_, now); !applied) {
      const Error& error = applied.error();
      notices_->push_back(
          {NoticeKind::kInvalid, origin_of(error), {error.code, "spec", error.path + ": " + error.message}});
      terminating_.removed.clear();
      return false;
    }
    for (const Entry& entry : entries_) {
      if (const Node* node = std::get_if<Node>(entry.object)) {
        const Result<> result = entry.erased ? scheduler.remove_machine(node->metadata.name, now)
                                             : scheduler.set_machine(to_model(*node), now);
        if (!result)
          notices_->push_back({NoticeKind::kInvalid,
                               entry.origin,
                               {result.error().code, "status.allocatable", result.error().message}});
        continue;
      }
      std::visit([&](auto& typed) { entry.erased ? forget(typed) : remember(typed); }, *entry.object);
      if (entry.object->index() == kIndexOf<Configuration>) {
        scheduler.set_options(to_options(catalog_->configuration()), now);
      }
    }
    return true;
  }

  /// A queue that is being deleted lasts while workloads hold quota in it, so call this once they are restored.
  void terminate(Time now) const {
    if (!terminating_.removed.empty()) (void)state_.scheduler.apply(terminating_, now);
  }

 private:
  struct Entry {
    Object* object;
    bool erased;
    Origin origin;
  };

  template <class T>
  [[nodiscard]] const T* earlier(const T& object) const {
    if constexpr (std::same_as<T, LocalQueue>) {
      return catalog_->find<T>(object.metadata.ns, object.metadata.name);
    } else {
      return catalog_->find<T>(object.metadata.name);
    }
  }

  template <class T>
  bool may_replace(const T& object, Origin origin) {
    if constexpr (OneOf<T, ResourceFlavor, ClusterQueue, LocalQueue, AdmissionCheck, PriorityClass>) {
      if constexpr (requires { validate_update(object, object); }) {
        const T* const before = earlier(object);
        if (before == nullptr) return true;
        // Another uid is another object: the first has been deleted.
        if (!object.metadata.uid.empty() && object.metadata.uid != before->metadata.uid) return true;
        const std::vector<Error> errors = validate_update(*before, object);
        for (const Error& error : errors) notices_->push_back({NoticeKind::kImmutable, origin, error});
        return errors.empty();
      }
    }
    return true;
  }

  template <class T>
  void put(const T& object, Origin origin) {
    const auto [list, kind, name] = list_for(object);
    (tree_.*list).push_back(to_model(object));
    origins_[name].push_back(origin);
    if (kind == ObjectKind::kCohort || kind == ObjectKind::kClusterQueue) last_node_ = origin;
    if (kind == ObjectKind::kClusterQueue && object.metadata.deletion_timestamp) {
      terminating_.removed.push_back({kind, object.metadata.name});
    }
  }

  template <class T>
  void remove(const T& object) {
    const ObjectKind kind = list_for(object).kind;
    tree_.removed.push_back({kind, object.metadata.name, kind == ObjectKind::kLocalQueue ? object.metadata.ns : ""});
  }

  // It moves from the object.
  template <class T>
  void remember(T& object) {
    if constexpr (std::same_as<T, AdmissionCheck>) state_.has_multi_kueue |= object.spec.controller_name == kMultiKueue;
    if constexpr (std::same_as<T, Configuration>) {
      catalog_->configure(std::move(object));
    } else if constexpr (requires { catalog_->apply(std::move(object)); }) {
      catalog_->apply(std::move(object));
    }
  }

  template <class T>
  void forget(const T& object) {
    if constexpr (std::same_as<T, Configuration>) {
      catalog_->configure(T{});
    } else if constexpr (requires { catalog_->erase<T>(object.metadata.ns, object.metadata.name); }) {
      catalog_->erase<T>(object.metadata.ns, object.metadata.name);
    } else if constexpr (requires { catalog_->erase<T>(object.metadata.name); }) {
      catalog_->erase<T>(object.metadata.name);
    }
  }

  // An error's path starts with the list and the position of the object at fault, or its message with a cohort's
  // name. One about the size of the whole tree goes to the last node.
  [[nodiscard]] Origin origin_of(const Error& error) const {
    for (const auto& [name, origins] : origins_) {
      for (std::size_t index = 0; index < origins.size(); ++index) {
        if (error.path.starts_with(concat(name, "[", index, "]")) ||
            (name == "cohorts" && error.path == name &&
             error.message.starts_with(concat("\"", tree_.cohorts[index].name, "\"")))) {
          return origins[index];
        }
      }
    }
    return last_node_;
  }

  ClusterState<>& state_;
  Catalog* catalog_;
  std::vector<Notice>* notices_;
  std::vector<Entry> entries_;
  Tree tree_;
  Tree terminating_;
  absl::flat_hash_map<std::string_view, std::vector<Origin>> origins_;  // By list, in its order.
  Origin last_node_ = 0;
};

}  // namespace allot::kube::detail
