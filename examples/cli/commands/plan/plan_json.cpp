// `allot plan -o json`. docs/command.md lists the fields; they may be added to, but never changed.
#include "commands/plan/report.hpp"
#include "improvements.hpp"
#include "output/format.hpp"
#include "output/machines.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

void write_pod_set(JsonWriter& json, const PodSetOutcome& pod_set, bool holds_quota, const PlacementWords& words) {
  json.field("name", pod_set.name).field("count", pod_set.count).field("requestedCount", pod_set.requested);
  if (holds_quota) {
    json.key("flavors").object([&] {
      for (const Charge& charge : pod_set.charges) json.field(charge.resource, charge.flavor);
    });
  }
  json.key("resources").object([&] {
    for (const Charge& charge : pod_set.charges)
      json.key(charge.resource).literal(format_number(charge.resource, charge.amount));
  });
  write_placement(json, pod_set.placement, pod_set.delayed);
  if (pod_set.placement) json.field("where", words.of({.charges = pod_set.charges, .placement = pod_set.placement}));
}

void write_toleration(JsonWriter& json, const kube::Toleration& toleration) {
  json.field_unless_empty("key", toleration.key).field_unless_empty("operator", toleration.op);
  json.field_unless_empty("value", toleration.value).field_unless_empty("effect", toleration.effect);
  if (toleration.toleration_seconds) json.field("tolerationSeconds", *toleration.toleration_seconds);
}

void write_job(JsonWriter& json, const StartedJob& job) {
  json.field("kind", job.job->kind_name).field("name", job.job->key).field("suspend", job.suspend);
  json.field_unless_empty("managedBy", job.managed_by).field_unless_empty("error", job.error);
  json.objects("podSets", job.parts, [&](const StartedJob::Part& part) {
    json.field("name", part.name).field("parallelism", part.parallelism).field("nodeSelector", part.node_selector);
    json.objects("tolerations", part.tolerations, [&](const auto& toleration) { write_toleration(json, toleration); });
  });
}

void write_outcome(JsonWriter& json, const WorkloadOutcome& outcome, const PlacementWords& words) {
  json.field("workload", outcome.key).field("owner", outcome.owner).field("state", to_string(outcome.phase));
  json.field_unless_empty("reason", outcome.reason.code).field_unless_empty("cause", outcome.reason.cause);
  json.field_unless_empty("message", outcome.reason.words).field_unless_empty("wayOut", outcome.reason.way_out);
  json.field_unless_empty("localQueue", outcome.local_queue).field_unless_empty("clusterQueue", outcome.cluster_queue);
  json.field("priority", outcome.priority);
  json.objects("podSets", outcome.pod_sets,
               [&](const auto& pod_set) { write_pod_set(json, pod_set, outcome.holds_quota, words); });
  if (!outcome.checks.empty()) {
    json.key("checks").object([&] {
      for (const CheckStatus& check : outcome.checks) json.field(check.name, to_string(check.state));
    });
  }
  json.field_unless_empty("clusterName", outcome.cluster).field_unless_empty("replaces", outcome.replaces);
  if (outcome.time_left) json.field("remainingSeconds", outcome.time_left->count());
  if (outcome.evictions != nullptr) json.field("evictions", outcome.evictions->count);
  if (outcome.job) json.key("job").object([&] { write_job(json, *outcome.job); });
  json.field("file", outcome.item->source.file()).field("line", outcome.item->source.line());
}

void write_wave(JsonWriter& json, const Wave& wave, const WaveReport& plan, const KubeSettlement& settlement) {
  json.field("path", wave.path).field("objects", wave.items.size());
  json.field("result", to_string(settlement.rest)).field("cycles", settlement.cycles);
  json.key("changes").object([&] {
    for (const auto& [type, count] : plan.counts) json.field(to_string(type), count);
  });
  json.field_unless_empty("loop", settlement.loop);
}

}  // namespace

void write_event(JsonWriter& json, std::size_t wave, const RecordedEvent& event, bool awaits_retry) {
  json.object([&] {
    json.field("wave", wave).field("type", event.type).field("workload", event.workload);
    json.field_unless_empty("reason", event.reason).field_unless_empty("preemption", event.preemption);
    json.field_unless_empty("by", event.by).field_unless_empty("cause", event.cause);
    json.field_unless_empty("clusterQueue", event.cluster_queue).field_unless_empty("clusterName", event.cluster_name);
    if (awaits_retry) json.field("nextRetry", true);
    if (event.past_seconds) json.field("pastSeconds", *event.past_seconds);
    if (event.pod_sets.empty()) return;
    json.objects("podSets", event.pod_sets, [&](const RecordedPodSet& pod_set) {
      json.field("name", pod_set.name);
      if (event.type != "placed") json.field("count", pod_set.count).field("flavors", pod_set.flavors);
      write_placement(json, pod_set.topology, {});
    });
  });
}

void print_plan_json(const WaveRunner& runner, const PlanReport& plan, std::ostream& out) {
  const Waves& waves = runner.waves();
  const KubeSettlement outcome = runner.outcome();
  const PlacementWords words(runner.scheduler().state());
  JsonWriter json(out);
  json.object([&] {
    json.field("result", to_string(outcome.rest));
    write_caveats(json, runner.caveats());
    if (waves.dated()) json.field("now", format_time(waves.now()));
    json.field("improvements", improvement_words(runner.catalog().configuration().improvements));
    std::size_t index = 0;
    json.objects("waves", waves.all(), [&](const Wave& wave) {
      json.field("wave", index + 1);
      write_wave(json, wave, plan.waves[index], runner.settlements()[index]);
      ++index;
    });
    json.key("events").array([&] {
      for (const std::string& event : plan.events) json.literal(event);
    });
    json.key("workloads").array([&] {
      for_each_outcome(runner, plan, all_keys(runner),
                       [&](const WorkloadOutcome& next) { json.object([&] { write_outcome(json, next, words); }); });
    });
    json.field_unless_empty("loop", outcome.loop);
  });
}

}  // namespace allot::cli
