// `allot plan` for people, second part: where each workload ended up, and what its job would be given.
#include <algorithm>
#include <ostream>
#include <set>

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/plan/report.hpp"
#include "output/format.hpp"
#include "output/table.hpp"
#include "output/units.hpp"

namespace allot::cli {
namespace {

std::string why(const WorkloadOutcome& outcome) {
  std::string text = to_string(outcome.reason);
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
    text += evictions->by.empty() ? ", as " + event_reason_in_words(evictions->reason) : " by " + evictions->by;
  }
  return text;
}

Colour colour_of(Phase phase) {
  static constexpr std::array kColours{Colour::kYellow, Colour::kCyan, Colour::kGreen, Colour::kRed, Colour::kDim};
  return kColours.at(static_cast<std::size_t>(phase));
}

class OutcomeTables {
 public:
  /// For all that will be added, before the first is.
  void expect(const std::vector<PodSetOutcome>& pod_sets) {
    for (const PodSetOutcome& pod_set : pod_sets) {
      for (const Charge& charge : pod_set.charges) units_.see(charge.resource, charge.amount);
    }
  }

  void fold(const Status& status) {
    const Reason reason = plain_reason(status);
    count(phase(status), reason);
    ++folded_[{phase(status), to_string(reason)}];
  }

  void add(const WorkloadOutcome& outcome) {
    count(outcome.phase, outcome.reason);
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

  void print(const TextTable& placements, std::ostream& out) const {
    TextTable folded({{"", Align::kRight}, {}, {}});
    for (const auto& [kind, number] : folded_)
      folded.cell(std::to_string(number)).cell(to_string(kind.first), colour_of(kind.first)).cell(kind.second);
    TextTable ways_out({{}, {}});
    for (const auto& [code, way_out] : ways_out_) ways_out.row({code, way_out});
    const auto section = [&out](const TextTable& table, std::string_view title) {
      if (table.empty()) return;
      out << '\n' << paint(title, Colour::kBold) << (title.empty() ? "" : "\n");
      table.print(out, title.empty() ? "" : "  ");
    };
    section(workloads_, "");
    section(placements, "");
    section(jobs_, "");
    section(folded, "Unchanged (--all lists them)");
    section(ways_out, "Ways out (allot explain --workload NAME tries them)");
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
  void count(Phase state, const Reason& reason) {
    ++phases_[state];
    if (state != Phase::kFinished && !reason.way_out.empty())
      ways_out_.emplace(reason.cause.empty() ? reason.code : reason.cause, reason.way_out);
  }

  void add_size(const PodSetOutcome* pod_set) {
    if (pod_set == nullptr) {
      workloads_.cell("").cell("").cell("");
      return;
    }
    std::string resources;
    std::string flavors;
    for (auto charge = pod_set->charges.begin(); charge != pod_set->charges.end(); ++charge) {
      append_clause(resources, " ", charge->resource + '=' + units_.format(charge->resource, charge->amount));
      if (std::ranges::find(pod_set->charges, charge->flavor, &Charge::flavor) == charge)
        append_clause(flavors, ",", charge->flavor);
    }
    const bool partial = pod_set->count < pod_set->requested;
    workloads_.cell(partial ? absl::StrFormat("%d of %d", pod_set->count, pod_set->requested)
                            : std::to_string(pod_set->count));
    workloads_.cell(resources).cell(flavors);
  }

  void add_job(const StartedJob& job) {
    const auto add_part = [this](const StartedJob::Part& part) {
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
  std::map<std::pair<Phase, std::string>, std::size_t> folded_;
  std::set<std::pair<std::string_view, std::string_view>> ways_out_;
  CommonUnits units_;
};

/// Tells the workloads that are worth a line from those of a large dump that are only counted.
class Spotlight {
 public:
  Spotlight(const WaveRunner& runner, const PlanReport& plan, bool all) : runner_(runner), plan_(plan), all_(all) {
    for (const Wave& wave : runner.waves().all()) {
      if (wave.items.size() > kFew) continue;
      for (const InputObject& item : wave.items) by_hand_.insert(&item);
    }
  }

  [[nodiscard]] bool lists(const std::string& key, const Status& status) const {
    if (all_ || plan_.changes.contains(key)) return true;
    const InputObject* const item = runner_.item(key);
    // One that was added and has to wait has no event, but it is what the user asks about.
    return !status.finished && (item->kind == Kind::kJob || (!item->observed && by_hand_.contains(item)));
  }

  static constexpr std::size_t kFew = 50;

 private:
  const WaveRunner& runner_;
  const PlanReport& plan_;
  bool all_;
  absl::flat_hash_set<const InputObject*> by_hand_;
};

}  // namespace

void print_outcomes(const WaveRunner& runner, const PlanReport& plan, bool all, std::ostream& out) {
  std::vector<std::string> keys = all_keys(runner);
  const Spotlight spotlight(runner, plan, all || keys.size() <= Spotlight::kFew);
  OutcomeTables tables;
  std::erase_if(keys, [&](const std::string& key) {
    if (runner.stuck().contains(key)) return false;
    const Status status = *runner.scheduler().status(key);
    const bool listed = spotlight.lists(key, status);
    if (!listed) tables.fold(status);
    if (listed && !status.finished) tables.expect(pod_set_outcomes(*runner.scheduler().workload(key), status));
    return !listed;
  });
  for_each_outcome(runner, plan, keys, [&tables](const WorkloadOutcome& outcome) { tables.add(outcome); });
  tables.print(list_placements(runner, keys), out);

  out << '\n' << tables.totals();
  if (!plan.evictions.empty()) out << "; " << plan.evictions.size() << " evicted on the way";
  out << ".\n";
  if (const std::string unrest = describe_unrest(runner.outcome()); !unrest.empty())
    out << paint(unrest, Colour::kRed) << '\n';
}

}  // namespace allot::cli
