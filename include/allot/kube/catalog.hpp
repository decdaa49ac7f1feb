// What exists in the cluster, as far as the functions of `kube` look it up.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <absl/container/node_hash_map.h>
#include <absl/hash/hash.h>

#include "allot/base/detail/index.hpp"
#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/devices.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/api/queues.hpp"
#include "allot/kube/api/training.hpp"

namespace allot::kube {
namespace detail {

struct NameHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view name) const { return allot::detail::hash_text(name); }
};

/// Objects are too large to move whenever a table grows.
template <class T>
using NameMap = absl::node_hash_map<std::string, T, NameHash, std::equal_to<>>;

template <class T>
[[nodiscard]] const T* find_name(const NameMap<T>& map, std::string_view name) {
  if (map.empty()) return nullptr;
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

/// The LimitRanges of one namespace, and their items combined: docs/rules/jobs.md 3.3, step 2.
struct NamespaceLimits {
  LimitRangeItem container{};
  LimitRangeItem pod{};
  std::vector<LimitRange> ranges{};

  void combine(const LimitRange& range) {
    const auto merge = [](ResourceList& into, const ResourceList& from, auto wins) {
      for (const auto& [name, quantity] : from) {
        if (const Quantity* known = into.find(name); known == nullptr || wins(quantity, *known)) into[name] = quantity;
      }
    };
    const auto never = [](const Quantity& /*later*/, const Quantity& /*first*/) { return false; };
    for (const LimitRangeItem& item : range.limits) {
      if (item.type != "Container" && item.type != "Pod") continue;
      LimitRangeItem& all = item.type == "Pod" ? pod : container;
      merge(all.max, item.max, std::less<>());
      merge(all.min, item.min, std::greater<>());
      merge(all.default_limit, item.default_limit, never);
      merge(all.default_request, item.default_request, never);
    }
  }

  void recombine() {
    container = pod = {};
    for (const LimitRange& range : ranges) combine(range);
  }
};

template <class T, class... Kinds>
concept OneOf = (std::same_as<T, Kinds> || ...);

template <class T>
concept ClusterScoped = OneOf<T, ResourceFlavor, ClusterQueue, AdmissionCheck, WorkloadPriorityClass, PriorityClass,
                              RuntimeClass, Namespace, DeviceClass>;

/// A ClusterTrainingRuntime is kept under the empty namespace.
template <class T>
concept Namespaced = OneOf<T, LocalQueue, ResourceClaimTemplate, TrainingRuntime>;

template <class T>
using NamespaceMap = NameMap<NameMap<T>>;

struct CatalogAccess;

}  // namespace detail

/// A configuration, and objects by name. It does not validate them. What `find` returns lasts until the next change.
class Catalog {
 public:
  Catalog() = default;
  explicit Catalog(Configuration configuration) : configuration_(std::move(configuration)) {}

  [[nodiscard]] const Configuration& configuration() const { return configuration_; }
  void configure(Configuration configuration) { configuration_ = std::move(configuration); }

  /// Adds the object, or replaces the one of its name.
  template <detail::ClusterScoped Object>
  void apply(Object object) {
    std::string name = object.metadata.name;
    if constexpr (std::same_as<Object, PriorityClass>) {
      erase<Object>(name);
      if (object.global_default) global_defaults_.emplace(object.value, name);
    }
    std::get<detail::NameMap<Object>>(objects_).insert_or_assign(std::move(name), std::move(object));
  }

  template <detail::Namespaced Object>
  void apply(Object object) {
    detail::NameMap<Object>& objects = std::get<detail::NamespaceMap<Object>>(namespaced_)[object.metadata.ns];
    std::string name = object.metadata.name;
    objects.insert_or_assign(std::move(name), std::move(object));
  }

  /// Where the defaults of a namespace's LimitRanges differ, the one that was applied first wins.
  void apply(LimitRange range) {
    detail::NamespaceLimits& limits = limits_[range.metadata.ns];
    const auto known = std::ranges::find(limits.ranges, range.metadata.name, &Catalog::name_of);
    if (known == limits.ranges.end()) {
      limits.combine(limits.ranges.emplace_back(std::move(range)));
    } else {
      *known = std::move(range);
      limits.recombine();
    }
  }

  template <detail::ClusterScoped Object>
  void erase(std::string_view name) {
    if constexpr (std::same_as<Object, PriorityClass>) {
      if (const auto* known = find<PriorityClass>(name)) global_defaults_.erase({known->value, known->metadata.name});
    }
    std::get<detail::NameMap<Object>>(objects_).erase(name);
  }

  template <detail::Namespaced Object>
  void erase(std::string_view ns, std::string_view name) {
    auto& namespaces = std::get<detail::NamespaceMap<Object>>(namespaced_);
    const auto objects = namespaces.find(ns);
    if (objects == namespaces.end()) return;
    objects->second.erase(name);
    if (objects->second.empty()) namespaces.erase(objects);
  }

  template <std::same_as<LimitRange> Object>
  void erase(std::string_view ns, std::string_view name) {
    const auto limits = limits_.find(ns);
    if (limits == limits_.end()) return;
    std::erase_if(limits->second.ranges, [name](const LimitRange& range) { return name_of(range) == name; });
    limits->second.recombine();
    if (limits->second.ranges.empty()) limits_.erase(limits);
  }

  /// Null if there is none.
  template <detail::ClusterScoped Object>
  [[nodiscard]] const Object* find(std::string_view name) const {
    return detail::find_name(std::get<detail::NameMap<Object>>(objects_), name);
  }

  template <detail::Namespaced Object>
  [[nodiscard]] const Object* find(std::string_view ns, std::string_view name) const {
    const auto* objects = detail::find_name(std::get<detail::NamespaceMap<Object>>(namespaced_), ns);
    return objects == nullptr ? nullptr : detail::find_name(*objects, name);
  }

 private:
  friend detail::CatalogAccess;

  static std::string_view name_of(const LimitRange& range) { return range.metadata.name; }

  detail::NameMap<detail::NamespaceLimits> limits_;
  Configuration configuration_;
  std::tuple<detail::NameMap<ResourceFlavor>, detail::NameMap<ClusterQueue>, detail::NameMap<AdmissionCheck>,
             detail::NameMap<WorkloadPriorityClass>, detail::NameMap<PriorityClass>, detail::NameMap<RuntimeClass>,
             detail::NameMap<Namespace>, detail::NameMap<DeviceClass>>
      objects_;
  std::tuple<detail::NamespaceMap<LocalQueue>, detail::NamespaceMap<ResourceClaimTemplate>,
             detail::NamespaceMap<TrainingRuntime>>
      namespaced_;
  std::set<std::pair<std::int32_t, std::string>> global_defaults_;
};

struct detail::CatalogAccess {
  [[nodiscard]] static const NamespaceLimits* limits(const Catalog& catalog, std::string_view ns) {
    return find_name(catalog.limits_, ns);
  }

  [[nodiscard]] static const NameMap<DeviceClass>& device_classes(const Catalog& catalog) {
    return std::get<NameMap<DeviceClass>>(catalog.objects_);
  }

  /// Of the classes with `globalDefault`, the lowest.
  [[nodiscard]] static const PriorityClass* default_priority_class(const Catalog& catalog) {
    const auto& defaults = catalog.global_defaults_;
    return defaults.empty() ? nullptr : catalog.find<PriorityClass>(defaults.begin()->second);
  }
};

}  // namespace allot::kube
