#include "controller.hpp"

#include <algorithm>
#include <concepts>
#include <iostream>
#include <utility>
#include <variant>

#include "allot/kube/convert.hpp"
#include "allot/kube/convert_status.hpp"

namespace controller {
namespace {

namespace kube = allot::kube;
using allot::ObjectKind;
using Tree = allot::CohortTree<kube::Domain>;

/// The list of a batch that an object goes in, and its kind there.
auto place_of(const kube::ResourceFlavor& /*object*/) { return std::pair(&Tree::flavors, ObjectKind::kFlavor); }
auto place_of(const kube::Cohort& /*object*/) { return std::pair(&Tree::cohorts, ObjectKind::kCohort); }
auto place_of(const kube::ClusterQueue& /*object*/) { return std::pair(&Tree::queues, ObjectKind::kClusterQueue); }
auto place_of(const kube::AdmissionCheck& /*object*/) { return std::pair(&Tree::checks, ObjectKind::kAdmissionCheck); }
auto place_of(const kube::LocalQueue& /*object*/) { return std::pair(&Tree::local_queues, ObjectKind::kLocalQueue); }
auto place_of(const kube::Namespace& /*object*/) { return std::pair(&Tree::namespaces, ObjectKind::kNamespace); }

void report(const std::string& name, const allot::Result<>& result) {
  if (!result) std::cerr << name << ": " << result.error().path << ": " << result.error().message << '\n';
}

std::string identity(std::string_view kind, const kube::ObjectMeta& metadata) {
  return std::string(kind) + ' ' + kube::key_of(metadata);
}

/// Whoever runs the pods keeps this condition true for as long as any of them exists.
bool has_pods(const kube::Workload& workload) {
  return kube::true_condition(workload.status.conditions, "PodsExist") != nullptr;
}

}  // namespace

bool Controller::is_news(const allot::cli::Manifest& event) {
  const kube::ObjectMeta* metadata = allot::cli::metadata_of(event.object);
  if (metadata == nullptr || metadata->resource_version.empty()) return true;
  const std::string& version = metadata->resource_version;
  std::string& known = versions_[identity(allot::cli::kind_of(event.object), *metadata)];
  if (version == known) return event.change == allot::cli::Change::kDeleted;
  if (std::pair(version.size(), version) < std::pair(known.size(), known)) return false;  // as numbers
  known = version;
  return true;
}

template <class Object>
void Controller::take(const Object& object, bool deleted) {
  const kube::ObjectMeta& metadata = object.metadata;
  if constexpr (requires { place_of(object); }) {
    const auto [list, kind] = place_of(object);
    Tree batch;
    if (deleted) {
      batch.removed.push_back({kind, metadata.name, metadata.ns});
    } else {
      (batch.*list).push_back(kube::to_model(object));
    }
    report(metadata.name, scheduler_.apply(batch, now_));
    for (const auto& [key, workload] : stored_) unwritten_.insert(key);  // The reason to wait may be another now.
  } else if constexpr (std::same_as<Object, kube::LimitRange>) {
    deleted ? catalog_.erase<Object>(metadata.ns, metadata.name) : catalog_.apply(object);
  } else if constexpr (std::same_as<Object, kube::RuntimeClass>) {
    deleted ? catalog_.erase<Object>(metadata.name) : catalog_.apply(object);
  }
}

void Controller::take(const kube::Configuration& configuration, bool deleted) {
  catalog_.configure(deleted ? kube::Configuration{} : configuration);
  scheduler_.set_options(kube::to_options(catalog_.configuration()), now_);
}

void Controller::take(const kube::Workload& workload, bool deleted) {
  const std::string key = kube::key_of(workload.metadata);
  const bool over = deleted || kube::is_finished(workload);
  auto known = stored_.find(key);
  if (known != stored_.end() && (over || known->second.metadata.uid != workload.metadata.uid)) {
    report(key, scheduler_.erase(key, now_));
    stored_.erase(std::exchange(known, stored_.end()));
  }
  if (over) return;
  if (known == stored_.end()) {
    const auto restored = scheduler_.restore(kube::to_model(workload, catalog_), kube::to_status(workload, now_), now_);
    if (!restored) return report(key, restored);
  } else {
    scheduler_.together([&] { take_changes(known->second, workload); });
  }
  stored_[key] = workload;
  unwritten_.insert(key);
}

/// Only what others write is taken. For the rest of a status, the scheduler knows better than an event does.
void Controller::take_changes(const kube::Workload& before, const kube::Workload& after) {
  auto model = kube::to_model(after, catalog_);
  const std::string& key = model.key;
  if (after.spec.active == before.spec.active) model.active = !scheduler_.status(key)->deactivated;
  report(key, scheduler_.update(model, now_));

  const allot::Status was = kube::to_status(before, now_);
  const allot::Status is = kube::to_status(after, now_);
  for (const allot::CheckStatus& check : is.checks) {
    if (check.state == allot::CheckState::kPending || std::ranges::count(was.checks, check) > 0) continue;
    report(key, scheduler_.set_check(key, check.name, check.state, now_, check.requeue_after));
  }
  if (is.pods != was.pods) report(key, scheduler_.set_pods_ready(key, is.pods == allot::PodsState::kReady, now_));
  if (is.cluster != was.cluster) report(key, scheduler_.set_cluster(key, is.cluster, now_));
}

void Controller::start(const std::vector<allot::cli::Manifest>& listing, allot::Time now) {
  // In the order of the kinds, queues come before the workloads that hold quota in them.
  for (std::size_t kind = 0; kind < std::variant_size_v<allot::cli::Object>; ++kind) {
    for (const allot::cli::Manifest& manifest : listing) {
      if (manifest.object.index() == kind) see(manifest, now);
    }
  }
}

void Controller::see(const allot::cli::Manifest& event, allot::Time now) {
  now_ = now;
  if (!is_news(event)) return;
  const bool deleted = event.change == allot::cli::Change::kDeleted;
  std::visit([&](const auto& object) { this->take(object, deleted); }, event.object);
}

void Controller::reconcile(allot::Time now) {
  now_ = now;
  // A blocked StrictFIFO head has a turn in every cycle. So stop when a cycle only sees those wait who waited before.
  std::set<std::string> waited;
  bool progress = true;
  const auto observer = [&](const allot::cli::KubeEvent& event) {
    unwritten_.insert(event.workload());
    if (event.type() != allot::EventType::kWaits) waited.clear();
    progress |= event.type() != allot::EventType::kWaits || waited.insert(event.workload()).second;
  };
  // Some configurations preempt for ever, and must not keep the next event from being read.
  for (int preemptions_left = 100; write_all() && progress && preemptions_left > 0;) {
    progress = false;
    if (scheduler_.cycle(now_, observer).preempted > 0) --preemptions_left;
  }
}

std::optional<allot::Time> Controller::next_reconcile() const {
  if (!all_written() || scheduler_.has_heads()) return now_ + allot::Seconds(1);
  return scheduler_.next_timer();
}

/// Returns false if a write that concerns quota failed: no further decision should build on that.
bool Controller::write_all() {
  bool may_go_on = true;
  std::set<std::string> failed;
  for (;;) {
    scheduler_.advance(now_, [&](const allot::cli::KubeEvent& event) { unwritten_.insert(event.workload()); });
    if (unwritten_.empty()) break;
    const std::string key = std::move(unwritten_.extract(unwritten_.begin()).value());
    if (failed.contains(key) || !stored_.contains(key) || write(key)) continue;
    failed.insert(key);
    const kube::Workload& stored = stored_.at(key);
    const allot::Status status = *scheduler_.status(key);
    may_go_on &= !status.admission && !kube::has_reservation(stored);
    // The scheduler's own decisions are taken back. All else follows from facts, and is written at the next try.
    if (status.admission && !status.eviction && !kube::has_reservation(stored)) {
      report(key, scheduler_.reservation_failed(key, now_));
    } else if (status.admission && status.eviction && status.eviction->preemption && !kube::is_evicted(stored)) {
      report(key, scheduler_.eviction_failed(key, now_));
    }
  }
  unwritten_ = std::move(failed);
  return may_go_on;
}

bool Controller::write(const std::string& key) {
  kube::Workload& stored = stored_.at(key);
  const allot::Status status = *scheduler_.status(key);
  kube::Workload wanted = stored;
  kube::set_status(wanted, status, now_);
  if (wanted != stored) {
    const std::optional<std::string> version = write_(stored, wanted);
    if (!version) return false;
    stored = std::move(wanted);
    // The watch will bring this write back, and it must not count as news.
    versions_[identity("Workload", stored.metadata)] = stored.metadata.resource_version = *version;
  }
  // Only now that the eviction is stored can no more pods be started.
  if (status.eviction && status.admission && !status.finished && !has_pods(stored)) {
    report(key, scheduler_.release(key, now_));
  }
  return true;
}

}  // namespace controller
