// The objects of a batch that neither the quota tree nor the LocalQueues keep.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/cohort_tree.hpp"

namespace allot::detail {

template <class = Lazy>
class ClusterObjects {
 public:
  /// A namespace that is not known has none.
  [[nodiscard]] const Labels& labels(std::string_view ns) const {
    const auto found = namespaces_.find(ns);
    return found == namespaces_.end() ? no_labels_ : found->second;
  }

  /// Returns the labels that it had.
  Labels put(const Namespace& object) { return std::exchange(namespaces_[object.name], object.labels); }
  /// Returns whether it is new or has changed.
  bool put(const PriorityClass& object) {
    const auto [place, added] = priority_classes_.try_emplace(object.name, object.value);
    return std::exchange(place->second, object.value) != object.value || added;
  }
  void remove_namespace(const std::string& name) { namespaces_.erase(name); }
  void remove_priority_class(const std::string& name) { priority_classes_.erase(name); }

  /// Each by name.
  void list(std::vector<Namespace>& namespaces, std::vector<PriorityClass>& priority_classes) const {
    for (const auto& [name, own_labels] : namespaces_) namespaces.push_back({name, own_labels});
    for (const auto& [name, value] : priority_classes_) priority_classes.push_back({name, value});
  }

 private:
  std::map<std::string, Labels, std::less<>> namespaces_;
  std::map<std::string, std::int32_t, std::less<>> priority_classes_;
  Labels no_labels_;
};

}  // namespace allot::detail
