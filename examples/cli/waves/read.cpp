// From paths to items: their names, their times, and which of two repeats counts.
#include <algorithm>
#include <array>
#include <iterator>
#include <tuple>

#include <absl/strings/str_format.h>

#include "allot/kube/api/conditions.hpp"

#include "reader/manifest/manifest.hpp"
#include "reader/text/text.hpp"
#include "waves/pack.hpp"
#include "waves/waves.hpp"

namespace allot::cli {
namespace {

struct Incoming {
  InputObject item;
  bool dated = false;
  bool generated = false;  // Its key is a prefix still.
  bool watched = false;
};

class Clock {
 public:
  void see(const Object& object) {
    see_time(metadata_of(object)->creation_timestamp);
    std::visit([this](const auto& typed) { see_status(typed); }, object);
  }
  [[nodiscard]] std::optional<Time> latest() const { return latest_; }

 private:
  void see_time(const std::optional<Time>& time) { latest_ = std::max(latest_, time); }
  void see_each(const auto& list) {
    for (const auto& entry : list) see_time(entry.last_transition_time);
  }
  void see_status(const auto& object) {
    if constexpr (requires { object.conditions; }) see_each(object.conditions);
    if constexpr (requires { object.status.conditions; }) see_each(object.status.conditions);
    if constexpr (requires { object.status.admission_checks; }) see_each(object.status.admission_checks);
  }

  std::optional<Time> latest_;
};

bool has_namespace(Kind kind) { return kind == Kind::kLimitRange || kind >= Kind::kLocalQueue; }

Incoming to_incoming(Manifest&& manifest, std::pmr::memory_resource& arena) {
  kube::ObjectMeta& metadata = *metadata_of(manifest.object);
  metadata.annotations.erase("kubectl.kubernetes.io/last-applied-configuration");
  const auto kind = static_cast<Kind>(manifest.object.index());
  const std::string& name = metadata.name.empty() ? metadata.generate_name : metadata.name;
  const auto* workload = std::get_if<kube::Workload>(&manifest.object);
  const bool deleted = manifest.change == Change::kDeleted;
  return {.item = {.kind = kind,
                   .deleted = deleted,
                   .fact = workload != nullptr && !deleted && has_reservation(*workload) && !is_finished(*workload),
                   .key = has_namespace(kind) ? metadata.ns + '/' + name : name,
                   .source = std::move(manifest.source),
                   .created = metadata.creation_timestamp.value_or(Time{}),
                   .packed = pack(manifest.object, arena)},
          .dated = metadata.creation_timestamp.has_value(),
          .generated = metadata.name.empty(),
          .watched = manifest.change != Change::kNone};
}

// Workloads and jobs are numbered together, as a job's workload takes its name.
void number_generated_names(std::vector<std::vector<Incoming>>& waves) {
  const auto family = [](const InputObject& item) { return std::min(item.kind, Kind::kWorkload); };
  const auto has_generated = [](const auto& wave) { return std::ranges::any_of(wave, &Incoming::generated); };
  if (std::ranges::none_of(waves, has_generated)) return;
  absl::flat_hash_set<std::pair<Kind, std::string>> taken;
  for (const auto& wave : waves) {
    for (const Incoming& arrival : wave) {
      if (!arrival.generated) taken.emplace(family(arrival.item), arrival.item.key);
    }
  }
  absl::flat_hash_map<std::pair<Kind, std::string>, std::size_t> counters;
  for (auto& wave : waves) {
    for (Incoming& arrival : wave) {
      if (!arrival.generated) continue;
      InputObject& item = arrival.item;
      const std::string prefix = item.key;
      std::size_t& counter = counters[{family(item), prefix}];
      do {
        item.key = prefix + std::to_string(++counter);
      } while (!taken.emplace(family(item), item.key).second);
    }
  }
}

std::string place_of(const Source& source) { return absl::StrFormat("%s:%d", source.file(), source.line()); }

// Equal ones stay in the order of the input. The start of each key is copied out, to spare most comparisons a miss.
std::vector<Incoming*> by_kind_and_key(std::vector<Incoming>& arrivals) {
  struct Entry {
    std::array<std::uint64_t, 3> start{};
    Incoming* arrival = nullptr;
  };
  std::vector<Entry> entries(arrivals.size());
  for (std::size_t index = 0; index < arrivals.size(); ++index) {
    const InputObject& item = arrivals[index].item;
    Entry& entry = entries[index] = {{static_cast<std::uint64_t>(item.kind)}, &arrivals[index]};
    for (std::size_t at = 1; at < sizeof entry.start; ++at) {
      std::uint64_t& word = entry.start[at / 8];
      word = word << 8U | (at <= item.key.size() ? static_cast<unsigned char>(item.key[at - 1]) : 0U);
    }
  }
  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    return std::tie(a.start, a.arrival->item.key, a.arrival) < std::tie(b.start, b.arrival->item.key, b.arrival);
  });
  std::vector<Incoming*> order(entries.size());
  std::ranges::transform(entries, order.begin(), &Entry::arrival);
  return order;
}

// As with `kubectl apply`, the last of two counts, and the first gives it its place in the queue.
std::vector<InputObject> without_repeats(std::vector<Incoming> arrivals, Diagnostics& diagnostics) {
  std::vector<InputObject> items;
  items.reserve(arrivals.size());
  for (Incoming* arrival : by_kind_and_key(arrivals)) {
    InputObject& item = arrival->item;
    if (!items.empty() && items.back().kind == item.kind && items.back().key == item.key) {
      const InputObject& earlier = items.back();
      if (!arrival->watched && earlier.object() != item.object()) {
        diagnostics.add(
            item.source.diagnose(Severity::kWarning, code::kRepeated, "metadata.name",
                                 absl::StrFormat("%s %s is also at %s, and differs there; this later one counts",
                                                 to_string(item.kind), quote(item.key), place_of(earlier.source))));
      }
      if (!arrival->dated && !earlier.deleted) item.created = earlier.created;
      items.pop_back();
    }
    items.push_back(std::move(item));
  }
  return items;
}

}  // namespace

void Waves::read(const CommonOptions& options, Diagnostics& diagnostics) {
  ManifestReader reader(diagnostics, {.improvements = options.improvements});
  std::vector<std::vector<Incoming>> arrivals;
  std::optional<Source> configured_at;
  Clock clock;
  const auto take = [&](Manifest&& manifest) {
    auto* const configuration = std::get_if<kube::Configuration>(&manifest.object);
    if (configuration == nullptr) {
      clock.see(manifest.object);
      arrivals.back().push_back(to_incoming(std::move(manifest), *arena_));
      return;
    }
    if (configured_at && *configuration != configuration_ && manifest.change == Change::kNone) {
      diagnostics.add(manifest.source.diagnose(
          Severity::kWarning, code::kRepeated, "",
          "a different Configuration is at " + place_of(*configured_at) + "; this later one counts, for all waves"));
    }
    configuration_ = manifest.change == Change::kDeleted ? kube::Configuration() : std::move(*configuration);
    configured_at = std::move(manifest.source);
  };
  for (const std::string& path : options.paths) {
    arrivals.emplace_back();
    reader.read(path, take);
  }
  skipped_ = reader.skipped();
  for (const auto& [kind, ns, name] : reader.refused())
    refused_[kind].insert(ns.empty() ? name : absl::StrFormat("%s/%s", ns, name));
  dated_ = options.now || clock.latest();
  now_ = options.now.value_or(clock.latest().value_or(Time{}));

  number_generated_names(arrivals);
  Time last_arrival = std::max(now_, clock.latest().value_or(now_));
  for (std::vector<Incoming>& wave : arrivals) {
    for (Incoming& arrival : wave) {
      if (!arrival.dated && arrival.item.kind >= Kind::kWorkload) arrival.item.created = last_arrival += Seconds{1};
    }
    waves_.push_back({options.paths[waves_.size()], without_repeats(std::move(wave), diagnostics)});
  }
}

}  // namespace allot::cli
