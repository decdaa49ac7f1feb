// `allot plan` for people: what each wave changed, where each workload ended up, and what its job would be given.
#include <algorithm>
#include <ostream>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/plan/report.hpp"
#include "output/format.hpp"
#include "output/table.hpp"

namespace allot::cli {
namespace {

void append_clause(std::string& text, std::string_view separator, std::string_view clause) {
  if (!clause.empty()) text.append(text.empty() ? "" : separator).append(clause);
}

std::string list_objects(const Wave& wave) {
  std::map<std::pair<Kind, std::string_view>, std::size_t> counts;
  for (const InputObject& item : wave.items) ++counts[{item.kind, item.kind_name}];
  std::string text;
  for (const auto& [kind, count] : counts) {
    const std::string_view name = kind.second;
    append_clause(text, ", ",
                  absl::StrFormat("%d %s%s", count, name,
                                  count == 1            ? ""
                                  : name.ends_with('s') ? "es"
                                                        : "s"));
  }
  return text.empty() ? "no objects" : text;
}

std::string_view motive(std::string_view preemption) {
  switch (*from_string<PreemptionReason>(preemption)) {
    case PreemptionReason::kInClusterQueue:
      return "which goes first in their queue";
    case PreemptionReason::kInCohortReclamation:
      return "which takes back lent quota";
    case PreemptionReason::kInCohortReclaimWhileBorrowing:
      return "which borrows at a higher priority";
    case PreemptionReason::kInCohortFairSharing:
      break;
  }
  return "whose side has the smaller share";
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

std::string describe_event(const RecordedEvent& event) {
  if (!event.preemption.empty())
    return absl::StrFormat("by %s, %s (%s)", event.by, motive(event.preemption), event.preemption);
  if (!event.by.empty()) return "by " + event.by;
  return event.pod_sets.empty() ? event.reason + event.cause : describe_reservation(event);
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

std::string why(const WorkloadOutcome& outcome) {
  std::string text = outcome.reason;
  append_clause(text, ": ", outcome.detail);
  for (const CheckStatus& check : outcome.checks) {
    if (check.state == CheckState::kReady) continue;
    append_clause(text, "; ", absl::StrFormat("check %s is %s", check.name, to_string(check.state)));
  }
  if (!outcome.replaces.empty() && outcome.phase == Phase::kPending)
    append_clause(text, "; ", "to replace " + outcome.replaces);
  if (!outcome.cluster.empty()) append_clause(text, "; ", "on cluster " + outcome.cluster);
  if (const Evictions* evictions = outcome.evictions; evictions != nullptr && outcome.phase != Phase::kInactive) {
    append_clause(text, "; ",
                  evictions->count == 1 ? "evicted" : absl::StrFormat("evicted %d times, last", evictions->count));
    text += evictions->by.empty() ? " for " + evictions->reason : " by " + evictions->by;
  }
  return text;
}

Colour colour_of(Phase phase) {
  static constexpr std::array kColours{Colour::kYellow, Colour::kCyan, Colour::kGreen, Colour::kRed, Colour::kDim};
  return kColours.at(static_cast<std::size_t>(phase));
}

class OutcomeTables {
 public:
  void add(const WorkloadOutcome& outcome) {
    ++phases_[outcome.phase];
    workloads_.cell(outcome.key).cell(to_string(outcome.phase), colour_of(outcome.phase)).cell(outcome.cluster_queue);
    workloads_.cell(outcome.priority == 0 ? "" : std::to_string(outcome.priority));
    const bool sized = outcome.phase != Phase::kFinished;
    add_size(sized && outcome.pod_sets.size() == 1 ? outcome.pod_sets.data() : nullptr);
    workloads_.row({outcome.time_left ? format_duration(*outcome.time_left) : "", why(outcome)});
    for (std::size_t index = 0; sized && outcome.pod_sets.size() > 1 && index < outcome.pod_sets.size(); ++index) {
      workloads_.cell("  " + outcome.pod_sets[index].name).cell("").cell("").cell("");
      add_size(&outcome.pod_sets[index]);
      workloads_.row();
    }
    if (outcome.job && jobs_seen_.insert(outcome.job->job).second) add_job(*outcome.job);
  }

  void print(std::ostream& out) const {
    for (const TextTable* table : {&workloads_, &jobs_}) {
      if (!table->empty()) out << '\n';
      table->print(out);
    }
  }

  [[nodiscard]] std::string totals() const {
    std::size_t all = 0;
    std::string text;
    for (const Phase phase :
         {Phase::kAdmitted, Phase::kReserved, Phase::kPending, Phase::kInactive, Phase::kFinished}) {
      if (!phases_.contains(phase)) continue;
      all += phases_.at(phase);
      append_clause(text, ", ", absl::StrFormat("%d %s", phases_.at(phase), to_string(phase)));
    }
    return all == 0 ? "No workloads" : count_of(all, "workload") + ": " + text;
  }

 private:
  void add_size(const PodSetOutcome* pod_set) {
    if (pod_set == nullptr) {
      workloads_.cell("").cell("").cell("");
      return;
    }
    std::string resources;
    std::string flavors;
    for (auto charge = pod_set->charges.begin(); charge != pod_set->charges.end(); ++charge) {
      append_clause(resources, " ", charge->resource + '=' + format_amount(charge->resource, charge->amount));
      if (std::ranges::find(pod_set->charges, charge->flavor, &Charge::flavor) == charge)
        append_clause(flavors, ",", charge->flavor);
    }
    const bool partial = pod_set->count < pod_set->requested;
    workloads_.cell(partial ? absl::StrFormat("%d of %d", pod_set->count, pod_set->requested)
                            : std::to_string(pod_set->count));
    workloads_.cell(resources).cell(flavors);
  }

  void add_job(const JobSettings& job) {
    const auto add_part = [this](const JobSettings::Part& part) {
      jobs_.cell(std::to_string(part.parallelism))
          .cell(absl::StrJoin(part.node_selector, ",", absl::PairFormatter("=")));
    };
    const bool is_set = job.job->kind_name != "Job";
    jobs_.cell(is_set ? absl::StrFormat("%s (%s)", job.job->key, job.job->kind_name) : job.job->key)
        .cell(job.suspend ? "true" : "false");
    is_set ? void(jobs_.cell("").cell("")) : add_part(job.parts.front());
    jobs_.cell(job.managed_by).cell(job.error, Colour::kRed);
    for (std::size_t index = 0; is_set && index < job.parts.size(); ++index) {
      jobs_.cell("  " + job.parts[index].name).cell("");
      add_part(job.parts[index]);
      jobs_.row();
    }
  }

  TextTable workloads_{{{"WORKLOAD"},
                        {"STATE"},
                        {"QUEUE"},
                        {"PRIORITY", Align::kRight},
                        {"PODS", Align::kRight},
                        {"RESOURCES"},
                        {"FLAVORS"},
                        {"TIME LEFT"},
                        {"WHY"}}};
  TextTable jobs_{
      {{"JOB"}, {"SUSPEND"}, {"PARALLELISM", Align::kRight}, {"NODE SELECTOR"}, {"MANAGED BY"}, {"CANNOT START"}}};
  absl::flat_hash_set<const InputObject*> jobs_seen_;
  std::map<Phase, std::size_t> phases_;
};

}  // namespace

void print_plan_text(const WaveRunner& runner, const PlanReport& plan, std::ostream& out) {
  for (std::size_t index = 0; index < plan.waves.size(); ++index) print_wave(runner, plan.waves[index], index, out);
  OutcomeTables tables;
  for_each_outcome(runner, plan, [&tables](const WorkloadOutcome& outcome) { tables.add(outcome); });
  tables.print(out);

  out << '\n' << tables.totals();
  if (!plan.evictions.empty()) out << "; " << plan.evictions.size() << " evicted on the way";
  out << ".\n";
  if (const std::string unrest = describe_unrest(runner.outcome()); !unrest.empty())
    out << paint(unrest, Colour::kRed) << '\n';
}

}  // namespace allot::cli
