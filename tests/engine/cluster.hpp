// A scheduler with a clock, whose events read as text.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/builders.hpp"
#include "support/zones_scheduler.hpp"

namespace allot::test {

/// Such as "a reserved admitted; b waits:WaitingForQuota". By workload, as the rules order only each one's own events.
inline std::string text(const std::vector<Event<Zones>>& events) {
  std::map<std::string, std::string> stories;
  for (const Event<Zones>& event : events) {
    if (event.type() == EventType::kUpdated) continue;
    std::string& story = stories[event.workload()];
    append(story, to_string(event.type()));
    if (event.wait_reason()) append(story, to_string(*event.wait_reason()), ":");
    if (event.eviction()) append(story, to_string(*event.eviction()), ":");
  }
  std::string result;
  for (const auto& [key, story] : stories) {
    append(result, key, "; ");
    append(result, story);
  }
  return result;
}

struct Cluster : Scheduler<Zones> {
  explicit Cluster(const Tree& batch, const std::vector<Held>& held = {}, const Options& options = Options::kueue())
      : Scheduler(options) {
    configure(batch);
    for (const Held& one : held) must(restore(one.workload, one.status, now()));
    news();
  }

  void configure(const Tree& batch) { must(apply(batch, now())); }
  void add(const Job& workload) { must(submit(workload, now())); }
  [[nodiscard]] Status of(const std::string& key) const { return status(key).value(); }

  /// Submits the workloads and runs one cycle.
  std::string turn(const std::vector<Job>& arrivals = {}) {
    for (const Job& arrival : arrivals) add(arrival);
    std::vector<Event<Zones>> events;
    cycle(now(), events);
    return text(events);
  }

  /// The events so far, once the clock has reached `until`.
  std::string news(std::int64_t until = 0) {
    std::vector<Event<Zones>> events;
    advance(at(until), events);
    return text(events);
  }
};

/// With the admission check "check" on every queue.
inline Tree checked(Tree batch) {
  batch.checks.push_back({"check"});
  for (Queue& spec : batch.queues) spec.checks.push_back({"check"});
  return batch;
}

/// With the LocalQueue "team/door" to the queue "Q".
inline Tree with_door(Tree batch, StopPolicy policy = StopPolicy::kNone) {
  batch.local_queues.push_back({"team", "door", "Q", policy});
  return batch;
}

inline Job through_door(const char* key, Amount cpu) {
  Job result = job(key, "", cpu);
  result.ns = "team";
  result.local_queue = "door";
  return result;
}

}  // namespace allot::test
