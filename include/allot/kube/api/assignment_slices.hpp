// The compact form that `topologyAssignment` has in v1beta2 (docs/rules/topology.md 12). v1beta1 has the plain one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/model/error.hpp"
#include "allot/model/topology.hpp"

namespace allot::kube {

/// One level's values in a slice: `universal`, or else prefix + root + suffix for each domain.
struct SliceValues {
  std::optional<std::string> universal{};
  std::string prefix{};
  std::string suffix{};
  std::vector<std::string> roots{};

  friend bool operator==(const SliceValues&, const SliceValues&) = default;
};

/// Consecutive domains of an assignment.
struct AssignmentSlice {
  std::int32_t domain_count = 0;
  std::vector<SliceValues> values_per_level{};
  std::optional<std::int32_t> universal_count{};
  std::vector<std::int32_t> counts{};  ///< Without `universal_count`.

  friend bool operator==(const AssignmentSlice&, const AssignmentSlice&) = default;
};

namespace detail {

inline constexpr std::size_t kMaxDomainsInSlice = 100'000;

[[nodiscard]] inline SliceValues compact_values(std::span<const DomainAssignment> domains, std::size_t level) {
  const std::string& first = domains[0].values[level];
  std::size_t prefix = first.size();
  std::size_t suffix = first.size();
  std::size_t shortest = first.size();
  bool same = true;
  for (const DomainAssignment& domain : domains) {
    const std::string& value = domain.values[level];
    const auto shared = [](const auto& a, const auto& a_end, const auto& b, const auto& b_end) {
      return static_cast<std::size_t>(std::mismatch(a, a_end, b, b_end).first - a);
    };
    prefix = std::min(prefix, shared(first.begin(), first.end(), value.begin(), value.end()));
    suffix = std::min(suffix, shared(first.rbegin(), first.rend(), value.rbegin(), value.rend()));
    shortest = std::min(shortest, value.size());
    same &= value == first;
  }
  if (same) return {.universal = first};
  prefix = std::min(prefix, shortest - suffix);
  SliceValues result{.prefix = first.substr(0, prefix), .suffix = first.substr(first.size() - suffix)};
  result.roots.reserve(domains.size());
  for (const DomainAssignment& domain : domains) {
    result.roots.push_back(domain.values[level].substr(prefix, domain.values[level].size() - prefix - suffix));
  }
  return result;
}

[[nodiscard]] inline Result<> check_slice(const AssignmentSlice& slice, std::size_t levels) {
  const auto wrong = [](std::string path, std::size_t size, std::string_view expected) {
    return Error{ErrorCode::kInvalid, std::move(path),
                 "has " + std::to_string(size) + " entries; expected one for each " + std::string(expected)};
  };
  const auto size = static_cast<std::size_t>(slice.domain_count);
  if (slice.domain_count < 1 || size > kMaxDomainsInSlice) {
    return Error{ErrorCode::kInvalid, "domainCount",
                 "is " + std::to_string(slice.domain_count) + "; expected 1 to 100000"};
  }
  if (slice.values_per_level.size() != levels) return wrong("valuesPerLevel", slice.values_per_level.size(), "level");
  for (const SliceValues& values : slice.values_per_level) {
    if (!values.universal && values.roots.size() != size) return wrong("valuesPerLevel", values.roots.size(), "domain");
    if (values.prefix.size() > 63 || values.suffix.size() > 63 || values.universal.value_or("").size() > 63) {
      return Error{ErrorCode::kInvalid, "valuesPerLevel", "has a value of more than 63 characters"};
    }
  }
  if (!slice.universal_count && slice.counts.size() != size) return wrong("podCounts", slice.counts.size(), "domain");
  return {};
}

}  // namespace detail

/// Requires a value for each level in every domain.
[[nodiscard]] inline std::vector<AssignmentSlice> to_slices(const TopologyAssignment& assignment) {
  std::vector<AssignmentSlice> slices;
  for (std::span<const DomainAssignment> rest = assignment.domains; !rest.empty();) {
    const auto domains = rest.first(std::min(rest.size(), detail::kMaxDomainsInSlice));
    rest = rest.subspan(domains.size());
    AssignmentSlice& slice = slices.emplace_back(AssignmentSlice{static_cast<std::int32_t>(domains.size())});
    for (std::size_t level = 0; level < assignment.levels.size(); ++level) {
      slice.values_per_level.push_back(detail::compact_values(domains, level));
    }
    if (std::ranges::all_of(domains, [&](const DomainAssignment& each) { return each.count == domains[0].count; })) {
      slice.universal_count = domains[0].count;
    } else {
      for (const DomainAssignment& domain : domains) slice.counts.push_back(domain.count);
    }
  }
  return slices;
}

/// A slice that names one domain many times gives one entry.
[[nodiscard]] inline Result<TopologyAssignment> from_slices(std::vector<std::string> levels,
                                                            std::span<const AssignmentSlice> slices) {
  TopologyAssignment result{std::move(levels)};
  for (const AssignmentSlice& slice : slices) {
    if (const Result<> checked = detail::check_slice(slice, result.levels.size()); !checked) {
      Error error = checked.error();
      error.path.insert(0, "slices[" + std::to_string(&slice - slices.data()).append("]."));
      return error;
    }
    const bool repeats =
        slice.universal_count &&
        std::ranges::all_of(slice.values_per_level, [](const SliceValues& each) { return each.universal.has_value(); });
    const std::int64_t copies = repeats ? slice.domain_count : 1;
    for (std::size_t index = 0; std::cmp_less(index, slice.domain_count / copies); ++index) {
      const std::int64_t count = copies * (slice.universal_count ? *slice.universal_count : slice.counts[index]);
      DomainAssignment& domain = result.domains.emplace_back();
      domain.count = static_cast<std::int32_t>(std::clamp<std::int64_t>(count, INT32_MIN, INT32_MAX));
      for (const SliceValues& values : slice.values_per_level) {
        domain.values.push_back(values.universal
                                    ? *values.universal
                                    : std::string(values.prefix).append(values.roots[index]).append(values.suffix));
      }
    }
  }
  return result;
}

}  // namespace allot::kube
