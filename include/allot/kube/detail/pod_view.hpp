// A pod's resources with their gaps filled (docs/rules/jobs.md 3.3), read in place: no working copy is made.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <span>
#include <string_view>

#include <absl/container/inlined_vector.h>

#include "allot/kube/api/pod.hpp"
#include "allot/kube/catalog.hpp"

namespace allot::kube::detail {

/// Calls `visit(name, request, limit)` for each resource, in the order of the names. The limit may be null.
template <class Visit>
void for_each_request(const Resources& resources, const LimitRangeItem* defaults, Visit visit) {
  if (defaults == nullptr && resources.limits.empty()) {
    for (const auto& [name, request] : resources.requests) visit(name, request, nullptr);
    return;
  }
  using Rest = std::span<const ResourceList::Entry>;
  // By precedence. A limit stands in for a request only after the default requests.
  std::array<Rest, 4> sources{Rest(resources.requests), Rest(), Rest(resources.limits), Rest()};
  constexpr std::size_t kFirstLimit = 2;
  if (defaults != nullptr) {
    sources[1] = defaults->default_request;
    sources[3] = defaults->default_limit;
  }
  while (true) {
    const ResourceList::Entry* request = nullptr;
    for (const Rest& rest : sources) {
      if (!rest.empty() && (request == nullptr || rest.front().name < request->name)) request = rest.data();
    }
    if (request == nullptr) return;
    const Quantity* limit = nullptr;
    for (std::size_t index = 0; index < sources.size(); ++index) {
      Rest& rest = sources[index];
      if (rest.empty() || (rest.data() != request && rest.front().name != request->name)) continue;
      if (index >= kFirstLimit && limit == nullptr) limit = &rest.front().quantity;
      rest = rest.subspan(1);
    }
    visit(request->name, request->quantity, limit);
  }
}

/// Quantities in the order of their names, which belong to the objects they were read from.
class Totals {
 public:
  struct Entry {
    std::string_view name;
    Quantity quantity;
  };

  Quantity& operator[](std::string_view name) {
    if (entries_.empty() || entries_.back().name < name) return entries_.emplace_back(Entry{name, {}}).quantity;
    auto* place = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
    return (place->name == name ? place : entries_.insert(place, Entry{name, {}}))->quantity;
  }

  [[nodiscard]] const Quantity* find(std::string_view name) const {
    const auto* place = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
    return place == entries_.end() || place->name != name ? nullptr : &place->quantity;
  }

  void add(std::string_view name, const Quantity& quantity) {
    Quantity& total = (*this)[name];
    total = total.sign() == 0 ? quantity : total + quantity;
  }

  void raise(std::string_view name, const Quantity& quantity) {
    Quantity& total = (*this)[name];
    total = std::max(total, quantity);
  }

  template <class Test>
  void drop_if(Test test) {
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), [&](const Entry& e) { return test(e.name); }),
                   entries_.end());
  }

  [[nodiscard]] auto begin() const { return entries_.begin(); }
  [[nodiscard]] auto end() const { return entries_.end(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  absl::InlinedVector<Entry, 8> entries_;
};

struct PodView {
  const PodSpec* spec;
  const ResourceList* overhead;
  const LimitRangeItem* container_limits;  ///< Null without a LimitRange.
  const LimitRangeItem* pod_limits;

  PodView(const PodSpec& pod, const NamespaceLimits* limits, const Catalog& catalog)
      : spec(&pod),
        overhead(&pod.overhead),
        container_limits(limits == nullptr ? nullptr : &limits->container),
        pod_limits(limits == nullptr ? nullptr : &limits->pod) {
    if (!pod.overhead.empty() || pod.runtime_class_name.empty()) return;
    if (const auto* runtime = catalog.find<RuntimeClass>(pod.runtime_class_name)) overhead = &runtime->overhead;
  }

  /// Steps 4 to 6. Returns whether some request is above its limit.
  bool sum(Totals& totals) const {
    bool above_limit = false;
    const auto each = [&above_limit](const Resources& resources, const LimitRangeItem* defaults, auto use) {
      for_each_request(resources, defaults, [&](std::string_view name, const Quantity& request, const Quantity* limit) {
        above_limit |= limit != nullptr && request > *limit;
        use(name, request);
      });
    };
    const auto add = [&totals](std::string_view name, const Quantity& request) { totals.add(name, request); };

    // The init containers come first, so that `totals` holds just the sidecars that run beside each of them.
    Totals peaks;
    for (const Container& container : spec->init_containers) {
      each(container.resources, container_limits, [&](std::string_view name, const Quantity& request) {
        if (container.sidecar) {
          add(name, request);
        } else {
          peaks.raise(name, totals[name] + request);
        }
      });
    }
    for (const Container& container : spec->containers) each(container.resources, container_limits, add);
    for (const auto& [name, peak] : peaks) totals.raise(name, peak);
    if (spec->resources) {
      each(*spec->resources, pod_limits, [&totals](std::string_view name, const Quantity& request) {
        if (name == "cpu" || name == "memory" || name.starts_with("hugepages-")) totals[name] = request;
      });
    }
    for (const auto& [name, quantity] : *overhead) add(name, quantity);
    return above_limit;
  }
};

}  // namespace allot::kube::detail
