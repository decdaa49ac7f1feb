// The answers to questions, as JSON: docs/bindings.md.
#include <sstream>

#include "allot/kube/convert.hpp"

#include "commands/explain/report/report.hpp"
#include "compiled/queries.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "reader/text/text.hpp"
#include "session.hpp"

namespace allot::c {
namespace {

std::string json_object(const std::invocable<cli::JsonWriter&> auto& write) {
  std::ostringstream text;
  text.exceptions(std::ios::badbit);
  cli::JsonWriter json(text, 0);
  json.object([&] { write(json); });
  return std::move(text).str();
}

void write_placement(cli::JsonWriter& json, const std::string& pod_set, const TopologyAssignment& placement) {
  for (const DomainAssignment& domain : placement.domains) {
    json.object([&] {
      json.field("podSet", pod_set).field("count", domain.count).key("domain").object([&] {
        for (std::size_t level = 0; level < std::min(placement.levels.size(), domain.values.size()); ++level) {
          json.field(placement.levels[level], domain.values[level]);
        }
      });
    });
  }
}

void write_admission(cli::JsonWriter& json, const Admission& admission) {
  json.key("charges").array([&] {
    for (const PodSetAssignment& pods : admission.pod_sets) {
      for (const Charge& charge : pods.charges.empty() ? std::vector<Charge>(1) : pods.charges) {
        json.object([&] {
          json.field("podSet", pods.name).field("count", pods.count).field("resource", charge.resource);
          json.field("flavor", charge.flavor).field("amount", charge.amount);
        });
      }
    }
  });
  json.key("placements").array([&] {
    for (const PodSetAssignment& pods : admission.pod_sets) {
      if (pods.placement) write_placement(json, pods.name, *pods.placement);
    }
  });
}

Status status_of(const kube::Cluster& cluster, const std::string& key) {
  if (std::optional<Status> status = cluster.scheduler().status(key)) return *std::move(status);
  const auto stuck = cluster.stuck();
  if (const auto job = stuck.find(key); job != stuck.end()) {
    const Error& why = job->second.error;
    refuse("workload", "cannot be made for this job: " + why.path + ' ' + why.message, ErrorCode::kNotFound);
  }
  refuse("workload", "is " + cli::quote(key) + "; expected the namespace/name of a workload", ErrorCode::kNotFound);
}

/// A job that is only asked about, with the checks that a scheduler makes before the pure functions have their say.
struct Question {
  Question(const kube::Cluster& cluster, const kube::Workload& workload)
      : model(kube::to_model(workload, cluster.catalog())) {
    const kube::Catalog& catalog = cluster.catalog();
    const auto* const local = catalog.find<kube::LocalQueue>(model.ns, model.local_queue);
    const auto* const queue = local != nullptr ? catalog.find<kube::ClusterQueue>(local->spec.cluster_queue) : nullptr;
    if (queue == nullptr) {
      refuse(
          "queue",
          "is " + cli::quote(model.local_queue) + "; expected a LocalQueue of the namespace, whose ClusterQueue exists",
          ErrorCode::kNotFound);
    }
    model.queue = queue->metadata.name;
    const auto* const ns = catalog.find<kube::Namespace>(model.ns);
    if (local->spec.stop_policy != StopPolicy::kNone) turned_away = WaitReason::kSuspended;
    if (model.misconfigured || !kube::Domain::admits(queue->spec.namespace_selector, model.ns,
                                                     ns != nullptr ? ns->metadata.labels : Labels())) {
      turned_away = WaitReason::kMisconfigured;
    }
    decision = decide(cluster.scheduler().state(), Request{model, cluster.scheduler().now()});
    if (const auto& error = decision.error()) throw Refusal{*error};
  }

  Model model;
  std::optional<WaitReason> turned_away;
  Decision<kube::Domain> decision;
};

}  // namespace

std::string status_json(const kube::Cluster& cluster, const std::string& key) {
  const Status status = status_of(cluster, key);
  return json_object([&](cli::JsonWriter& json) {
    json.field("state", to_string(phase(status))).field("clusterQueue", cluster.scheduler().cluster_queue(key));
    if (status.finished) {
      json.field("reason", to_string(*status.finished));
    } else if (status.waiting) {
      json.field("reason", to_string(*status.waiting));
    }
    if (status.eviction) json.field("eviction", to_string(*status.eviction));
    if (status.admission) write_admission(json, *status.admission);
    if (status.admitted_at) json.field("admittedAt", cli::format_time(*status.admitted_at));
    json.field("pastSeconds", status.past_runtime.count()).key("checks").object([&] {
      for (const CheckStatus& check : status.checks) json.field(check.name, to_string(check.state));
    });
  });
}

std::string explanation_json(const Session& session, const std::string& key) {
  const kube::Cluster& cluster = session.cluster;
  (void)status_of(cluster, key);
  const auto report =
      cli::explaining::make_report(cluster, Recorder<kube::Domain>(cluster.scheduler(), key), session.settings.settle);
  return json_object([&](cli::JsonWriter& json) { write_fields(json, report); });
}

std::string decision_json(const kube::Cluster& cluster, const kube::Workload& workload) {
  const Question question(cluster, workload);
  const Decision<kube::Domain>& decision = question.decision;
  const Outcome outcome = question.turned_away ? Outcome::kWait : decision.outcome();
  return json_object([&](cli::JsonWriter& json) {
    json.field("outcome", to_string(outcome)).field("clusterQueue", question.model.queue);
    if (const auto reason = question.turned_away ? question.turned_away : decision.reason())
      json.field("reason", to_string(*reason));
    if (outcome == Outcome::kWait) return;
    write_admission(json, decision.admission());
    json.objects("victims", decision.victims(), [&](const Victim<kube::Domain>& victim) {
      json.field("workload", victim.key).field("preemption", to_string(victim.reason));
    });
  });
}

std::string start_json(const kube::Cluster& cluster, const kube::Workload& workload) {
  const Question question(cluster, workload);
  Scratch scratch;
  EarliestStart<kube::Domain> start{.outlook = Outlook::kNever};
  if (!question.turned_away) {
    start = earliest_start(cluster.scheduler().state(), Request{question.model, cluster.scheduler().now()}, scratch);
  }
  return json_object([&](cli::JsonWriter& json) {
    json.field("outlook", to_string(start.outlook));
    if (start.at) json.field("at", cli::format_time(*start.at));
    json.field("waitsFor", start.waits_for);
  });
}

}  // namespace allot::c
