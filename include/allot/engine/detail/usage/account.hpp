// What one LocalQueue has used (docs/rules/usage.md 2).
#pragma once

#include <algorithm>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/engine/detail/usage/nanos.hpp"
#include "allot/model/usage.hpp"

namespace allot::detail {

[[nodiscard]] inline const ResourceWeight* find_weight(const AdmissionFairSharing& config, std::string_view resource) {
  for (const ResourceWeight& listed : config.resource_weights) {
    if (listed.resource == resource) return &listed;
  }
  return nullptr;
}

/// `amount` is a sum of `Amount`s.
[[nodiscard]] inline Nanos to_nanos(const AdmissionFairSharing& config, std::string_view resource,
                                    absl::int128 amount) {
  const ResourceWeight* listed = find_weight(config, resource);
  return times_power_of_ten(amount, listed != nullptr && listed->in_thousandths ? 6 : 9);
}

template <class = Lazy>
class Account {
 public:
  // A negative change takes back an earlier one.
  void add_admitted(std::string_view resource, absl::int128 amount) { row(resource).admitted += amount; }
  void add_penalty(std::string_view resource, Nanos amount) { row(resource).penalty += amount; }
  void add_consumed(std::string_view resource, Nanos amount) {
    Nanos& consumed = row(resource).consumed;
    consumed = std::min(consumed + amount, kMostNanos);
  }
  void clear_consumed() {
    for (Row& each : rows_) each.consumed = 0;
  }

  /// The admitted usage of this moment stands for all of `elapsed`. Returns whether anything changed.
  bool decay(const AdmissionFairSharing& config, Seconds elapsed) {
    const double rate = decay_rate(elapsed, config.half_life);
    if (rate == 0) return false;
    const Fraction past(1 - rate);
    const Fraction present(rate);
    bool changed = false;
    for (Row& each : rows_) {
      const Nanos decayed = past.of(each.consumed) + present.of(to_nanos(config, each.resource, each.admitted));
      changed |= decayed != each.consumed;
      each.consumed = std::min(decayed, kMostNanos);
    }
    return changed;
  }

  [[nodiscard]] bool has_penalty() const {
    return std::any_of(rows_.begin(), rows_.end(), [](const Row& each) { return each.penalty > 0; });
  }

  /// Ties decide the order, so the operations stay in Kueue's.
  [[nodiscard]] double usage(const AdmissionFairSharing& config, double weight) const {
    if (weight <= 0) return std::numeric_limits<double>::infinity();
    double sum = 0;
    for (const Row& each : rows_) {
      const ResourceWeight* listed = find_weight(config, each.resource);
      const double units = static_cast<double>(each.consumed + each.penalty) * 1e-9;
      const double term = (listed == nullptr ? 1 : listed->weight) * units;
      if (term > 0) sum += term;  // a weight that is negative or not a number counts as 0
    }
    return sum / weight;
  }

  [[nodiscard]] std::vector<ResourceUsage> consumed() const { return list(&Row::consumed); }
  [[nodiscard]] std::vector<ResourceUsage> penalties() const { return list(&Row::penalty); }

 private:
  struct Row {
    std::string resource;
    absl::int128 admitted = 0;
    Nanos consumed = 0;
    Nanos penalty = 0;
  };

  Row& row(std::string_view resource) {
    const auto place = std::partition_point(rows_.begin(), rows_.end(), [&](auto& r) { return r.resource < resource; });
    return place != rows_.end() && place->resource == resource ? *place : *rows_.insert(place, {std::string(resource)});
  }

  [[nodiscard]] std::vector<ResourceUsage> list(Nanos Row::* field) const {
    std::vector<ResourceUsage> result;
    for (const Row& each : rows_) {
      if (each.*field != 0) result.push_back({each.resource, static_cast<double>(each.*field) / 1e9});
    }
    return result;
  }

  std::vector<Row> rows_;  // by resource
};

}  // namespace allot::detail
