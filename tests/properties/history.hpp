// Random histories: a configuration, and then whatever users, administrators and controllers might do.
#pragma once

#include <cstdint>
#include <functional>
#include <random>

#include "allot/analysis/settle.hpp"

#include "world.hpp"

namespace allot::test {

/// The same numbers with every standard library, which the standard's distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int between(int low, int high) { return low + static_cast<int>(engine_() % static_cast<unsigned>(high - low + 1)); }
  bool one_in(int chances) { return between(1, chances) == 1; }

  template <class List>
  auto pick(const List& list) {
    return *(list.begin() + between(0, static_cast<int>(list.size()) - 1));
  }
  template <class T>
  T among(std::initializer_list<T> list) {
    return pick(list);
  }
  template <class T>
  void shuffle(std::vector<T>& list) {
    for (std::size_t size = list.size(); size > 1; --size) std::swap(list[size - 1], list[engine_() % size]);
  }

 private:
  std::mt19937_64 engine_;
};

struct Move {
  enum class Kind : std::uint8_t { kChange, kApply, kCycle, kSettle };

  Kind kind = Kind::kChange;
  std::string name{};
  Time at{};
  std::function<Result<>(KubeScheduler&, Time)> change{};
  Tree batch{};
};

inline constexpr SettleOptions kSettling{.max_cycles = 2000, .checks_ready = true};

template <class O, class H = NoHooks>
Result<> play(const Move& move, KubeScheduler& scheduler, O& observer, H&& hooks = {}) {
  Result<> result;
  scheduler.advance(move.at, observer);
  if (move.kind == Move::Kind::kChange) result = move.change(scheduler, move.at);
  if (move.kind == Move::Kind::kApply) result = scheduler.apply(move.batch, move.at);
  if (move.kind == Move::Kind::kCycle) scheduler.cycle(move.at, observer, hooks);
  if (move.kind == Move::Kind::kSettle) settle(scheduler, kSettling, observer, hooks);
  scheduler.advance(move.at, observer);
  return result;
}

/// Collects the events of any number of moves.
struct Log {
  void operator()(const KubeEvent& event) {
    lines.push_back(std::to_string(event.at().time_since_epoch().count()) + " " + describe(event));
  }

  Lines lines;
};

/// The first move applies a whole configuration. Some of the later ones are bound to be refused.
class History {
 public:
  /// A `wide` one also has admission fair sharing, and callers that evict or have workloads step aside.
  History(std::uint64_t seed, int length, bool wide = false) : dice_(seed), left_(length), wide_(wide) {}

  Options options(const Improvements& improvements);

  /// None of them, the recommended ones, or any choice of all.
  Improvements any_improvements();

  /// Looks at the scheduler, so that most moves concern a workload that they can change. Absent at the end.
  std::optional<Move> next(const KubeScheduler& scheduler);

  /// A workload that has not been submitted.
  Job job();

 private:
  std::vector<ResourceGroup> groups(bool has_parent);
  Cohort cohort(int index);
  Queue queue(int index);
  Tree configuration();
  Tree reconfiguration();
  PodSet<kube::Domain> pod_set(const std::string& name);
  Move submission(const KubeScheduler& scheduler);
  Move workload_change(const KubeScheduler& scheduler);
  Move controller_answer(const KubeScheduler& scheduler);
  Move outside_event(const KubeScheduler& scheduler);

  Dice dice_;
  int left_;
  bool wide_;
  Time now_{};
  int jobs_ = 0;
  int queues_ = dice_.between(1, 5);
  int cohorts_ = dice_.between(1, 3);
  int flavors_ = dice_.between(1, 3);
  Lines resources_ = dice_.among<Lines>({{"cpu"}, {"cpu"}, {"cpu", "gpu"}, {"cpu", "pods"}, {"cpu", "gpu", "pods"}});
  bool configured_ = false;
};

/// The number in an environment variable, if it is set.
int count_from(const char* variable, int otherwise);

/// Runs `property(seed, length)` on `count` histories, always the same ones. It returns what is wrong, or nothing.
/// The result is empty, or tells of the first history that fails, shortened as far as it still does.
std::string for_histories(int count, const std::function<std::string(std::uint64_t, int)>& property);

}  // namespace allot::test
