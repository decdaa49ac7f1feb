#include "waves/dump_watch.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "waves/wave_runner.hpp"

namespace allot::cli {

void DumpWatch::see(const KubeEvent& event, const WaveRunner& runner) {
  const EventType type = event.type();
  const std::string& key = event.workload();
  if (type == EventType::kReleased) disturbed_ |= !retried_.contains(key);
  if (type != EventType::kReserved && type != EventType::kEvicted) return;
  const std::string& actor = event.by() != nullptr ? *event.by() : key;
  const InputObject* const item = runner.item(actor);
  const bool by_a_turn = type == EventType::kReserved || event.by() != nullptr;
  // A victim of a retry has its next turn only because of that retry.
  const bool by_retry = retried_.contains(actor) || (item != nullptr && item->parked);
  if (by_a_turn && !disturbed_ && by_retry) retried_.insert({key, actor});
  const InputObject* const own = runner.item(key);
  if (own == nullptr || own->kind != Kind::kWorkload || !own->observed) return;
  if (type == EventType::kReserved) started_.insert(key);
  if (type == EventType::kEvicted && own->fact) evicted_.insert(key);
}

void DumpWatch::add_caveats(std::vector<Caveat>& caveats) const {
  for (const bool at_retry : {true, false}) {
    std::vector<std::string> clauses;
    std::set<std::string> keys;
    const auto add_clause = [&](const std::set<std::string>& all, std::string_view one, std::string_view several) {
      std::vector<std::string> names;
      std::ranges::copy_if(all, std::back_inserter(names), [&](auto& key) { return awaits_retry(key) == at_retry; });
      if (!names.empty())
        clauses.push_back(absl::StrFormat("%s %s", some_of(names), names.size() == 1 ? one : several));
      keys.insert(names.begin(), names.end());
    };
    add_clause(evicted_, "is evicted", "are evicted");
    add_clause(started_, "gets quota", "get quota");
    if (clauses.empty()) continue;
    const std::string what = absl::StrJoin(clauses, "; ");
    caveats.push_back(
        {.code = at_retry ? "next-retry" : "later-state",
         .message = at_retry
                        ? absl::StrFormat("This answer is about a later state than the dump's. Only at Kueue's "
                                          "next retry, which comes when a workload ends or a queue changes: %s.",
                                          what)
                        : absl::StrFormat("This answer is about a later state than the dump's, in which %s.", what),
         .workloads = {keys.begin(), keys.end()}});
  }
}

}  // namespace allot::cli
