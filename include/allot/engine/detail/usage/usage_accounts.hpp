// The accounts of all LocalQueues, what each workload has put in them, and when they are sampled
// (docs/rules/usage.md 3 and 4).
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/small_vector.hpp"
#include "allot/engine/detail/ids.hpp"
#include "allot/engine/detail/usage/account.hpp"
#include "allot/engine/detail/workloads/timers.hpp"

namespace allot::detail {

/// An account whose sample changes nothing is idle: it has no timer, and its missed samples are only counted. So an
/// idle cluster has nothing to do, and a long step of the clock costs no more than a short one.
template <class = Lazy>
class UsageAccounts {
 public:
  /// A workload's part in the account of its LocalQueue.
  struct Progress {
    bool reserved = false;
    bool admitted = false;
  };

  [[nodiscard, gnu::always_inline]] bool enabled() const { return enabled_; }
  [[nodiscard]] const AdmissionFairSharing& config() const { return config_; }

  /// Accounts last through a change of settings. Call `set_sampled` for each afterwards.
  void configure(const AdmissionFairSharing& config, Time now) {
    for (const LocalQueueId id : entries_.ids()) set_sampled(id, false, {}, now);
    enabled_ = true;
    config_ = config;
    if (config_.sampling_interval.count() <= 0) config_.sampling_interval = AdmissionFairSharing{}.sampling_interval;
  }

  /// Before its id is used in any other call.
  void make_room_for(LocalQueueId id) { entries_.reach(id); }
  [[nodiscard]] const Account<>& account(LocalQueueId id) const { return entries_[id].account; }
  [[nodiscard]] bool opened(LocalQueueId id) const { return entries_.has(id) && entries_[id].opened; }
  [[nodiscard]] std::optional<Time> last_update(LocalQueueId id, Time now) const {
    return opened(id) ? std::optional(last_sample(entries_[id], now)) : std::nullopt;
  }

  /// Whether it is running, with an active ClusterQueue. The first time, the account is opened with `brought`.
  void set_sampled(LocalQueueId id, bool sampled, std::span<const ResourceUsage> brought, Time now) {
    Entry& entry = entries_[id];
    if (entry.sampled == sampled) return;
    stir(id, now);
    entry.sampled = sampled;
    if (sampled && !std::exchange(entry.opened, true)) {
      for (const auto& [resource, amount] : brought) entry.account.add_consumed(resource, to_nanos(amount));
      entry.last = now;
      sample(id, now);
    } else if (sampled && next_sample(entry) <= now) {
      sample(id, now);
    }
    penalised_sampled_at_.reset();
    set_timer(id);
  }

  /// Its LocalQueue is deleted. Drop its workloads' penalties too. What they have admitted stays.
  void close(LocalQueueId id) {
    Entry& entry = entries_[id];
    entry.account.clear_consumed();
    entry.opened = entry.sampled = entry.idle = false;
    entry.last.reset();
    set_timer(id);
  }

  Progress& progress(WorkloadId workload) { return shares_.reach(workload).progress; }

  // These require `progress(workload)` to have been called. `list(add)` calls `add(resource, amount)` for each amount.
  template <class List>
  void set_admitted(LocalQueueId id, WorkloadId workload, Time now, const List& list) {
    Amounts& admitted = shares_[workload].admitted;
    Account<>& own = entries_[id].account;
    const bool had_any = !admitted.empty();
    for (const auto& [amount, resource] : admitted) own.add_admitted(resources_[resource], -amount);
    admitted.clear();
    list([&](std::string_view resource, Amount amount) {
      admitted.push_back({amount, resources_.intern(resource)});
      own.add_admitted(resource, amount);
    });
    if (had_any || !admitted.empty()) stir(id, now);
  }

  /// Replaces any that it had.
  template <class List>
  void set_penalty(LocalQueueId id, WorkloadId workload, const List& list) {
    drop_penalty(id, workload);
    Amounts& penalty = shares_[workload].penalty;
    list([&](std::string_view name, Amount amount) {
      const ResourceId resource = resources_.intern(name);
      auto* known = std::find_if(penalty.begin(), penalty.end(), [&](auto& each) { return each.resource == resource; });
      (known == penalty.end() ? penalty.emplace_back(absl::int128(0), resource) : *known).amount += amount;
    });
    const Fraction share(decay_rate(config_.sampling_interval, config_.half_life));
    for (auto& [amount, resource] : penalty) {
      amount = share.of(to_nanos(config_, resources_[resource], amount));
      entries_[id].account.add_penalty(resources_[resource], amount);
    }
    if (!std::exchange(entries_[id].penalised, true)) penalised_.push_back(id);
    penalised_sampled_at_.reset();
  }

  void drop_penalty(LocalQueueId id, WorkloadId workload) {
    Amounts& penalty = shares_[workload].penalty;
    for (const auto& [amount, resource] : penalty) entries_[id].account.add_penalty(resources_[resource], -amount);
    penalty.clear();
  }

  /// At an admission: a decay, and the workload's penalty becomes consumption.
  void settle(LocalQueueId id, WorkloadId workload, Time now) {
    stir(id, now);
    Entry& entry = entries_[id];
    entry.account.decay(config_, between(entry.last.value_or(now), now));
    entry.last = now;
    for (const auto& [amount, resource] : shares_[workload].penalty)
      entry.account.add_consumed(resources_[resource], amount);
    drop_penalty(id, workload);
    set_timer(id);
  }

  /// Accounts that were opened before the scheduler was first told the time date from then, and have not decayed.
  void start_clock(Time now) {
    for (const LocalQueueId id : entries_.ids()) {
      if (entries_[id].last) entries_[id].last = now;
      set_timer(id);
    }
  }

  [[nodiscard]] const Timers<LocalQueueId>& timers() const { return timers_; }

  /// Takes the samples up to `time`, each at its own time, and tells of each account that they changed.
  template <class Changed>
  void take_due_samples(Time time, const Changed& changed) {
    while (timers_.any_due(time)) {
      const LocalQueueId id = timers_.first();
      Entry& entry = entries_[id];
      while (!entry.idle && next_sample(entry) <= time) entry.idle = !sample(id, next_sample(entry));
      set_timer(id);
      changed(id);
    }
  }

  /// While a penalty is pending, Kueue samples without pause.
  template <class Changed>
  void sample_penalised(Time now, const Changed& changed) {
    if (std::exchange(penalised_sampled_at_, now) == now) return;
    std::erase_if(penalised_, [&](LocalQueueId id) { return !(entries_[id].penalised = account(id).has_penalty()); });
    for (const LocalQueueId id : penalised_) {
      if (!entries_[id].sampled) continue;
      stir(id, now);
      sample(id, now);
      set_timer(id);
      changed(id);
    }
  }

 private:
  struct Entry {
    Account<> account{};
    std::optional<Time> last{};  // up to which it has been decayed
    bool opened = false;
    bool sampled = false;
    bool idle = false;
    bool penalised = false;  // it is in `penalised_`
  };
  struct Part {
    absl::int128 amount;
    ResourceId resource;
  };
  using Amounts = SmallVector<Part, 2>;
  struct WorkloadShare {
    Progress progress{};
    Amounts admitted{};
    Amounts penalty{};
  };

  [[nodiscard]] Time next_sample(const Entry& entry) const { return after(*entry.last, config_.sampling_interval); }
  [[nodiscard]] Time last_sample(const Entry& entry, Time now) const {
    return entry.idle ? now - between(*entry.last, now) % config_.sampling_interval : *entry.last;
  }

  // Returns whether it changed anything.
  bool sample(LocalQueueId id, Time now) {
    Entry& entry = entries_[id];
    if (config_.half_life.count() <= 0) entry.account.clear_consumed();
    const Time last = *std::exchange(entry.last, now);
    return entry.account.decay(config_, between(last, now));
  }

  // Before anything that may end its idleness.
  void stir(LocalQueueId id, Time now) {
    Entry& entry = entries_[id];
    if (!entry.idle) return;
    entry.last = last_sample(entry, now);
    entry.idle = false;
    set_timer(id);
  }

  void set_timer(LocalQueueId id) {
    const Entry& entry = entries_[id];
    const bool due = entry.sampled && !entry.idle && next_sample(entry) != Time::max();
    timers_.set(id, due ? std::optional(next_sample(entry)) : std::nullopt, std::less<>());
  }

  bool enabled_ = false;
  AdmissionFairSharing config_;
  IdVector<LocalQueueId, Entry> entries_;
  Column<WorkloadId, WorkloadShare> shares_;
  Names<ResourceId> resources_;  // unlike the tree's, these ids last
  Timers<LocalQueueId> timers_;
  std::vector<LocalQueueId> penalised_;
  std::optional<Time> penalised_sampled_at_;
};

}  // namespace allot::detail
