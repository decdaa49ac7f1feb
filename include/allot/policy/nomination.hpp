// Which worker clusters are offered a workload: docs/rules/multicluster.md 5.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/time.hpp"

namespace allot {

struct Worker {
  std::string name{};
  bool reachable = true;

  friend bool operator==(const Worker&, const Worker&) = default;
};

/// A dispatcher's answer, which is also all that it remembers: hand it back at the next call.
struct Nomination {
  std::vector<std::string> clusters{};  ///< Those that should have a copy now.
  std::optional<Time> round_start{};
  std::optional<Seconds> look_again{};  ///< The answer may change after this long, even if nothing else does.
  bool exhausted = false;               ///< A round is due, and nobody is left to add.

  friend bool operator==(const Nomination&, const Nomination&) = default;
};

/// `workers` stand in their configured order.
template <class T>
concept Dispatcher = requires(const T& dispatcher, std::span<const Worker> workers, const Nomination& last, Time now) {
  { dispatcher.nominate(workers, last, now) } -> std::same_as<Nomination>;
};

/// Races all the workers that are reachable.
struct AllAtOnceDispatcher {
  [[nodiscard]] static Nomination nominate(std::span<const Worker> workers, const Nomination& /*last*/, Time /*now*/) {
    Nomination result;
    for (const Worker& worker : workers) {
      if (worker.reachable) result.clusters.push_back(worker.name);
    }
    std::ranges::sort(result.clusters);
    return result;
  }
};

/// Adds a few workers in each round, in their order. Like Kueue's, it does not ask whether they are reachable.
struct IncrementalDispatcher {
  std::int32_t step_size = 3;
  Seconds round{5 * 60};

  [[nodiscard]] Nomination nominate(std::span<const Worker> workers, const Nomination& last, Time now) const {
    Nomination result{.clusters = last.clusters, .round_start = last.round_start};
    if (last.round_start && now <= detail::after(*last.round_start, round)) {
      result.look_again = until_next_round(*last.round_start, now);
      return result;
    }
    std::int32_t left = std::max(step_size, 1);
    for (const Worker& worker : workers) {
      if (std::ranges::find(result.clusters, worker.name) != result.clusters.end()) continue;
      result.clusters.push_back(worker.name);
      if (--left == 0) break;
    }
    result.exhausted = result.clusters.size() == last.clusters.size();
    if (result.exhausted) return result;
    result.round_start = now;
    result.look_again = until_next_round(now, now);
    return result;
  }

  /// A round includes its last second.
  [[nodiscard]] Seconds until_next_round(Time start, Time now) const {
    return detail::between(now, detail::after(detail::after(start, round), Seconds{1}));
  }
};

/// Leaves the list to whoever else writes it.
struct ExternalDispatcher {
  [[nodiscard]] static Nomination nominate(std::span<const Worker> /*workers*/, const Nomination& last, Time /*now*/) {
    return {.clusters = last.clusters, .round_start = last.round_start};
  }
};

static_assert(Dispatcher<AllAtOnceDispatcher> && Dispatcher<IncrementalDispatcher> && Dispatcher<ExternalDispatcher>);

/// `home` is the cluster that a replacement slice has inherited. With one the dispatcher is not asked, and the slice
/// waits there for as long as it takes.
template <Dispatcher T>
[[nodiscard]] Nomination nominate_clusters(const T& dispatcher, std::span<const Worker> workers, const Nomination& last,
                                           Time now, std::string_view home = {}) {
  if (!home.empty()) return {.clusters = {std::string(home)}};
  return dispatcher.nominate(workers, last, now);
}

}  // namespace allot
