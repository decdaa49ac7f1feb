// What each word of `--improve` does, in a line.
#include <algorithm>
#include <array>
#include <iostream>
#include <utility>

#include "commands/help/help.hpp"
#include "improvements.hpp"
#include "output/table.hpp"

namespace allot::cli {
namespace {

using Effect = std::pair<std::string_view, std::string_view>;

constexpr auto kEffects = std::to_array<Effect>({
    {"recommended", "Each one that is recommended: Kueue's policy without its faults"},
    {"all", "Each one that takes no value"},
    {"no-overcommit", "Room that victims or old slices still occupy is not given out"},
    {"keep-preempted-room", "Room that a workload preempted for goes to that workload"},
    {"no-repeated-preemption", "One workload evicts another once, until something else changes"},
    {"search-for-full-usage", "The search for victims frees all that is charged, pods included"},
    {"preempt-despite-borrowing", "A resource that borrows does not hide one that needs preemption"},
    {"retry-on-every-change", "Any change in a tree wakes its parked workloads"},
    {"complete-flavor-scans", "A workload fails only after a scan from the first flavor"},
    {"park-only-equals", "A workload with prospects of its own is not parked with its shape"},
    {"fresh-reactivation", "Reactivation always works, and renews the time limit"},
    {"release-during-retry-delay", "A check's retry delay passes without quota"},
    {"deactivate-stranded-jobs", "A MultiKueue job whose queue has no MultiKueue check is deactivated"},
    {"preempt-above-nominal", "withinClusterQueue also serves workloads above the nominal quota"},
    {"strict-fifo-per-flavor", "A StrictFIFO head blocks only those who could use its flavors"},
    {"cohort-reclaims-own-quota", "Under fair sharing, a cohort within its quota reclaims whatever its share"},
    {"shrink-several-pod-sets", "Partial admission of several pod sets, and of JobSets"},
    {"consistent-usage-order", "Usage orders a queue by its present spec, and tells LocalQueues of one name apart"},
    {"no-overbooked-machines", "A cycle counts every pod, and flavors that share a node see each other"},
    {"runnable-placements", "Each pod gets one node that suits it and has room, whatever the Topology"},
    {"try-flavors-for-room", "A flavor that has quota but no room on its nodes gives way to the next"},
    {"no-stuck-placements", "No pod set group blocks its queue, and no second pass waits, without a cause"},
    {"victims-by-location", "A gang evicts in the rack where that costs least"},
    {"backfill", "Others pass a job that cannot start only if their time limits keep its start"},
    {"backfill=DEPTH", "The same for so many jobs in each tree"},
    {"demote-at-deadline=PRIORITY", "Past its time limit a workload runs on, at this priority"},
    {"minimum-runtime=DURATION", "An admitted workload is no victim for this long"},
});

Exit list_improvements() {
  const std::vector<std::string> recommended = improvement_words(Improvements::recommended());
  TextTable table({{"NAME"}, {"RECOMMENDED"}, {"EFFECT"}});
  for (const std::string& word : improvement_choices()) {
    const auto effect = std::ranges::find(kEffects, word, &Effect::first);
    table.row(
        {word, std::ranges::count(recommended, word) > 0 ? "yes" : "", effect == kEffects.end() ? "" : effect->second});
  }
  table.print(std::cout);
  return Exit::kDone;
}

}  // namespace

Command improvements_command() {
  return {.name = "improvements",
          .summary = "The departures from Kueue that --improve switches on",
          .example = "allot plan dump.yaml --improve recommended,minimum-runtime=10m",
          .run = list_improvements};
}

}  // namespace allot::cli
