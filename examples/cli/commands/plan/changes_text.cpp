// `allot plan` for people, first part: what changed, in all and in each wave.
#include <algorithm>
#include <ostream>

#include <absl/strings/str_format.h>

#include "commands/plan/report.hpp"
#include "output/format.hpp"
#include "output/machines.hpp"
#include "output/names.hpp"
#include "output/table.hpp"

namespace allot::cli {
namespace {

std::string plural_of_kind(std::string_view name) {
  if (name == "Topology") return "Topologies";
  return absl::StrFormat("%s%s", name, name.ends_with('s') ? "es" : "s");
}

std::string list_objects(const Wave& wave) {
  std::map<std::pair<Kind, std::string_view>, std::size_t> counts;
  for (const InputObject& item : wave.items) ++counts[{item.kind, item.kind_name}];
  std::string text;
  for (const auto& [kind, count] : counts) {
    const std::string_view name = kind.second;
    append_clause(text, ", ", absl::StrFormat("%d %s", count, count == 1 ? std::string(name) : plural_of_kind(name)));
  }
  return text.empty() ? "no objects" : text;
}

std::string describe_reservation(const RecordedEvent& event) {
  std::string pods;
  for (const RecordedPodSet& pod_set : event.pod_sets) {
    std::vector<std::string_view> flavors;
    for (const auto& [resource, flavor] : pod_set.flavors) {
      if (std::ranges::find(flavors, flavor) == flavors.end()) flavors.emplace_back(flavor);
    }
    std::string part =
        count_of(static_cast<std::size_t>(pod_set.count), event.pod_sets.size() > 1 ? pod_set.name + " pod" : "pod");
    for (const std::string_view& flavor : flavors)
      part.append(&flavor == flavors.data() ? " on " : " and ").append(flavor);
    append_clause(pods, ", ", part);
  }
  return absl::StrFormat("in %s: %s", event.cluster_queue, pods);
}

std::string describe_placement(const RecordedEvent& event) {
  std::string text;
  for (const RecordedPodSet& pod_set : event.pod_sets) {
    const std::string name = event.pod_sets.size() > 1 ? pod_set.name + " " : "";
    append_clause(text, "; ", name + "on " + describe(pod_set.topology.value_or(TopologyAssignment())));
  }
  return text;
}

std::string describe_event(const RecordedEvent& event) {
  if (event.type == "placed") return describe_placement(event);
  if (!event.preemption.empty())
    return absl::StrFormat("by %s, %s", event.by, in_words(*from_string<PreemptionReason>(event.preemption)));
  if (!event.by.empty()) return "by " + event.by;
  if (const auto cause = from_string<DeactivationCause>(event.cause)) return in_words(*cause);
  return event.pod_sets.empty() ? event_reason_in_words(event.reason) : describe_reservation(event);
}

// A reservation that is admitted in the same wave is one line, and a release goes without saying.
TextTable list_events(const WaveReport& plan) {
  TextTable table({{}, {}, {}});
  std::vector<RecordedEvent> lines;
  for (const RecordedEvent& event : plan.listed) {
    const auto last = std::find_if(lines.rbegin(), lines.rend(),
                                   [&](const RecordedEvent& line) { return line.workload == event.workload; });
    if (event.type == "admitted" && last != lines.rend() && last->type == "reserved") {
      last->type = event.type;
    } else if (event.type != "released" || last == lines.rend()) {
      lines.push_back(event);
    }
  }
  for (const RecordedEvent& line : lines) {
    const bool loss = line.type == "evicted" || line.type == "deactivated";
    table.cell(line.type, loss ? Colour::kRed : line.type == "admitted" ? Colour::kGreen : Colour::kCyan);
    table.row({line.workload, describe_event(line)});
  }
  return table;
}

void print_wave(const WaveRunner& runner, const WaveReport& plan, std::size_t index, std::ostream& out) {
  const Wave& wave = runner.waves().all()[index];
  out << paint(absl::StrFormat("Wave %d", index + 1), Colour::kBold) << "  "
      << paint(absl::StrFormat("%s: %s", wave.path == "-" ? "standard input" : wave.path, list_objects(wave)),
               Colour::kPlain)
      << '\n';
  if (index < runner.waves().start()) {
    out << absl::StrFormat("  nothing runs before wave %d, which has more of the dump\n", runner.waves().start() + 1);
  }
  list_events(plan).print(out, "  ");
  if (std::ranges::any_of(plan.counts, [](const auto& entry) { return entry.second > WaveReport::kMostListed; })) {
    std::string totals;
    for (const auto& [type, count] : plan.counts)
      append_clause(totals, ", ", absl::StrFormat("%d %s", count, to_string(type)));
    out << "  ... in all " << totals << "; -o json lists each\n";
  }
  const KubeSettlement& settlement = runner.settlements()[index];
  if (settlement.rest == Rest::kLoops) out << "  " << paint("... and so on without end", Colour::kRed) << '\n';
  if (settlement.rest == Rest::kUndecided) {
    out << "  " << paint("... stopped after " + count_of(settlement.cycles, "cycle"), Colour::kYellow) << '\n';
  }
}

std::string headline(const PlanReport& plan) {
  using enum EventType;
  const auto count = [&plan](EventType type, EventType but_not) {
    return static_cast<std::size_t>(std::ranges::count_if(plan.changes, [&](const auto& entry) {
      return entry.second[static_cast<std::size_t>(type)] && !entry.second[static_cast<std::size_t>(but_not)];
    }));
  };
  std::string text;
  for (const auto& [number, what] : {std::pair{count(kAdmitted, kWaits), "admitted"},
                                     {count(kReserved, kAdmitted), "given quota"},
                                     {plan.evictions.size(), "evicted"},
                                     {count(kPlaced, kAdmitted), "moved to other nodes"},
                                     {count(kDeactivated, kWaits), "deactivated"},
                                     {count(kDemoted, kWaits), "demoted"}}) {
    if (number == 0) continue;
    append_clause(text, ", ",
                  absl::StrFormat("%s %s", text.empty() ? count_of(number, "workload") : std::to_string(number), what));
  }
  return text.empty() ? "Nothing is admitted or evicted." : "Changes: " + text + ".";
}

}  // namespace

void print_changes(const WaveRunner& runner, const PlanReport& plan, std::ostream& out) {
  out << paint(headline(plan), Colour::kBold) << "\n\n";
  for (std::size_t index = 0; index < plan.waves.size(); ++index) print_wave(runner, plan.waves[index], index, out);
}

}  // namespace allot::cli
