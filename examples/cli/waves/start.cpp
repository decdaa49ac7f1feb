// Where a dump ends. Its files come in any order, so nothing may run before the last of them.
#include <algorithm>

#include "waves/waves.hpp"

namespace allot::cli {
namespace {

// A second dump, or a dumped object that was edited, repeats what came before.
bool continues_dump(const Wave& wave) {
  return std::ranges::any_of(wave.items, &InputObject::stored) &&
         std::ranges::none_of(wave.items, [](const InputObject& item) { return item.earlier != nullptr; });
}

}  // namespace

std::size_t Waves::first_wave(Kind kind, std::string_view key) const {
  const auto found = versions_.find(Identity(kind, "", key));
  return found == versions_.end() ? 0 : found->second.first_wave;
}

/// By which the queue, its flavors and checks, and the cohorts above it are all there.
std::size_t Waves::first_whole_wave(std::string_view queue_name) const {
  const auto first_version = [this](Kind kind, std::string_view key) {
    const InputObject* item = find(kind, key);
    while (item != nullptr && item->earlier != nullptr) item = item->earlier;
    return item;
  };
  const InputObject* const item = first_version(Kind::kClusterQueue, queue_name);
  if (item == nullptr) return 0;
  const kube::ClusterQueueSpec spec = item->as<kube::ClusterQueue>().spec;
  std::size_t wave = first_wave(Kind::kClusterQueue, queue_name);
  for (const CheckRule& check : spec.admission_checks.value_or(std::vector<CheckRule>())) {
    wave = std::max(wave, first_wave(Kind::kAdmissionCheck, check.name));
  }
  for (const kube::ResourceGroup& group : spec.resource_groups) {
    for (const kube::FlavorQuotas& flavor : group.flavors) {
      wave = std::max(wave, first_wave(Kind::kResourceFlavor, flavor.name));
    }
  }
  constexpr int kDeepestTree = 100;  // Cohorts can form a cycle.
  const InputObject* cohort = first_version(Kind::kCohort, spec.cohort_name);
  for (int level = 0; cohort != nullptr && level < kDeepestTree; ++level) {
    // One that no server has stored, after a queue that one has, is a change.
    if (cohort->stored || !item->stored) wave = std::max(wave, first_wave(Kind::kCohort, cohort->key));
    cohort = first_version(Kind::kCohort, cohort->as<kube::Cohort>().spec.parent_name);
  }
  return wave;
}

void Waves::find_start(std::size_t present_paths) {
  absl::flat_hash_set<std::string_view> seen;
  std::set<std::string, std::less<>> queues;
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> local_queues;
  for (std::size_t wave = 0; wave < waves_.size(); ++wave) {
    if (continues_dump(waves_[wave])) start_ = wave;
    for (const InputObject& item : waves_[wave].items) {
      if (item.fact && seen.insert(item.key).second) facts_.push_back(&item);
      if (item.fact) queues.emplace(item.cluster_queue);
      if (item.fact || item.parked) local_queues.emplace(item.ns(), item.local_queue);
    }
  }
  for (const auto& [ns, name] : local_queues) {
    const std::string key = std::string(ns).append("/").append(name);
    const InputObject* const queue = find(Kind::kLocalQueue, key);
    if (queue == nullptr) continue;
    start_ = std::max(start_, first_wave(Kind::kLocalQueue, key));
    if (!queue->stored) start_ = std::max(start_, first_wave(Kind::kNamespace, ns));
    queues.insert(queue->as<kube::LocalQueue>().spec.cluster_queue);
  }
  for (const std::string& queue : queues) start_ = std::max(start_, first_whole_wave(queue));
  start_ = std::min(start_, std::max<std::size_t>(present_paths, 1) - 1);
}

}  // namespace allot::cli
