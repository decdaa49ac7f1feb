#include "waves/wave_runner.hpp"

#include <algorithm>

#include <absl/strings/str_join.h>

#include "allot/kube/convert.hpp"
#include "allot/kube/convert_status.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

kube::Configuration with_improvements(kube::Configuration configuration, const Improvements& improvements) {
  configuration.improvements = improvements;
  return configuration;
}

void merge(KubeSettlement& into, const KubeSettlement& from) {
  if (into.rest != Rest::kLoops && from.rest != Rest::kSettled) into.rest = from.rest;
  into.cycles += from.cycles;
  std::vector<std::string> parties;
  std::ranges::set_union(into.loop, from.loop, std::back_inserter(parties));
  into.loop = std::move(parties);
}

}  // namespace

WaveRunner::WaveRunner(const Waves& waves, const CommonOptions& options, Diagnostics& diagnostics)
    : waves_(&waves),
      diagnostics_(&diagnostics),
      settle_options_(options.settle),
      catalog_(with_improvements(waves.configuration(), options.improvements)),
      scheduler_(kube::to_options(catalog_.configuration())) {
  scheduler_.advance(waves.now(), [](const KubeEvent& /*none*/) {});
  for (const InputObject* fact : waves.facts()) facts_ahead_.emplace(fact->key, fact);
  meet_jobs();
}

bool WaveRunner::next_wave() {
  if (wave_ == waves_->all().size()) return false;
  const Wave& wave = waves_->all()[wave_++];
  settlements_.emplace_back();
  scheduler_.together([&] {
    apply_configuration(wave);
    apply_workloads(wave);
  });
  if (wave_ == waves_->all().size()) warn_of_stuck_jobs();
  return true;
}

void WaveRunner::play(const std::function<void(const KubeEvent&)>& observer) {
  while (next_wave()) settle(observer);
}

void WaveRunner::configure() {
  for (; wave_ < waves_->all().size(); ++wave_) apply_configuration(waves_->all()[wave_]);
}

KubeSettlement WaveRunner::outcome() const {
  KubeSettlement result;
  for (const KubeSettlement& settlement : settlements_) merge(result, settlement);
  return result;
}

const InputObject* WaveRunner::item(const std::string& key) const {
  const auto found = items_.find(key);
  return found == items_.end() ? nullptr : found->second;
}

const InputObject* WaveRunner::job_item(const std::string& key) const {
  const InputObject* const origin = item(key);
  return origin == nullptr || origin->job == kNoJob ? nullptr : jobs_[origin->job].item;
}

void WaveRunner::record(const KubeSettlement& settlement) { merge(settlements_.back(), settlement); }

// Nothing runs before the start, so the workloads of the waves up to it all arrive then, and find their queues.
void WaveRunner::apply_workloads(const Wave& wave) {
  const std::size_t start = waves_->start() + 1;
  if (wave_ < start) return;
  if (wave_ == start) {
    for (const InputObject* fact : waves_->facts()) apply_workload(*fact);
  }
  if (!wave.items.empty() && wave.items.front().kind < Kind::kWorkload) {
    for (const auto& [key, waiting] : std::exchange(stuck_, {})) apply_job(*waiting.job);
  }
  for (const Wave& arrived : std::span(waves_->all()).first(wave_).last(wave_ == start ? start : 1)) {
    for (const InputObject& next : arrived.items) {
      prefetch_after(next, arrived);
      if (next.kind > Kind::kWorkload) apply_job(next);
      if (next.kind != Kind::kWorkload) continue;
      if (const auto fact = facts_ahead_.find(next.key); fact == facts_ahead_.end()) {
        apply_workload(next);
      } else if (fact->second == &next) {
        facts_ahead_.erase(fact);
      }
    }
  }
}

void WaveRunner::apply_workload(const InputObject& next) {
  if (next.deleted) return remove(next.key);
  const auto manifest = next.as<kube::Workload>();
  const InputObject* const earlier = item(next.key);
  if (earlier != nullptr && earlier->object() == next.object()) return;
  KubeWorkload workload = kube::to_model(manifest, catalog_);
  workload.created = next.created;
  Status status = kube::to_status(manifest, waves_->now());
  bool has_status = manifest.status != kube::WorkloadStatus();
  if (next.job != kNoJob) {
    JobState& owner = jobs_[next.job];
    workload.runs_remotely = owner.managed_by == kube::kMultiKueue;
    if (!status.finished) status.finished = owner.finished;
    has_status |= status.finished.has_value();
    if (!status.finished && (owner.workload.empty() || !successors_.contains(next.key))) owner.workload = next.key;
  }
  if (workload.replaces && !status.finished) successors_[*workload.replaces] = next.key;
  put(workload, has_status ? &status : nullptr, next);
}

// With a status it is a new observation, which stands in place of the old. Without, it changes the spec alone.
void WaveRunner::put(const KubeWorkload& workload, const Status* status, const InputObject& origin) {
  const Time now = waves_->now();
  const auto [known, is_new] = items_.try_emplace(workload.key, &origin);
  if (!is_new && status == nullptr) {
    const Result<> updated = scheduler_.update(workload, now);
    if (updated) {
      known->second = &origin;
      return;
    }
    if (updated.error().code != ErrorCode::kWrongState) return fail(origin, updated.error(), "spec");
    warn(origin, code::kRecreated, "spec",
         quote(workload.key) + " holds quota and cannot take this change in place, so it is deleted and created again");
  }
  if (!is_new) (void)scheduler_.erase(workload.key, now);
  known->second = &origin;
  const Result<> result =
      status == nullptr ? scheduler_.submit(workload, now) : scheduler_.restore(workload, *status, now);
  if (result) return;
  items_.erase(known);
  fail(origin, result.error(), result.error().path.starts_with("admission") ? "status.admission" : "spec");
}

void WaveRunner::remove(const std::string& key) {
  if (items_.erase(key) > 0) (void)scheduler_.erase(key, waves_->now());
}

void WaveRunner::fail(const InputObject& origin, const Error& error, std::string_view path) {
  const char* const kind = error.code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue;
  diagnostics_->add(origin.source.diagnose(Severity::kError, kind, path, error.path + " " + error.message));
}

void WaveRunner::warn(const InputObject& origin, const char* kind, std::string_view path, std::string message) {
  diagnostics_->add(origin.source.diagnose(Severity::kWarning, kind, path, std::move(message)));
}

std::string describe_unrest(const KubeSettlement& settlement) {
  if (settlement.rest == Rest::kSettled) return "";
  if (settlement.rest == Rest::kUndecided) return "Undecided: the scheduler was still at work at --max-cycles.";
  return "Preemption loop: it goes on without end between " + absl::StrJoin(settlement.loop, ", ") + ".";
}

}  // namespace allot::cli
