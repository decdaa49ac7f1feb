// The machines of one topology flavor, as a tree of domains (docs/rules/topology.md 3).
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/quota/detail/machines/room.hpp"

namespace allot::detail {

/// Which of a pool's two rooms.
enum class Occupancy : std::uint8_t { kPresent = 0, kEmpty = 1 };

struct PoolSpec {
  std::string flavor{};
  Labels labels{};
  Topology topology{};
  bool level_added = false;  ///< The last level is not the administrator's: see `Improvements::runnable_placements`.

  bool operator==(const PoolSpec&) const = default;
};

/// The root has depth 0, and the domains of the first level depth 1. A domain keeps its id and its parent when its
/// machines go, and is merely empty, so that those who keep counts need not follow any other kind of change.
class Pool {
 public:
  static constexpr DomainId kRoot{0};

  /// Without levels, it stands for a flavor that only placements name.
  explicit Pool(PoolSpec spec = {}) : spec_(std::move(spec)) { add_domain(kNone, ""); }

  [[nodiscard]] const PoolSpec& spec() const { return spec_; }
  [[nodiscard]] const std::vector<std::string>& levels() const { return spec_.topology.levels; }
  [[nodiscard]] bool exists() const { return !levels().empty(); }
  [[nodiscard]] bool by_machine() const { return exists() && levels().back() == spec_.topology.machine_level; }
  [[nodiscard]] std::uint32_t leaf_depth() const { return size_of(levels()); }

  /// Zero for a level that a request cannot name.
  [[nodiscard]] std::uint32_t depth_of(std::string_view level) const {
    const auto end = levels().end() - (spec_.level_added ? 1 : 0);
    const auto found = std::find(levels().begin(), end, level);
    return found == end ? 0 : static_cast<std::uint32_t>(found - levels().begin()) + 1;
  }

  [[nodiscard]] const std::string* value_of(const Machine& machine, const std::string& level) const {
    if (const auto found = machine.labels.find(level); found != machine.labels.end()) return &found->second;
    const bool named = level == kMachineLevel || (spec_.level_added && level == levels().back());
    return named ? &machine.name : nullptr;
  }

  /// What is wrong with the machine's labels.
  [[nodiscard]] std::optional<Objection> mismatch(const Machine& machine) const {
    for (const auto& [key, value] : spec_.labels) {
      const auto found = machine.labels.find(key);
      if (found == machine.labels.end() ? !value.empty() : found->second != value) {
        return Objection{Exclusion::kOtherFlavor, key};
      }
    }
    for (const std::string& level : levels()) {
      if (value_of(machine, level) == nullptr) return Objection{Exclusion::kMissingLevel, level};
    }
    return std::nullopt;
  }

  [[nodiscard]] std::uint32_t size() const { return size_of(parents_); }
  [[nodiscard]] DomainId parent(DomainId domain) const { return parents_[domain]; }
  [[nodiscard]] std::span<const DomainId> children(DomainId domain) const { return domains_[domain].children; }
  [[nodiscard]] const std::string& value(DomainId domain) const { return domains_[domain].value; }
  [[nodiscard]] std::span<const DomainId> leaves() const { return leaves_; }
  [[nodiscard]] SiteId site(DomainId leaf) const { return sites_[leaf]; }
  [[nodiscard]] std::span<const MachineId> machines(DomainId leaf) const { return domains_[leaf].machines; }
  [[nodiscard]] bool has_machines() const { return machine_count_ > 0; }

  /// It has a machine, and that suits a pod set without constraints.
  [[nodiscard]] bool open(DomainId leaf) const { return open_[leaf] != 0; }

  [[nodiscard]] const Room& room(Occupancy occupancy) const { return rooms_[static_cast<std::size_t>(occupancy)]; }

  [[nodiscard]] DomainId ancestor(DomainId leaf, std::uint32_t depth) const {
    for (std::uint32_t at = leaf_depth(); at > depth; --at) leaf = parents_[leaf];
    return leaf;
  }

  /// Path order, for two domains of one level.
  [[nodiscard]] bool before(DomainId a, DomainId b) const {
    for (; parents_[a] != parents_[b]; b = parents_[b]) a = parents_[a];
    return value(a) < value(b);
  }

  [[nodiscard]] std::vector<std::string> path(DomainId domain) const {
    std::vector<std::string> values;
    for (; domain != kRoot; domain = parents_[domain]) values.insert(values.begin(), value(domain));
    return values;
  }

  /// The levels that its placements list.
  [[nodiscard]] std::span<const std::string> stated_levels() const {
    return std::span(levels()).last(by_machine() ? 1 : levels().size());
  }

  [[nodiscard]] DomainId find(std::span<const std::string> values) const {
    DomainId domain = kRoot;
    for (const std::string& wanted : values) {
      const auto found = place_among_children(domain, wanted);
      if (found == domains_[domain].children.end() || value(*found) != wanted) return kNone;
      domain = *found;
    }
    return domain;
  }

  /// For a machine without a `mismatch`. A new leaf has no site yet.
  DomainId intern_leaf(const Machine& machine) {
    DomainId domain = kRoot;
    for (const std::string& level : levels()) {
      const std::string& wanted = *value_of(machine, level);
      auto& siblings = domains_[domain].children;
      const auto found = place_among_children(domain, wanted);
      if (found != siblings.end() && value(*found) == wanted) {
        domain = *found;
      } else {
        siblings.insert(found, parents_.end_id());
        domain = add_domain(domain, wanted);
      }
    }
    return domain;
  }

  void set_site(DomainId leaf, SiteId site) {
    sites_[leaf] = site;
    leaves_.push_back(leaf);
  }

  void add_machine(DomainId leaf, MachineId machine, bool open_to_all) {
    domains_[leaf].machines.push_back(machine);
    open_[leaf] = open_to_all || !by_machine() ? 1 : 0;
    ++machine_count_;
  }
  void remove_machine(DomainId leaf, MachineId machine) {
    auto& listed = domains_[leaf].machines;
    *std::find(listed.begin(), listed.end(), machine) = listed.end()[-1];
    listed.shrink_to(listed.size() - 1);
    if (listed.empty()) open_[leaf] = 0;
    --machine_count_;
  }

  /// These two start loading what `add_capacity` and `add_machine` will touch.
  void expect_capacity(DomainId leaf) const {
    for (const Room& each : rooms_) each.amounts().expect(leaf);
  }
  void expect_machine(DomainId leaf) const { prefetch(domains_[leaf].machines, sites_[leaf]); }

  /// For machines and other people's pods.
  void add_capacity(std::span<const MachineAmount> amounts, DomainId leaf, std::int32_t sign) {
    for (Room& each : rooms_) each.add(amounts, leaf, sign);
  }
  void add_placed(const PodRows& footprint, DomainId leaf, std::int32_t pods) {
    rooms_[static_cast<std::size_t>(Occupancy::kPresent)].add(footprint, leaf, -pods);
  }

 private:
  struct Domain {
    std::vector<DomainId> children;  // by value
    std::string value;
    SmallVector<MachineId, 2> machines;  // those that count
  };

  [[nodiscard]] std::vector<DomainId>::const_iterator place_among_children(DomainId domain,
                                                                           std::string_view wanted) const {
    const auto& siblings = domains_[domain].children;
    return std::partition_point(siblings.begin(), siblings.end(), [&](DomainId each) { return value(each) < wanted; });
  }

  DomainId add_domain(DomainId parent, std::string_view value) {
    const DomainId id = parents_.end_id();
    domains_.emplace_back().value = value;
    parents_.push_back(parent);
    sites_.push_back(kNone);
    open_.push_back(0);
    return id;
  }

  PoolSpec spec_;
  IdVector<DomainId, Domain> domains_;
  IdVector<DomainId, DomainId> parents_;
  IdVector<DomainId, SiteId> sites_;
  IdVector<DomainId, std::uint8_t> open_;
  std::vector<DomainId> leaves_;
  std::array<Room, 2> rooms_;
  std::size_t machine_count_ = 0;
};

}  // namespace allot::detail
