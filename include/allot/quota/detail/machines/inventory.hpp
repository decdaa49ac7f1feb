// The machines, and other people's use of them. Each change is carried into the pools at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "allot/base/detail/copy_on_write.hpp"
#include "allot/base/detail/index.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/model/detail/limits.hpp"
#include "allot/quota/detail/machines/pools.hpp"

namespace allot::detail {

struct StoredMachine : Machine {
  /// Most changes leave the labels alone. This shows it in one read, where the map takes one for each label.
  std::string joined_labels;
  Footprint offered;  ///< Its capacity, as the pools have it.
};

/// All but the name and the labels.
template <class M>
[[nodiscard]] auto condition_of(M& machine) {
  auto& [name, labels, capacity, health, schedulable, taints, notes] = machine;
  return std::tie(capacity, health, schedulable, taints, notes);
}

/// A machine, or just its name while only pods refer to it.
struct MachineEntry {
  std::string name;
  std::shared_ptr<const StoredMachine> machine;  ///< Shared with copies of the state.
  SmallVector<PoolLeaf, 1> leaves;               ///< In the pools whose labels it has, whether or not it counts.
  Footprint used;                                ///< By other people's pods.
  std::uint32_t uses = 0;
  bool open_to_all = false;
  bool counts = false;  ///< It has a machine that is ready and schedulable.
};

class Inventory {
 public:
  [[nodiscard]] std::size_t machine_count() const { return machine_count_; }
  [[nodiscard]] IdRange<MachineId> ids() const { return entries_.ids(); }
  const MachineEntry& operator[](MachineId id) const { return entries_[id]; }

  template <class = Lazy>
  [[nodiscard]] std::vector<Machine> list() const {
    std::vector<Machine> result;
    for (const MachineId id : ids()) {
      if (entries_[id].machine) result.push_back(*entries_[id].machine);
    }
    std::sort(result.begin(), result.end(), [](const Machine& a, const Machine& b) { return a.name < b.name; });
    return result;
  }

  [[nodiscard]] MachineId find(std::string_view name) const {
    return index_.find(hash_text(name), [&](MachineId id) { return entries_[id].name == name; });
  }

  /// Starts loading what `set_use` will read first.
  void expect(const MachineUse& use) const {
    index_.expect(hash_text(use.machine));
    use_index_.expect(hash_text(use.name));
  }

  /// Returns whether it differs from the one that it replaces, and either has the labels of a pool.
  bool set_machine(Pools& pools, Machine machine, const Footprint& capacity, bool open_to_all) {
    const MachineId id = intern(pools, machine.name);
    MachineEntry& entry = entries_[id];
    if (entry.machine) prefetch_whole(*entry.machine);
    for (const auto [pool, leaf] : entry.leaves) pools[pool].expect_machine(leaf);
    std::string labels = joined(machine.labels);
    const bool same_place = entry.machine && entry.machine->joined_labels == labels;
    if (same_place && condition_of<const Machine>(*entry.machine) == condition_of(machine)) return false;
    const bool matched = !entry.leaves.empty();
    count(pools, id, -1);
    if (!entry.machine) ++machine_count_;
    if (same_place) {
      StoredMachine& stored = edit_own(entry.machine);
      condition_of<Machine>(stored) = condition_of(machine);
      stored.offered = capacity;
    } else {
      entry.machine = std::make_shared<StoredMachine>(StoredMachine{std::move(machine), std::move(labels), capacity});
    }
    entry.counts = entry.machine->health == MachineHealth::kReady && entry.machine->schedulable;
    entry.open_to_all = open_to_all;
    if (!same_place) find_leaves(pools, id);
    count(pools, id, 1);
    return matched || !entry.leaves.empty();
  }

  /// Requires that it has a machine.
  void remove_machine(Pools& pools, MachineId id) {
    count(pools, id, -1);
    --machine_count_;
    entries_[id].machine.reset();
    entries_[id].counts = false;
    entries_[id].leaves.clear();
    drop_if_unused(id);
  }

  /// After `Pools::reset`.
  void fill(Pools& pools) {
    for (const MachineId id : ids()) {
      if (!entries_[id].machine) continue;
      find_leaves(pools, id);
      count(pools, id, 1);
    }
  }

  /// These two return the machine that has more room for it, if one does.
  MachineId set_use(Pools& pools, const MachineUse& use, const Footprint& footprint, bool notices_dropped) {
    const std::size_t hash = hash_text(use.name);
    if (const UseId likely = use_index_.guess(hash); likely != kNone) prefetch_whole(uses_[likely]);
    const MachineId target = intern(pools, use.machine);
    UseId id = find_use(use.name, hash);
    charge(pools, target, footprint, 1);
    MachineId relieved = kNone;
    if (id == kNone) {
      use_index_.insert(hash, id = uses_.acquire());
      uses_[id].name = use.name;
    } else {
      const auto shrinks = [&](const MachineAmount& old) {
        const auto* now = std::ranges::find(footprint, old.resource, &MachineAmount::resource);
        return now == footprint.end() ? notices_dropped : now->amount < old.amount;
      };
      const bool relieves = uses_[id].machine != target || std::ranges::any_of(uses_[id].footprint, shrinks);
      const MachineId left = withdraw(pools, uses_[id]);
      if (relieves) relieved = left;
    }
    uses_[id].machine = target;
    uses_[id].footprint = footprint;
    return relieved;
  }

  MachineId remove_use(Pools& pools, std::string_view name) {
    const std::size_t hash = hash_text(name);
    const UseId id = find_use(name, hash);
    if (id == kNone) return kNone;
    use_index_.erase(hash, id);
    uses_.release(id);
    return withdraw(pools, uses_[id]);
  }

 private:
  enum class UseId : std::uint32_t {};
  struct Use {
    std::string name;
    MachineId machine = kNone;
    Footprint footprint;
  };

  [[nodiscard]] static std::string joined(const Labels& labels) {
    std::string text;
    for (const auto& [key, value] : labels) {
      for (const std::string* part : {&key, &value})
        text.append(std::to_string(part->size())).append(":").append(*part);
    }
    return text;
  }

  [[nodiscard]] UseId find_use(std::string_view name, std::size_t hash) const {
    return use_index_.find(hash, [&](UseId id) { return uses_[id].name == name; });
  }

  // For a change of its room, which is fetched while the name is.
  MachineId intern(const Pools& pools, std::string_view name) {
    const MachineId known = index_.find(hash_text(name), [&](MachineId id) {
      prefetch_whole(entries_[id]);
      if (const auto [pool, leaf] = first_leaves_[id]; pool != kNone) pools[pool].expect_capacity(leaf);
      return entries_[id].name == name;
    });
    if (known != kNone) return known;
    const MachineId id = entries_.acquire();
    first_leaves_.reach(id) = {};
    entries_[id].name = name;
    entries_[id].used.clear();
    index_.insert(hash_text(name), id);
    return id;
  }

  void drop_if_unused(MachineId id) {
    if (entries_[id].machine || entries_[id].uses > 0) return;
    index_.erase(hash_text(entries_[id].name), id);
    entries_.release(id);
  }

  void find_leaves(Pools& pools, MachineId id) {
    MachineEntry& entry = entries_[id];
    entry.leaves.clear();
    for (const PoolId pool : pools.ids()) {
      if (!pools[pool].exists() || pools[pool].mismatch(*entry.machine)) continue;
      entry.leaves.push_back({pool, pools.intern_leaf(pool, *entry.machine)});
    }
    first_leaves_[id] = entry.leaves.empty() ? PoolLeaf{} : entry.leaves[0];
  }

  void count(Pools& pools, MachineId id, std::int32_t sign) {
    const MachineEntry& entry = entries_[id];
    if (!entry.counts) return;
    for (const auto [pool, leaf] : entry.leaves) {
      sign > 0 ? pools[pool].add_machine(leaf, id, entry.open_to_all) : pools[pool].remove_machine(leaf, id);
      pools[pool].add_capacity(entry.machine->offered, leaf, sign);
      if (entry.uses > 0) pools[pool].add_capacity(entry.used, leaf, -sign);
    }
  }

  void charge(Pools& pools, MachineId id, const Footprint& footprint, std::int32_t sign) {
    MachineEntry& entry = entries_[id];
    const auto offer = [&](std::int32_t direction) {
      if (!entry.counts) return;
      for (const auto [pool, leaf] : entry.leaves) pools[pool].add_capacity(entry.used, leaf, direction);
    };
    // The pools have the sum, which may have been cut to size, so that is what they must be given back.
    offer(1);
    entry.uses = sign > 0 ? entry.uses + 1 : entry.uses - 1;
    for (const MachineAmount& each : footprint) {
      auto* sum = std::ranges::find(entry.used, each.resource, &MachineAmount::resource);
      if (sum == entry.used.end()) sum = &entry.used.emplace_back(each.resource, Amount{0});
      sum->amount = wrapping_sum(sum->amount, each.for_pods(sign));
    }
    offer(-1);
  }

  MachineId withdraw(Pools& pools, const Use& use) {
    charge(pools, use.machine, use.footprint, -1);
    if (entries_[use.machine].machine) return use.machine;
    drop_if_unused(use.machine);
    return kNone;
  }

  Slab<MachineId, MachineEntry> entries_;
  IdVector<MachineId, PoolLeaf> first_leaves_;  // small enough to stay in the cache, and only for prefetching
  Index<MachineId> index_;
  Slab<UseId, Use> uses_;
  Index<UseId> use_index_;
  std::size_t machine_count_ = 0;
};

}  // namespace allot::detail
