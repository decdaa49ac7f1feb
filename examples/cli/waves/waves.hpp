// The paths of a command line as waves of objects: docs/waves.md.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "command.hpp"
#include "reader/text/diagnostics.hpp"
#include "waves/caveat.hpp"
#include "waves/input_object.hpp"

namespace allot::cli {

/// The codes of the diagnostics that concern several objects. docs/command.md explains each.
namespace code {
inline constexpr const char* kRepeated = "repeated-object";
inline constexpr const char* kMissingReference = "missing-reference";
inline constexpr const char* kNotQueued = "not-queued";
inline constexpr const char* kRecreated = "recreated";
inline constexpr const char* kExcludedMultiplier = "excluded-multiplier";
inline constexpr const char* kImmutable = "immutable-field";
}  // namespace code

class DumpEvidence;

/// All of the input. It can be played any number of times: see `WaveRunner`.
class Waves {
 public:
  /// Objects with errors are left out, so check `diagnostics.ok()` before showing a result.
  Waves(const CommonOptions& options, Diagnostics& diagnostics);
  Waves(Waves&&) = default;  // Not copied: objects are pointed at.
  Waves& operator=(Waves&&) = default;
  ~Waves() = default;

  [[nodiscard]] const std::vector<Wave>& all() const { return waves_; }
  /// As given, or else as far as the input shows it.
  [[nodiscard]] const kube::Configuration& configuration() const { return configuration_; }
  /// One that stands after `CommonOptions::present_paths`. No wave applies it.
  [[nodiscard]] const std::optional<kube::Configuration>& proposed_configuration() const {
    return proposed_configuration_;
  }
  /// Null unless the input has one.
  [[nodiscard]] const Source* configuration_source() const { return configured_at_ ? &*configured_at_ : nullptr; }
  [[nodiscard]] Time now() const { return now_; }
  /// Whether `now` was given or found. If not, it is the start of 1970.
  [[nodiscard]] bool dated() const { return dated_; }

  /// The last version of an object that is no job, or null if there is none or it was deleted.
  [[nodiscard]] const InputObject* find(Kind kind, std::string_view key) const;
  [[nodiscard]] const InputObject& at(kube::Origin origin) const { return *by_origin_[origin]; }
  /// Whether any object has this `kind`.
  [[nodiscard]] bool has_kind(std::string_view name) const { return kinds_.contains(name); }
  /// Whether the input has an object that was left out for its errors.
  [[nodiscard]] bool refused(Kind kind) const { return refused_.contains(to_string(kind)); }
  [[nodiscard]] bool refused(Kind kind, const std::string& key) const {
    return refused(kind) && refused_.find(to_string(kind))->second.contains(key);
  }

  /// The first version that holds quota of each Workload that has one.
  [[nodiscard]] const std::vector<const InputObject*>& facts() const { return facts_; }
  /// The position of the first wave that runs: by then all of a dump is there.
  [[nodiscard]] std::size_t start() const { return start_; }
  /// Namespaces that the input lacks, with the labels that a dump shows them to have.
  [[nodiscard]] const std::map<std::string, Labels, std::less<>>& inferred_namespaces() const { return namespaces_; }

  /// What the input lacks, and what was assumed in its place.
  [[nodiscard]] const std::vector<Caveat>& caveats() const { return caveats_; }
  /// How many objects of each unrelated kind were passed over.
  [[nodiscard]] const std::map<std::string, std::size_t>& skipped() const { return skipped_; }

 private:
  struct Versions {
    InputObject* last = nullptr;
    std::size_t first_wave = 0;
  };
  using Identity = std::tuple<Kind, std::string_view, std::string_view>;  // With a job's kind, and the key.

  // read.cpp
  void read(const CommonOptions& options, DumpEvidence& evidence, Diagnostics& diagnostics);
  // start.cpp
  void find_start(std::size_t present_paths);
  [[nodiscard]] std::size_t first_wave(Kind kind, std::string_view key) const;
  [[nodiscard]] std::size_t first_whole_wave(std::string_view queue_name) const;
  // waves.cpp
  void index();
  void complete_configuration(const DumpEvidence& evidence);
  void assume_active(InputObject& item);

  std::set<std::string, std::less<>> kinds_;
  std::set<std::string, std::less<>> queue_names_;
  std::vector<Wave> waves_;
  std::vector<const InputObject*> by_origin_;
  kube::Configuration configuration_;
  std::optional<Source> configured_at_;
  bool configuration_embedded_ = false;
  std::vector<std::string> flipped_gates_;  // Outside the Configuration.
  std::optional<kube::Configuration> proposed_configuration_;
  Time now_{};
  bool dated_ = false;
  absl::flat_hash_map<Identity, Versions> versions_;
  std::map<std::string, absl::flat_hash_set<std::string>, std::less<>> refused_;  // Keys by kind.
  std::vector<const InputObject*> facts_;
  std::size_t start_ = 0;
  std::map<std::string, Labels, std::less<>> namespaces_;
  std::vector<Caveat> caveats_;
  std::map<std::string, std::size_t> skipped_;
};

/// Like `report(diagnostics)`, with a line for the objects that were skipped.
bool report(const Diagnostics& diagnostics, const Waves& waves);

}  // namespace allot::cli
