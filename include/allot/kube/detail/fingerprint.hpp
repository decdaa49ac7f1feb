// A pod set's part of the shape (docs/rules/cycle.md 6.1) as a few bytes. No two different values have the same bytes.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/kube/detail/pod_view.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube::detail {

// The fields of each struct, for both directions.
template <class T, class Struct>
concept Like = std::same_as<std::remove_const_t<T>, Struct>;

void fields(auto& bytes, Like<Requirement> auto& rule) { bytes(rule.key, rule.op, rule.values); }
void fields(auto& bytes, Like<NodeSelectorTerm> auto& term) { bytes(term.match_expressions, term.match_fields); }
void fields(auto& bytes, Like<Toleration> auto& t) { bytes(t.key, t.op, t.value, t.effect, t.toleration_seconds); }
void fields(auto& bytes, const SliceConstraint& slice) { bytes(slice.topology, slice.size); }
void fields(auto& bytes, const TopologyRequest& r) {
  bytes(r.required, r.preferred, r.unconstrained, r.pod_index_label, r.sub_group_index_label, r.sub_group_count,
        r.pod_set_group_name, r.pod_set_slice_required_topology, r.pod_set_slice_size, r.slice_constraints);
}

class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(&out) {}

  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }

  /// A list of these ends with a zero. With `spelled`, equal values differ if Kubernetes would write them differently.
  void quantity(std::string_view name, const Quantity& value, bool spelled) {
    const QuantityParts parts(value);
    const std::optional<QuantityFormat> family = spelled ? parts.suffix_family() : std::nullopt;
    constexpr unsigned kOtherName = 3;
    const unsigned code = name == "cpu" ? 1 : (name == "memory" ? 2 : kOtherName);
    put(code | (family ? static_cast<unsigned>(*family) + 1 : 0U) << 2U | (parts.nanos != 0 ? 16U : 0U) |
        (parts.high != 0 ? 32U : 0U) | (spelled ? unsigned{parts.spelling} << 6U : 0U));
    if (code == kOtherName) put(name);
    put(parts.units);
    if (parts.nanos != 0) put(parts.nanos);
    if (parts.high != 0) (*this)(parts.high, parts.exponent);
  }

  void flush() {
    const std::string_view bytes(buffer_.data(), std::exchange(used_, 0));
    if (std::exchange(begun_, true)) {
      out_->append(bytes);
    } else {
      refill(*out_, bytes);
    }
  }

 private:
  void put(std::integral auto value) {
    constexpr std::size_t kLongest = 10;
    if (used_ + kLongest > buffer_.size()) [[unlikely]]
      flush();
    std::size_t at = used_;
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7U) buffer_[at++] = static_cast<char>(rest | 0x80U);
    buffer_[at] = static_cast<char>(rest);
    used_ = at + 1;
  }

  void put(std::string_view text) {
    put(text.size());
    if (used_ + text.size() <= buffer_.size()) {
      text.copy(buffer_.data() + used_, text.size());
      used_ += text.size();
    } else {
      flush();
      out_->append(text);
    }
  }

  void put(const Labels& labels) {
    put(labels.size());
    for (const auto& [key, value] : labels) (*this)(key, value);
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }

  void put(const OneOf<Requirement, NodeSelectorTerm, Toleration, SliceConstraint, TopologyRequest> auto& value) {
    fields(*this, value);
  }

  std::string* out_;
  std::size_t used_ = 0;
  bool begun_ = false;
  std::array<char, 128> buffer_;  // Saves a call of `append` for each field.
};

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

  /// Zero past the end.
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_.front());
      rest_.remove_prefix(1);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  /// Calls `visit(key, value)` for each of some `Labels`.
  template <class Visit>
  void labels(const Visit& visit) {
    for (std::size_t left = number(); left > 0; --left) {
      const std::string_view key = text();
      visit(key, text());
    }
  }

 private:
  std::string_view text() {
    const std::size_t size = number();
    const std::string_view found = rest_.substr(0, size);
    rest_.remove_prefix(found.size());
    return found;
  }

  void get(std::string& value) { value = text(); }

  void get(std::optional<std::int64_t>& value) {
    if (number() != 0) value = static_cast<std::int64_t>(number());
  }

  template <class T>
  void get(std::vector<T>& items) {
    items.resize(number());
    for (T& item : items) get(item);
  }

  void get(OneOf<Requirement, NodeSelectorTerm, Toleration> auto& value) { fields(*this, value); }

  std::string_view rest_;
};

// The first number of a fingerprint says which of its rarer parts are there.
inline constexpr unsigned kAsksTopology = 1;
inline constexpr unsigned kHasPlacement = 2;
inline constexpr unsigned kHasExtras = 4;

[[nodiscard]] inline bool asks_topology(const std::optional<TopologyRequest>& request) {
  return request && (!request->required.empty() || !request->preferred.empty() || request->unconstrained ||
                     !request->pod_set_slice_required_topology.empty() || request->pod_set_slice_size ||
                     !request->slice_constraints.empty());
}

inline void write_requests(ByteWriter& bytes, const Resources& resources, const LimitRangeItem* defaults,
                           bool spelled) {
  for_each_request(resources, defaults, [&](std::string_view name, const Quantity& request, const Quantity* /*limit*/) {
    bytes.quantity(name, request, spelled);
  });
  bytes(0);
}

inline void write_containers(ByteWriter& bytes, const std::vector<Container>& containers, const PodView& pod) {
  for (const Container& container : containers) {
    bytes(container.ports.empty() ? 1 : 2);
    if (!container.ports.empty()) bytes(container.ports);
    write_requests(bytes, container.resources, pod.container_limits, true);
  }
  bytes(0);
}

inline void write_fingerprint(const PodSet& pod_set, const PodView& pod, std::string& out) {
  const PodSpec& spec = *pod.spec;
  const bool placement =
      !spec.node_selector.empty() || !spec.tolerations.empty() || !spec.required_node_affinity.empty();
  bool pod_level = false;
  if (spec.resources) for_each_request(*spec.resources, pod.pod_limits, [&](auto&&...) { pod_level = true; });
  const bool extras = pod_level || !spec.init_containers.empty() || !pod.overhead->empty() || spec.priority ||
                      !spec.runtime_class_name.empty() || !spec.other_scheduling.empty() || pod_set.topology_request;
  ByteWriter bytes(out);
  bytes((asks_topology(pod_set.topology_request) ? kAsksTopology : 0U) | (placement ? kHasPlacement : 0U) |
        (extras ? kHasExtras : 0U));
  if (placement) bytes(spec.node_selector, spec.tolerations, spec.required_node_affinity);
  write_containers(bytes, spec.containers, pod);
  if (extras) {
    write_containers(bytes, spec.init_containers, pod);
    bytes(spec.priority, spec.runtime_class_name, spec.other_scheduling, pod_set.topology_request);
    for (const auto& [name, quantity] : *pod.overhead) bytes.quantity(name, quantity, true);
    bytes(0);
    if (pod_level) write_requests(bytes, *spec.resources, pod.pod_limits, false);
  }
  bytes.flush();
}

}  // namespace allot::kube::detail
