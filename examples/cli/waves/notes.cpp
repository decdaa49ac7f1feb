#include "waves/notes.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "compiled/queries.hpp"
#include "output/format.hpp"

namespace allot::cli {
namespace {

std::vector<std::string> flavor_names(const Admission& admission) {
  std::set<std::string> names;
  for (const PodSetAssignment& pod_set : admission.pod_sets) {
    for (const Charge& charge : pod_set.charges) names.insert(charge.flavor);
  }
  return {names.begin(), names.end()};
}

class NoteFinder {
 public:
  explicit NoteFinder(const kube::Cluster& cluster) : cluster_(cluster), scheduler_(cluster.scheduler()) {}

  std::vector<Caveat> find() && {
    for (const std::string& key : scheduler_.keys()) {
      const Status status = *scheduler_.status(key);
      if (status.finished || status.deactivated) continue;
      const Model workload = *scheduler_.workload(key);
      leader_without_requests(workload, status);
      if (!status.admission) {
        waiting_slice(workload);
        continue;
      }
      partial_admission(workload, *status.admission);
      remote_flavor(workload, *status.admission);
      submitter(workload, *status.admission);
    }
    std::ranges::sort(notes_, {}, [](const Caveat& note) { return std::tie(note.code, note.workloads, note.message); });
    return std::move(notes_);
  }

 private:
  using Model = Workload<kube::Domain>;

  void partial_admission(const Model& workload, const Admission& admission) {
    const std::optional<allot::Node> queue = scheduler_.state().queue(admission.queue);
    for (const PodSetAssignment& held : admission.pod_sets) {
      const auto asked = std::ranges::find(workload.pod_sets, held.name, &PodSet<kube::Domain>::name);
      if (!queue || asked == workload.pod_sets.end() || held.count == 0) continue;
      const Amount wanted = effective_count(*asked);
      Amount fits = wanted;
      std::vector<std::string> idle;
      for (const Charge& charge : held.charges) {
        if (charge.amount < held.count) continue;
        const Amount free = available(*queue, charge.flavor, charge.resource);
        fits = std::min(fits, plus(free, charge.amount) / (charge.amount / held.count));
        idle.push_back(absl::StrFormat("%s %s", format_amount(charge.resource, free), charge.resource));
      }
      if (fits <= held.count || idle.empty()) continue;
      add("partly-admitted", {workload.key},
          absl::StrFormat("%s runs %d of its %d pods. %s are idle now, but a partly admitted job never grows; created "
                          "anew, it would get %s%d.",
                          cluster_.owner(workload.key), held.count, wanted, some_of(idle), fits == wanted ? "all " : "",
                          fits));
    }
  }

  void waiting_slice(const Model& workload) {
    const std::optional<Status> old = workload.replaces ? scheduler_.status(*workload.replaces) : std::nullopt;
    if (!old || old->finished || !old->admission) return;
    Model fresh = workload;
    fresh.replaces.reset();
    fresh.local_queue.clear();
    fresh.queue = old->admission->queue;
    const auto decision = decide(scheduler_.state(), Request<kube::Domain>{fresh, scheduler_.now()}, scratch_);
    if (decision.outcome() != Outcome::kAdmit) return;
    const std::vector<std::string> present = flavor_names(*old->admission);
    const std::vector<std::string> other = flavor_names(decision.admission());
    if (other == present) return;
    add("slice-keeps-flavor", {*workload.replaces, workload.key},
        absl::StrFormat("The growth of %s waits, since a slice keeps its flavor %s; created anew, the job would start "
                        "on %s.",
                        cluster_.owner(workload.key), some_of(present), some_of(other)));
  }

  void remote_flavor(const Model& workload, const Admission& admission) {
    if (!workload.runs_remotely) return;
    std::vector<std::string> flavors = flavor_names(admission);
    std::erase_if(flavors, [this](const std::string& name) { return !has_node_labels(name); });
    if (flavors.empty()) return;
    add("remote-flavor", {workload.key},
        absl::StrFormat("For %s, the flavor %s is only an account on this cluster: the worker chooses its own, and the "
                        "node selector does not go along. To pin the hardware, put a node selector in the job.",
                        cluster_.owner(workload.key), some_of(flavors)));
  }

  // Ray adds this pod set by itself.
  void submitter(const Model& workload, const Admission& admission) {
    const auto held = std::ranges::find(admission.pod_sets, "submitter", &PodSetAssignment::name);
    if (held == admission.pod_sets.end() || held->charges.empty()) return;
    const std::optional<kube::ManagedJob> job = cluster_.job(workload.key);
    if (!job || job->job.kind != "RayJob" || !job->job.metadata.uid.empty()) return;
    std::vector<std::string> amounts;
    amounts.reserve(held->charges.size());
    for (const Charge& charge : held->charges) {
      amounts.push_back(absl::StrFormat("%s %s", format_amount(charge.resource, charge.amount), charge.resource));
    }
    add("ray-submitter", {workload.key},
        absl::StrFormat("%s is charged for a submitter pod too, with %s. All %d pod sets get the node labels and "
                        "tolerations of their flavor; submissionMode: HTTPMode needs no such pod.",
                        cluster_.owner(workload.key), some_of(amounts), admission.pod_sets.size()));
  }

  void leader_without_requests(const Model& workload, const Status& status) {
    for (std::size_t index = 0; index < workload.pod_sets.size(); ++index) {
      const PodSet<kube::Domain>& pods = workload.pod_sets[index];
      if (!pods.requests.empty() || !pods.topology || pods.topology->group.empty()) continue;
      if (status.admission) {
        add("leader-follows-workers", {workload.key},
            absl::StrFormat(
                "In %s, %s asks for nothing that quota covers, and takes its flavor from the workers of its "
                "group.",
                workload.key, pods.name));
      } else if (!pods.footprint || pods.footprint->empty()) {
        add("leader-without-requests", {workload.key},
            absl::StrFormat("In %s, %s has no requests at all, so Kueue never admits the group. Give it one, such as a "
                            "little cpu.",
                            workload.key, pods.name));
      }
    }
  }

  [[nodiscard]] bool has_node_labels(const std::string& name) const {
    const auto* const flavor = cluster_.catalog().find<kube::ResourceFlavor>(name);
    return flavor != nullptr && !flavor->spec.node_labels.empty();
  }

  void add(std::string code, std::vector<std::string> workloads, std::string message) {
    notes_.push_back({.code = std::move(code), .message = std::move(message), .workloads = std::move(workloads)});
  }

  const kube::Cluster& cluster_;
  const KubeScheduler& scheduler_;
  Scratch scratch_;
  std::vector<Caveat> notes_;
};

}  // namespace

std::vector<Caveat> find_notes(const kube::Cluster& cluster) { return NoteFinder(cluster).find(); }

}  // namespace allot::cli
