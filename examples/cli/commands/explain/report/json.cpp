// docs/explain.md lists these fields. They only ever gain others.
#include <string>
#include <vector>

#include "commands/explain/report/words.hpp"
#include "output/json_writer.hpp"
#include "output/machines.hpp"

namespace allot::cli::explaining {
namespace {

class ReportWriter {
 public:
  ReportWriter(JsonWriter& json, const ExplainReport& report) : json_(json), report_(report), facts_(report.facts) {}

  void write() {
    json_.field("workload", report_.key()).field("state", to_string(phase(facts_.status)));
    json_.field("cause", to_string(facts_.cause)).field("summary", summary(report_));
    if (facts_.status.waiting) json_.field("reason", to_string(*facts_.status.waiting));
    json_.field_unless_empty("clusterQueue", facts_.queue);
    if (facts_.inactive) json_.field("inactive", to_string(*facts_.inactive));
    if (!facts_.objects.empty()) list("objects", facts_.objects);
    if (!facts_.others.empty()) json_.field("others", facts_.others).field("otherCount", facts_.other_count);
    if (facts_.ahead > 0) json_.field("ahead", facts_.ahead);
    if (facts_.head_cause) json_.field("headCause", to_string(*facts_.head_cause));
    if (facts_.status.admission) member("admission", *facts_.status.admission);
    if (facts_.history.last_eviction) member("eviction", *facts_.history.last_eviction);
    list("loans", facts_.loans);
    list("idle", facts_.idle);
    write_usage(json_, report_);
    list("turns", facts_.turns);
    list("history", facts_.history.turns);
    write_placement_facts(json_, report_);
    json_.key("remedies").array([&] {
      items(report_.kube_remedies);
      items(facts_.remedies);
    });
    json_.field_unless_empty("advice", general_advice(report_));
    list("improvements", facts_.switches);
    json_.field("cutShort", facts_.cut_short);
  }

 private:
  void items(const auto& values) {
    for (const auto& value : values) json_.object([&] { fields(value); });
  }
  void list(std::string_view name, const auto& values) {
    json_.key(name).array([&] { items(values); });
  }
  void member(std::string_view name, const auto& value) {
    json_.key(name).object([&] { fields(value); });
  }
  void amount(std::string_view name, std::string_view resource, Amount value) {
    json_.key(name).literal(format_number(resource, value));
  }

  void fields(const ObjectName& object) { write_name(json_, object); }

  void fields(const Charge& charge) {
    json_.field("flavor", charge.flavor).field("resource", charge.resource);
    amount("amount", charge.resource, charge.amount);
  }

  void fields(const PodSetAssignment& pod_set) {
    json_.field("name", pod_set.name).field("count", pod_set.count);
    list("charges", pod_set.charges);
    write_placement(json_, pod_set.placement, pod_set.delayed);
  }

  void fields(const Admission& admission) {
    json_.field("clusterQueue", admission.queue);
    list("podSets", admission.pod_sets);
  }

  void fields(const Loan& loan) {
    fields(loan.charge);
    json_.field("cohort", loan.cohort).key("owners").array([&] {
      for (const Stake& owner : loan.owners) {
        json_.object([&] {
          fields(owner.node);
          amount("amount", loan.charge.resource, owner.amount);
        });
      }
    });
  }

  void fields(const EvictionRecord<Kube>& record) {
    json_.field("reason", to_string(record.eviction)).field("count", facts_.history.eviction_count);
    if (record.eviction.preemption) json_.field("preemption", to_string(*record.eviction.preemption));
    if (record.by) json_.field("by", *record.by);
    list("loans", record.loans);
  }

  void fields(const IdleQuota& idle) {
    fields(idle.charge);
    member("node", idle.node);
    json_.field("why", idle.unlisted ? "FlavorNotListed" : "LendingLimit");
  }

  void bound(std::string_view name, std::string_view resource, const Bound& at) {
    json_.key(name).object([&] {
      fields(at.node);
      amount("subtreeQuota", resource, at.subtree);
      amount("used", resource, at.used);
      if (at.borrowing_limit) amount("borrowingLimit", resource, *at.borrowing_limit);
    });
  }

  void fields(const ResourceRecord& record) {
    json_.field("resource", record.resource).field("fit", to_string(record.fit));
    for (const auto& [name, value] : {std::pair{"request", record.request},
                                      {"nominal", record.nominal},
                                      {"used", record.used},
                                      {"available", record.available},
                                      {"potential", record.potential}}) {
      amount(name, record.resource, value);
    }
    if (record.request > record.available) amount("short", record.resource, record.request - record.available);
    bound("availableBound", record.resource, record.available_bound);
    bound("potentialBound", record.resource, record.potential_bound);
  }

  void fields(const FlavorRecord& flavor) {
    json_.field("podSet", flavor.pod_set).field("flavor", flavor.flavor);
    json_.field("fit", to_string(flavor.fit)).field("chosen", flavor.chosen);
    if (flavor.fit == Fit::kWrongFlavor) json_.field("text", exclusion(report_, flavor));
    list("resources", flavor.resources);
  }

  void fields(const CandidateGroup<Kube>& group) {
    json_.field("fate", to_string(group.fate)).field("ownQueue", group.own_queue).field("count", group.count);
    json_.field("examples", group.examples).field("text", reason(report_, group));
  }

  void fields(const SearchRecord<Kube>& search) {
    list("needed", search.needed);
    json_.field("joint", search.joint).field("found", search.found);
    list("candidates", search.candidates);
  }

  void fields(const AttemptRecord<Kube>& attempt) {
    json_.field("counts", attempt.counts)
        .field("resumed", attempt.resumed)
        .field_unless_empty("uncovered", attempt.uncovered);
    list("flavors", attempt.flavors);
    list("searches", attempt.searches);
  }

  void fields(const Rival<Kube>& rival) {
    json_.field("workload", rival.key).field("verdict", to_string(rival.verdict));
    list("held", rival.held);
  }

  void fields(const Victim<Kube>& victim) {
    json_.field("workload", victim.key).field("preemption", to_string(victim.reason));
  }

  void fields(const TurnRecord<Kube>& turn) {
    json_.field("verdict", to_string(turn.verdict)).field("number", turn.number).field("times", turn.times);
    list("victims", turn.victims);
    list("rivals", turn.rivals);
    list("attempts", turn.attempts);
  }

  void fields(const Edit<Kube>& edit) {
    using enum EditKind;
    json_.field("kind", to_string(edit.kind));
    if (!edit.object.name.empty()) member("object", edit.object);
    json_.field_unless_empty("flavor", edit.flavor).field_unless_empty("resource", edit.resource);
    json_.field_unless_empty("target", edit.target).field_unless_empty("workloads", edit.workloads);
    if (edit.policy != PreemptionPolicy::kNever) json_.field("policy", policy_word(edit.policy));
    if (edit.kind == kWait) json_.field("until", format_time(Time{Seconds{edit.to}}));
    if (edit.kind == kPriority || edit.kind == kCount) json_.field("from", edit.from).field("to", edit.to);
    if (edit.kind > kLendingLimit && edit.kind != kRequest) return;
    amount("from", edit.resource, edit.from);
    amount("to", edit.resource, edit.to);
  }

  void fields(const Forecast<Kube>& forecast) {
    json_.field("state", to_string(forecast.phase)).field("loops", forecast.loops).field("evicts", forecast.evicts);
    json_.field("alsoEvicted", forecast.also_evicted);
    if (forecast.admission) member("admission", *forecast.admission);
  }

  void fields(const Remedy<Kube>& remedy) {
    json_.field("text", describe(report_, remedy));
    list("edits", remedy.edits);
    fields(remedy.forecast);
  }

  void fields(const KubeRemedy& remedy) {
    json_.field("text", describe(report_, remedy));
    json_.key("edits").array([&] { json_.object([&] { json_.field("kind", remedy.kind); }); });
    fields(remedy.forecast);
  }

  void fields(const SwitchEffect<Kube>& effect) {
    json_.field("name", switch_word(effect.name)).field("text", describe(report_, effect));
    fields(effect.forecast);
  }

  JsonWriter& json_;
  const ExplainReport& report_;
  const Explanation<Kube>& facts_;
};

}  // namespace

void write_fields(JsonWriter& json, const ExplainReport& report) { ReportWriter(json, report).write(); }

}  // namespace allot::cli::explaining
