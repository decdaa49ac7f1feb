#include "controller.hpp"

#include <iostream>
#include <variant>

#include "reader/text/text.hpp"

namespace controller {

namespace kube = allot::kube;

void Controller::report(const std::string& name, const allot::Result<>& result) {
  if (result) return;
  std::cerr << allot::cli::printable(name + ": " + result.error().path + ": " + result.error().message) << '\n';
}

void Controller::configure(const kube::Object& object, bool deleted) {
  const kube::ObjectMeta* const metadata = kube::metadata_of(object);
  report(metadata != nullptr ? metadata->name : "Configuration",
         deleted ? cluster_.erase(object, now_) : cluster_.apply(object, now_));
  // The reason to wait may be another now, and a Job may have found its priority class.
  for (const auto& [key, workload] : workloads_) unwritten_.insert(key);
  for (const auto& [key, job] : jobs_) due_jobs_.insert(key);
}

void Controller::start(const std::vector<allot::cli::Manifest>& listing, allot::Time now) {
  // In the order of the kinds, queues come before the workloads that hold quota in them.
  for (std::size_t kind = 0; kind < std::variant_size_v<kube::Object>; ++kind) {
    for (const allot::cli::Manifest& manifest : listing) {
      if (manifest.object.index() == kind) see(manifest, now);
    }
  }
}

void Controller::see(const allot::cli::Manifest& event, allot::Time now) {
  now_ = now;
  const bool deleted = event.change == allot::cli::Change::kDeleted;
  const kube::ObjectMeta* const metadata = kube::metadata_of(event.object);
  if (metadata != nullptr && !store_.is_news(allot::cli::kind_of(event.object), *metadata, deleted)) return;
  if (const auto* workload = std::get_if<kube::Workload>(&event.object)) {
    take(*workload, deleted);
  } else if (const auto* job = std::get_if<kube::AnyJob>(&event.object)) {
    if (job->kind == "Job") take_job(event, deleted);
  } else {
    configure(event.object, deleted);
  }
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
    if (cluster_.cycle(now_, observer).preempted > 0) --preemptions_left;
  }
}

std::optional<allot::Time> Controller::next_reconcile() const {
  if (!all_written() || cluster_.scheduler().has_heads()) return now_ + allot::Seconds(1);
  return cluster_.scheduler().next_timer();
}

/// Returns false if a write that concerns quota failed: no further decision should build on that.
bool Controller::write_all() {
  std::set<std::string> failed;
  std::set<std::string> failed_jobs;
  bool may_go_on = write_workloads(failed);
  while (!due_jobs_.empty()) {
    const std::string key = std::move(due_jobs_.extract(due_jobs_.begin()).value());
    if (!failed_jobs.contains(key) && !reconcile_job(key)) failed_jobs.insert(key);
    may_go_on &= write_workloads(failed);
  }
  unwritten_ = std::move(failed);
  due_jobs_ = std::move(failed_jobs);
  return may_go_on;
}

}  // namespace controller
