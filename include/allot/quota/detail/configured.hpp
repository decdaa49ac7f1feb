// The configuration as its author wrote it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/cohort_tree.hpp"
#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

enum class ObjectId : std::uint32_t {};

/// Objects of one kind. `put` numbers them by name, and `append` changes no number. Versions of a `Configured` share
/// the objects that did not change, so the address of one tells whether it did.
template <class T, DenseId I = ObjectId>
class ObjectsByName {
 public:
  [[nodiscard]] std::uint32_t size() const { return size_of(items_); }
  [[nodiscard]] IdRange<I> ids() const { return items_.ids(); }
  [[nodiscard]] bool has(I position) const { return items_.has(position); }
  const T& operator[](I position) const { return *items_[position].object; }

  [[nodiscard]] I position(std::string_view name) const {
    const auto found = place_of(name);
    return found != by_name_.end() && (*this)[*found].name == name ? *found : kNone;
  }
  [[nodiscard]] const T* find(std::string_view name) const {
    const I found = position(name);
    return found == kNone ? nullptr : &(*this)[found];
  }

  /// The positions in the order of their names: all, and those before `name`.
  [[nodiscard]] std::span<const I> by_name() const { return by_name_; }
  [[nodiscard]] std::span<const I> before(std::string_view name) const { return {by_name_.begin(), place_of(name)}; }

  /// For a name that is new.
  I append(const T& object) {
    by_name_.insert(place_of(object.name), items_.end_id());
    items_.push_back({std::make_shared<const T>(object)});
    return id_at<I>(items_.size() - 1);
  }

  /// Returns the one of that name that was there.
  std::shared_ptr<const T> replace(I position, const T& object) {
    return std::exchange(items_[position].object, std::make_shared<const T>(object));
  }

  /// Its removal was asked for, and waits until nothing uses it.
  [[nodiscard]] bool leaving(I position) const { return items_[position].leaving; }

  /// Calls off the objects' removal, if that is waiting. Returns whether anything changed.
  bool put(const std::vector<T>& objects) {
    bool changed = false;
    std::vector<Item> added;
    for (const T& object : objects) {
      const I known = position(object.name);
      if (known != kNone) {
        changed |= std::exchange(items_[known].leaving, false);
        if ((*this)[known] == object) continue;
      }
      (known == kNone ? added.emplace_back() : items_[known]).object = std::make_shared<const T>(object);
      changed = true;
    }
    if (!std::ranges::is_sorted(by_name_)) {
      IdVector<I, Item> sorted;
      sorted.reserve(items_.size());
      for (const I id : by_name_) sorted.push_back(std::move(items_[id]));
      items_ = std::move(sorted);
      renumber();
    }
    if (added.empty()) return changed;
    const auto name_less = [](const Item& a, const Item& b) { return a.object->name < b.object->name; };
    std::sort(added.begin(), added.end(), name_less);
    IdVector<I, Item> merged(items_.size() + added.size());
    std::merge(std::move_iterator(items_.begin()), std::move_iterator(items_.end()), added.begin(), added.end(),
               merged.begin(), name_less);
    items_ = std::move(merged);
    renumber();
    return true;
  }

  /// Removes the objects of that kind, and those that were waiting to go, unless they are in use. Returns whether
  /// anything changed. It follows `put`.
  template <class InUse>
  bool remove(const std::vector<ObjectName>& objects, ObjectKind kind, const InUse& in_use) {
    bool changed = false;
    for (const ObjectName& object : objects) {
      const I found = object.kind == kind ? position(object.name) : kNone;
      changed |= found != kNone && !std::exchange(items_[found].leaving, true);
    }
    const auto gone =
        std::ranges::remove_if(items_, [&](const Item& i) { return i.leaving && !in_use(i.object->name); });
    items_.resize(items_.size() - gone.size());
    renumber();
    return changed || !gone.empty();
  }
  bool remove(const std::vector<ObjectName>& objects, ObjectKind kind) {
    return !objects.empty() && remove(objects, kind, [](std::string_view /*name*/) { return false; });
  }

  [[nodiscard]] std::vector<T> contents() const {
    std::vector<T> result;
    result.reserve(items_.size());
    for (const I id : by_name_) result.push_back((*this)[id]);
    return result;
  }

 private:
  struct Item {
    std::shared_ptr<const T> object;
    bool leaving = false;
  };
  [[nodiscard]] auto place_of(std::string_view name) const {
    return std::ranges::partition_point(by_name_, [&](I id) { return (*this)[id].name < name; });
  }
  void renumber() {
    by_name_.clear();
    for (const I id : items_.ids()) by_name_.push_back(id);
  }

  IdVector<I, Item> items_;
  std::vector<I> by_name_;
};

[[nodiscard]] inline bool lists_flavor(const std::vector<ResourceGroup>& groups, std::string_view name) {
  return std::any_of(groups.begin(), groups.end(), [&](const ResourceGroup& group) {
    return std::any_of(group.flavors.begin(), group.flavors.end(), [&](const auto& f) { return f.flavor == name; });
  });
}

[[nodiscard]] inline bool covers_all_flavors(const CheckRule& rule, const std::vector<ResourceGroup>& groups) {
  const auto& named = rule.on_flavors;
  return named.empty() || std::all_of(groups.begin(), groups.end(), [&](const ResourceGroup& group) {
           return std::all_of(group.flavors.begin(), group.flavors.end(), [&](const FlavorQuotas& flavor) {
             return std::find(named.begin(), named.end(), flavor.flavor) != named.end();
           });
         });
}

/// Never changed while it is shared. A queue's position is also its node id.
template <Domain D>
struct Configured {
  ObjectsByName<Flavor<D>, FlavorId> flavors;
  ObjectsByName<Cohort> cohorts;
  ObjectsByName<ClusterQueue<D>, NodeId> queues;
  ObjectsByName<AdmissionCheck> checks;
  ObjectsByName<Topology> topologies;

  /// Returns whether anything changed. `occupied(name)` says whether workloads hold quota in a queue.
  template <class Occupied>
  bool apply(const CohortTree<D>& batch, const Occupied& occupied) {
    bool changed = flavors.put(batch.flavors);
    changed |= cohorts.put(batch.cohorts);
    changed |= queues.put(batch.queues);
    changed |= checks.put(batch.checks);
    changed |= topologies.put(batch.topologies);
    changed |= cohorts.remove(batch.removed, ObjectKind::kCohort);
    changed |= queues.remove(batch.removed, ObjectKind::kClusterQueue, occupied);
    changed |= flavors.remove(batch.removed, ObjectKind::kFlavor, [&](std::string_view name) {
      return any_queue([&](const ClusterQueue<D>& queue) { return lists_flavor(queue.resource_groups, name); });
    });
    changed |= topologies.remove(batch.removed, ObjectKind::kTopology, [&](std::string_view name) {
      for (const FlavorId flavor : flavors.ids()) {
        if (flavors[flavor].topology == name) return true;
      }
      return false;
    });
    changed |= checks.remove(batch.removed, ObjectKind::kAdmissionCheck, [&](std::string_view name) {
      return any_queue([&](const ClusterQueue<D>& queue) {
        return std::any_of(queue.checks.begin(), queue.checks.end(),
                           [&](const auto& rule) { return rule.name == name; });
      });
    });
    return changed;
  }

 private:
  template <class Predicate>
  [[nodiscard]] bool any_queue(const Predicate& predicate) const {
    for (const NodeId queue : queues.ids()) {
      if (predicate(queues[queue])) return true;
    }
    return false;
  }
};

}  // namespace allot::detail
