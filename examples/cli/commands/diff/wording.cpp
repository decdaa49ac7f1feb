// The sentences of a difference, which all its forms share.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/diff/report.hpp"
#include "output/format.hpp"
#include "output/names.hpp"
#include "output/units.hpp"

namespace allot::cli {
namespace {

using Clauses = std::vector<std::string>;

std::string from_to(const FieldChange& change) {
  return absl::StrFormat("%s %s -> %s", change.field, change.from.empty() ? "none" : change.from,
                         change.to.empty() ? "none" : change.to);
}

std::string quota_clause(const QuotaChange& change, ChangeKind kind) {
  const Quota from = change.from.value_or(Quota());
  const Quota to = change.to.value_or(Quota());
  CommonUnits units;
  units.see(change.resource, change.used);
  for (const Quota* quota : {&from, &to}) {
    for (const Amount amount : {quota->nominal, quota->borrowing_limit.value_or(0), quota->lending_limit.value_or(0)})
      units.see(change.resource, amount);
  }
  const auto text = [&](std::optional<Amount> amount) { return amount ? units.format(change.resource, *amount) : ""; };
  std::string clause = absl::StrFormat("%s on %s", change.resource, change.flavor);
  const auto add = [&](const char* name, std::optional<Amount> before, std::optional<Amount> after) {
    if (before == after) return;
    if (kind == ChangeKind::kChanged) {
      clause += from_to({name, text(before), text(after)});
    } else {
      absl::StrAppendFormat(&clause, "%s %s", name, text(before ? before : after));
    }
  };
  add("", change.from ? std::optional(from.nominal) : std::nullopt,
      change.to ? std::optional(to.nominal) : std::nullopt);
  add(", borrowingLimit", from.borrowing_limit, to.borrowing_limit);
  add(", lendingLimit", from.lending_limit, to.lending_limit);
  if (change.used > 0) clause += "; uses " + text(change.used);
  return clause;
}

Clauses clauses_of(const ObjectReport& entry) {
  Clauses clauses;
  for (const QuotaChange& quota : entry.quotas) clauses.push_back(quota_clause(quota, entry.kind));
  for (const FieldChange& field : entry.fields) {
    if (entry.kind == ChangeKind::kChanged) {
      clauses.push_back(from_to(field));
    } else if (field.field != "flavors") {
      clauses.push_back(absl::StrFormat("%s %s", field.field, field.to));
    }
  }
  if (entry.kind == ChangeKind::kRemoved)
    clauses.emplace(clauses.begin(), entry.lingers ? "removed, once it is no longer in use" : "removed");
  if (clauses.empty()) clauses.emplace_back(to_string(entry.kind));
  return clauses;
}

std::string lost_work(const DiffReport& report) {
  Clauses parts;
  for (const auto& [resource, hours] : lost_hours(report)) {
    if (hours > 0 && !counts_bytes(resource) && resource != "pods")
      parts.push_back(absl::StrFormat("%.*f %s hours", hours < 10 ? 2 : 0, hours, resource));
  }
  return parts.empty() ? "" : absl::StrFormat(" (losing %s)", absl::StrJoin(parts, ", "));
}

}  // namespace

std::vector<std::string> configuration_lines(const DiffReport& report) {
  constexpr std::string_view kSigns = "+-~";
  Clauses lines;
  for (const FieldChange& field : report.configuration) lines.push_back("~ Configuration: " + from_to(field));
  for (const ObjectReport& entry : report.objects) {
    const char sign = kSigns.at(static_cast<std::size_t>(entry.kind));
    for (const std::string& clause : clauses_of(entry))
      lines.push_back(absl::StrFormat("%c %s: %s", sign, name_of(entry.object), clause));
  }
  return lines;
}

std::string why_evicted(const Loss<kube::Domain>& loss) {
  std::string text = "it cannot take the change in place, and is created again";
  if (loss.by && loss.eviction->preemption) {
    text = absl::StrFormat("by %s, %s", *loss.by, in_words(*loss.eviction->preemption));
  } else if (loss.eviction) {
    text = loss.eviction->cause ? with_way_out(*loss.eviction->cause) : with_way_out(loss.eviction->reason);
  }
  return loss.restarts ? text + "; it starts again" : text;
}

std::string why_stranded(const DiffReport& report, const Stranded<kube::Domain>& stranded) {
  if (stranded.cause == Cause::kTooLarge) {
    return stranded.message.empty() ? with_way_out(WaitReason::kTopologyPlacementFailed)
                                    : stranded.message + "; change the job or the queue";
  }
  if (!stranded.message.empty()) return stranded.message;
  const std::string door = report.runner.scheduler().workload(stranded.workload)->local_queue;
  const char* const meanwhile = stranded.running ? "it runs on, but " : "";
  switch (stranded.cause) {
    case Cause::kNoLocalQueue:
      return absl::StrFormat("%sthere is no LocalQueue %s; provide it, or move the job", meanwhile, door);
    case Cause::kNoClusterQueue:
      return absl::StrFormat("%sthere is no ClusterQueue %s; provide it, or move the job", meanwhile, stranded.queue);
    case Cause::kLocalQueueStopped:
      return absl::StrFormat("LocalQueue %s is stopped; set its stopPolicy to None", door);
    case Cause::kQueueInactive:
      return "its ClusterQueue admits nothing, as " + with_way_out(*stranded.inactive);
    case Cause::kCohortCycle:
      return "its cohorts form a cycle; remove one parentName";
    case Cause::kWrongNamespace:
      return "its ClusterQueue does not select its namespace; label that, or widen the namespaceSelector";
    default:
      return "a request breaks a limit; lower the request, or raise the limit";
  }
}

std::string describe_overuse(const Overuse& overuse) {
  CommonUnits units;
  for (const Amount amount : {overuse.used, overuse.limit}) units.see(overuse.resource, amount);
  return absl::StrFormat("%s uses %s of %s %s on %s", name_of(overuse.node),
                         units.format(overuse.resource, overuse.used), units.format(overuse.resource, overuse.limit),
                         overuse.resource, overuse.flavor);
}

std::map<std::string, double> lost_hours(const DiffReport& report) {
  std::map<std::string, double> hours;
  for (const Loss<kube::Domain>& loss : report.difference.evicted) {
    for (const Charge& charge : loss.charges) {
      const double amount = static_cast<double>(charge.amount) / (charge.resource == "cpu" ? 1000 : 1);
      hours[charge.resource] += amount * static_cast<double>(loss.ran.count()) / 3600;
    }
  }
  return hours;
}

std::string closing_line(const DiffReport& report) {
  const Difference<kube::Domain>& found = report.difference;
  Clauses effects;
  const auto add = [&effects](std::size_t count, std::string_view noun, std::string_view what) {
    if (count > 0) effects.push_back(absl::StrFormat("%s %s", count_of(count, noun), what));
  };
  add(found.evicted.size(), "workload", "evicted" + lost_work(report));
  add(found.stranded.size(), "workload", "stranded");
  add(found.over_quota.size(), "quota", "exceeded");
  add(found.loop.size(), "workload", "in a new preemption loop");
  add(found.calmed.size(), "workload", "out of a preemption loop");
  add(found.started.size(), "workload", "started");
  add(found.waiting.size(), "new workload", "waiting");
  const std::size_t objects = report.objects.size() + (report.configuration.empty() ? 0 : 1);
  std::string text = objects == 0 ? "No quota or policy changes"
                                  : count_of(objects, "object") + (objects == 1 ? " changes" : " change");
  text += effects.empty() ? ", and no workload is affected." : "; " + absl::StrJoin(effects, ", ") + ".";
  return found.undecided ? text + " There may be more: the scheduler was still at work at --max-cycles." : text;
}

}  // namespace allot::cli
