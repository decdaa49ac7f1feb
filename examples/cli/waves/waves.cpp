#include "waves/waves.hpp"

#include <algorithm>
#include <array>
#include <iostream>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/names.hpp"

#include "output/format.hpp"
#include "reader/text/text.hpp"
#include "waves/pack.hpp"
#include "waves/references.hpp"

namespace allot::cli {
namespace {

template <Kind kKind, class T>
constexpr bool kHolds = std::is_same_v<std::variant_alternative_t<static_cast<std::size_t>(kKind), Object>, T>;
static_assert(kHolds<Kind::kResourceFlavor, kube::ResourceFlavor> && kHolds<Kind::kWorkload, kube::Workload> &&
              kHolds<Kind::kJob, kube::Job> && std::variant_size_v<Object> == static_cast<std::size_t>(Kind::kJob) + 1);

// Who owns what. An owner goes by `kind/namespace/name`, and by its uid where both sides have one.
class Ownership {
 public:
  struct Owner {
    std::size_t job = kNoJob;
    std::string uid{};
    bool names_queue = false;
    bool has_workload = false;
  };

  Owner& operator[](const InputObject& job) {
    return owners_[std::string(to_string(job.kind)).append("/").append(job.key)];
  }

  /// Null if the object was owned by an earlier job of that name.
  Owner* find(const kube::OwnerReference& reference, const std::string& ns) {
    Owner& owner = owners_[reference.kind + '/' + ns + '/' + reference.name];
    return owner.uid.empty() || reference.uid.empty() || owner.uid == reference.uid ? &owner : nullptr;
  }

 private:
  absl::flat_hash_map<std::string, Owner> owners_;
};

bool names_queue(const kube::ObjectMeta& job) { return !kube::value_of(job.labels, kube::kQueueNameLabel).empty(); }

std::string prebuilt_workload(const kube::ObjectMeta& job) {
  std::string_view name = kube::value_of(job.annotations, kube::kPrebuiltWorkloadAnnotation);
  if (name.empty()) name = kube::value_of(job.labels, kube::kPrebuiltWorkloadAnnotation);
  return name.empty() ? "" : absl::StrFormat("%s/%s", job.ns, name);
}

class JobLinker {
 public:
  explicit JobLinker(std::vector<JobEntry>& jobs) : jobs_(jobs) {}

  void add_job(InputObject& item) {
    Ownership::Owner& owner = owners_[item];
    if (owner.job == kNoJob) {
      const kube::ObjectMeta metadata = item.metadata();
      owner = {.job = jobs_.size(), .uid = metadata.uid, .names_queue = names_queue(metadata)};
      jobs_.push_back({.first = &item, .workload = item.key});
      if (std::string key = prebuilt_workload(metadata); !key.empty()) prebuilt_.emplace(std::move(key), owner.job);
      if (!metadata.owner_references.empty()) owned_.push_back(owner.job);
    }
    item.job = owner.job;
  }

  void add_workload(InputObject& item) {
    const kube::ObjectMeta metadata = item.metadata();
    if (const auto found = prebuilt_.find(item.key); found != prebuilt_.end()) item.job = found->second;
    for (const kube::OwnerReference& reference : metadata.owner_references) {
      Ownership::Owner* const owner = owners_.find(reference, metadata.ns);
      if (owner == nullptr) continue;
      owner->has_workload = true;
      if (item.job == kNoJob) item.job = owner->job;
    }
    if (item.job != kNoJob) jobs_[item.job].has_workload = true;
  }

  void mark_children() {
    for (const std::size_t index : owned_) {
      JobEntry& job = jobs_[index];
      const kube::ObjectMeta metadata = job.first->metadata();
      for (const kube::OwnerReference& reference : metadata.owner_references) {
        const Ownership::Owner* const owner = owners_.find(reference, metadata.ns);
        if (owner == nullptr || owner->job == index || job.has_workload) continue;
        job.child |= owner->has_workload || (owner->job != kNoJob && (owner->names_queue || !names_queue(metadata)));
      }
    }
  }

 private:
  std::vector<JobEntry>& jobs_;
  Ownership owners_;
  absl::flat_hash_map<std::string, std::size_t> prebuilt_;
  std::vector<std::size_t> owned_;
};

}  // namespace

std::string_view to_string(Kind kind) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"Configuration", "Namespace", "LimitRange", "RuntimeClass", "PriorityClass", "WorkloadPriorityClass",
       "ResourceFlavor", "AdmissionCheck", "Cohort", "ClusterQueue", "LocalQueue", "Workload", "JobSet", "Job"});
  return kNames.at(static_cast<std::size_t>(kind));
}

Object InputObject::object() const {
  Object result = unpack(packed);
  if (kube::ObjectMeta& metadata = *metadata_of(result); metadata.name.empty()) metadata.name = name();
  return result;
}

void prefetch_bytes(const InputObject& item) {
  allot::detail::prefetch(*item.key.data());
  for (std::size_t at = 0; at < std::min<std::size_t>(item.packed.size(), 512); at += 64)
    allot::detail::prefetch(item.packed[at]);
}

void prefetch_after(const InputObject& item, const Wave& wave) {
  if (&item != &wave.items.back()) prefetch_bytes((&item)[1]);
}

kube::ObjectMeta InputObject::metadata() const {
  kube::ObjectMeta result;
  unpack(packed, result);
  if (result.name.empty()) result.name = name();
  return result;
}

Waves::Waves(const CommonOptions& options, Diagnostics& diagnostics) {
  read(options, diagnostics);
  index();
  link_jobs(diagnostics);
  find_facts();
  check_references(*this, diagnostics);
}

const InputObject* Waves::find(Kind kind, std::string_view key) const {
  const auto found = versions_.find({kind, key});
  return found == versions_.end() || found->second.last->deleted ? nullptr : found->second.last;
}

void Waves::index() {
  for (std::size_t wave = 0; wave < waves_.size(); ++wave) {
    versions_.reserve(versions_.size() + waves_[wave].items.size());
    for (InputObject& item : waves_[wave].items) {
      prefetch_after(item, waves_[wave]);
      InputObject*& last =
          versions_.try_emplace({item.kind, item.key}, Versions{.first_wave = wave}).first->second.last;
      if (last != nullptr) last->last = false;
      (last = &item)->last = true;
    }
  }
}

void Waves::link_jobs(Diagnostics& diagnostics) {
  JobLinker linker(jobs_);
  for (Wave& wave : waves_) {
    for (InputObject& item : wave.items) {
      prefetch_after(item, wave);
      if (item.kind > Kind::kWorkload) linker.add_job(item);
    }
  }
  if (jobs_.empty()) return;
  for (Wave& wave : waves_) {
    for (InputObject& item : wave.items) {
      prefetch_after(item, wave);
      if (item.kind == Kind::kWorkload) linker.add_workload(item);
    }
  }
  linker.mark_children();
  for (JobEntry& job : jobs_) {
    const InputObject& item = *job.first;
    const bool taken = versions_.contains({Kind::kWorkload, item.key}) ||
                       (item.kind == Kind::kJob && versions_.contains({Kind::kJobSet, item.key}));
    if (!taken || job.child) continue;
    // No object's name has a colon.
    job.workload = absl::StrFormat("%s/%s:%s", item.ns(), lower_case(to_string(item.kind)), item.name());
    if (job.has_workload) continue;
    diagnostics.add(item.source.diagnose(
        Severity::kWarning, code::kRepeated, "metadata.name",
        "an unrelated Workload or JobSet has this name too, so this job's workload is called " + quote(job.workload)));
  }
}

std::size_t Waves::first_wave(Kind kind, std::string_view key) const {
  const auto found = versions_.find({kind, key});
  return found == versions_.end() ? 0 : found->second.first_wave;
}

std::size_t Waves::first_active_wave(const std::string& queue_name) const {
  const InputObject* const item = find(Kind::kClusterQueue, queue_name);
  if (item == nullptr) return 0;
  const kube::ClusterQueueSpec spec = item->as<kube::ClusterQueue>().spec;
  std::size_t wave = 0;
  for (const CheckRule& check : spec.admission_checks.value_or(std::vector<CheckRule>())) {
    wave = std::max(wave, first_wave(Kind::kAdmissionCheck, check.name));
  }
  for (const kube::ResourceGroup& group : spec.resource_groups) {
    for (const kube::FlavorQuotas& flavor : group.flavors)
      wave = std::max(wave, first_wave(Kind::kResourceFlavor, flavor.name));
  }
  return wave;
}

void Waves::find_facts() {
  absl::flat_hash_set<std::string_view> seen;
  absl::flat_hash_set<std::string> reserving_queues;
  for (const Wave& wave : waves_) {
    for (const InputObject& item : wave.items) {
      if (!item.fact || !seen.insert(item.key).second) continue;
      facts_.push_back(&item);
      if (start_ + 1 == waves_.size()) continue;
      const auto fact = item.as<kube::Workload>();
      const std::string& queue = fact.status.admission->cluster_queue;
      start_ = std::max(start_, first_wave(Kind::kClusterQueue, queue));
      if (is_admitted(fact)) continue;
      // A mere reservation would be cancelled while its LocalQueue is missing or its ClusterQueue inactive.
      start_ = std::max(start_, first_wave(Kind::kLocalQueue, fact.metadata.ns + '/' + fact.spec.queue_name));
      if (reserving_queues.insert(queue).second) start_ = std::max(start_, first_active_wave(queue));
    }
  }
}

bool report(const Diagnostics& diagnostics, const Waves& waves) {
  constexpr std::size_t kMostKinds = 20;
  std::size_t total = 0;
  std::vector<std::string> parts;
  for (const auto& [kind, count] : waves.skipped()) {
    total += count;
    if (parts.size() <= kMostKinds)
      parts.push_back(parts.size() == kMostKinds ? "..." : absl::StrFormat("%d %s", count, kind));
  }
  const bool ok = report(diagnostics);
  if (ok && total > 0)
    std::cerr << "skipped " << count_of(total, "unrelated object") << ": " << absl::StrJoin(parts, ", ") << '\n';
  return ok;
}

}  // namespace allot::cli
