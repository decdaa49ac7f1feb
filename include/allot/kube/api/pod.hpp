// Pod templates, and the objects that fill their gaps.
//
// What is only ever compared is *opaque*: any text that is equal exactly when the fields it stands for are, such as
// their JSON with sorted keys and without empty values. The fields that every conversion reads stand first.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/quantity.hpp"

namespace allot::kube {

/// Quantities by resource name, in the order of the names.
class ResourceList {
 public:
  struct Entry {
    std::string name{};
    Quantity quantity{};

    friend bool operator==(const Entry&, const Entry&) = default;
  };

  ResourceList() = default;
  ResourceList(std::initializer_list<Entry> entries) {
    for (const Entry& entry : entries) (*this)[entry.name] = entry.quantity;
  }

  /// Adds a zero if the name is absent.
  Quantity& operator[](std::string_view name) {
    auto place = std::ranges::lower_bound(entries_, name, {}, &ResourceList::name_of);
    if (place == entries_.end() || place->name != name) place = entries_.insert(place, {std::string(name), {}});
    return place->quantity;
  }

  /// Adds the entries of `other` whose names are absent.
  void fill_gaps(const ResourceList& other) {
    if (other.empty()) return;
    std::vector<Entry> merged;
    std::ranges::set_union(entries_, other.entries_, std::back_inserter(merged), {}, &Entry::name, &Entry::name);
    entries_ = std::move(merged);
  }

  /// Null if the name is absent.
  [[nodiscard]] const Quantity* find(std::string_view name) const {
    const auto place = std::ranges::lower_bound(entries_, name, {}, &ResourceList::name_of);
    return place == entries_.end() || place->name != name ? nullptr : &place->quantity;
  }

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  friend bool operator==(const ResourceList&, const ResourceList&) = default;

 private:
  static std::string_view name_of(const Entry& entry) { return entry.name; }

  std::vector<Entry> entries_;
};

struct Resources {
  ResourceList requests{};
  ResourceList limits{};

  friend bool operator==(const Resources&, const Resources&) = default;
};

struct EnvVar {
  std::string name{};
  std::string definition{};  ///< Opaque: `value` and `valueFrom`.

  friend bool operator==(const EnvVar&, const EnvVar&) = default;
};

struct Container {
  Resources resources{};
  std::string ports{};   ///< Opaque.
  bool sidecar = false;  ///< `restartPolicy: Always`. It matters in an init container.
  std::string name{};
  std::vector<EnvVar> env{};
  std::string rest{};  ///< Opaque: all other fields, the image among them.

  friend bool operator==(const Container&, const Container&) = default;
};

struct Taint {
  std::string key{};
  std::string value{};
  std::string effect{};

  friend bool operator==(const Taint&, const Taint&) = default;
};

struct Toleration {
  std::string key{};
  std::string op{};  ///< Empty counts as `Equal`.
  std::string value{};
  std::string effect{};
  std::optional<std::int64_t> toleration_seconds{};

  friend bool operator==(const Toleration&, const Toleration&) = default;
};

struct NodeSelectorTerm {
  std::vector<Requirement> match_expressions{};
  std::vector<Requirement> match_fields{};

  friend bool operator==(const NodeSelectorTerm&, const NodeSelectorTerm&) = default;
};

/// An entry of a pod's `resourceClaims`.
struct PodResourceClaim {
  std::string name{};
  std::string template_name{};  ///< Empty if it names a ResourceClaim instead.

  friend bool operator==(const PodResourceClaim&, const PodResourceClaim&) = default;
};

struct PodSpec {
  std::vector<Container> containers{};
  std::vector<Container> init_containers{};
  ResourceList overhead{};
  std::vector<Toleration> tolerations{};
  std::vector<NodeSelectorTerm> required_node_affinity{};
  Labels node_selector{};
  std::optional<std::int32_t> priority{};
  std::string runtime_class_name{};
  /// Opaque: the rest of `affinity`, `topologySpreadConstraints` and `resourceClaims`.
  std::string other_scheduling{};
  std::optional<Resources> resources{};  ///< Of the pod as a whole.
  std::string priority_class_name{};
  std::vector<std::string> scheduling_gates{};
  std::vector<PodResourceClaim> resource_claims{};

  friend bool operator==(const PodSpec&, const PodSpec&) = default;
};

struct PodTemplate {
  PodSpec spec{};
  Labels labels{};
  Labels annotations{};

  friend bool operator==(const PodTemplate&, const PodTemplate&) = default;
};

/// Where a pod is, and how it stands.
struct PodState {
  std::string node_name{};  ///< `spec.nodeName`.
  std::string phase{};
  std::vector<Condition> conditions{};

  friend bool operator==(const PodState&, const PodState&) = default;
};

struct Pod {
  ObjectMeta metadata{};
  PodSpec spec{};
  PodState state{};

  friend bool operator==(const Pod&, const Pod&) = default;
};

struct LimitRangeItem {
  std::string type{};  ///< `Container` or `Pod`. Others have no effect.
  ResourceList max{};
  ResourceList min{};
  ResourceList default_limit{};  ///< The field `default`.
  ResourceList default_request{};

  friend bool operator==(const LimitRangeItem&, const LimitRangeItem&) = default;
};

struct LimitRange {
  ObjectMeta metadata{};
  std::vector<LimitRangeItem> limits{};

  friend bool operator==(const LimitRange&, const LimitRange&) = default;
};

struct RuntimeClass {
  ObjectMeta metadata{};
  ResourceList overhead{};  ///< `overhead.podFixed`.

  friend bool operator==(const RuntimeClass&, const RuntimeClass&) = default;
};

struct PriorityClass {
  ObjectMeta metadata{};
  std::int32_t value = 0;
  bool global_default = false;

  friend bool operator==(const PriorityClass&, const PriorityClass&) = default;
};

}  // namespace allot::kube
