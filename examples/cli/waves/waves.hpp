// The paths of a command line as waves of objects: docs/command.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "allot/base/detail/index.hpp"

#include "command.hpp"
#include "reader/manifest/decode.hpp"
#include "reader/text/diagnostics.hpp"
#include "reader/text/source.hpp"
#include "waves/pack.hpp"

namespace allot::cli {

/// The codes of the diagnostics that concern several objects. docs/command.md explains each.
namespace code {
inline constexpr const char* kRepeated = "repeated-object";
inline constexpr const char* kMissingReference = "missing-reference";
inline constexpr const char* kNotQueued = "not-queued";
inline constexpr const char* kRecreated = "recreated";
inline constexpr const char* kImmutable = "immutable-field";
}  // namespace code

/// The index of an object's type in `Object`.
enum class Kind : std::uint8_t {
  kConfiguration,
  kNamespace,
  kLimitRange,
  kRuntimeClass,
  kPriorityClass,
  kWorkloadPriorityClass,
  kResourceFlavor,
  kAdmissionCheck,
  kCohort,
  kClusterQueue,
  kLocalQueue,
  kWorkload,
  kJobSet,
  kJob,
};

/// As in a manifest's `kind`.
[[nodiscard]] std::string_view to_string(Kind kind);

inline constexpr std::size_t kNoJob = std::numeric_limits<std::size_t>::max();

/// One version of one object.
struct InputObject {
  Kind kind = Kind::kWorkload;
  bool deleted = false;  ///< By a watch event.
  bool last = false;     ///< No later wave has another version.
  bool fact = false;     ///< A Workload that holds quota.
  std::string key{};     ///< `name`, or `namespace/name`. A `generateName` has been numbered.
  Source source{};
  Time created{};             ///< As dated, or else its place after all that are.
  std::size_t job = kNoJob;   ///< In `Waves::jobs`: itself, or the job that owns this Workload.
  std::string_view packed{};  ///< Kept by its `Waves`.

  [[nodiscard]] Object object() const;
  [[nodiscard]] kube::ObjectMeta metadata() const;
  template <class T>
  [[nodiscard]] T as() const {
    T result;
    read_into(result);
    return result;
  }
  template <class T>
  void read_into(T& fresh) const {
    if constexpr (requires { unpack(packed, fresh); }) {
      unpack(packed, fresh);
      if (fresh.metadata.name.empty()) fresh.metadata.name = name();
    } else {
      fresh = std::get<T>(object());
    }
  }
  [[nodiscard]] std::string_view name() const { return std::string_view(key).substr(key.find('/') + 1); }
  [[nodiscard]] std::string_view ns() const {
    return std::string_view(key).substr(0, name().size() == key.size() ? 0 : key.find('/'));
  }
};

struct Wave {
  std::string path{};
  std::vector<InputObject> items{};  ///< By kind and key, each once.
};

/// Items are sorted by key, but their bytes lie in the order of the input, so it pays to ask for them early.
void prefetch_bytes(const InputObject& item);
/// For the next item of the wave.
void prefetch_after(const InputObject& item, const Wave& wave);

/// A Job or JobSet, over all waves.
struct JobEntry {
  const InputObject* first = nullptr;
  std::string workload{};     ///< The key for a workload that is made from it.
  bool has_workload = false;  ///< The input has its Workload.
  bool child = false;         ///< The job that owns it is queued in its place.
};

/// All of the input. It can be played any number of times: see `WaveRunner`.
class Waves {
 public:
  /// Objects with errors are left out, so check `diagnostics.ok()` before showing a result.
  Waves(const CommonOptions& options, Diagnostics& diagnostics);
  Waves(Waves&&) = default;  // Not copied: items are pointed at.
  Waves& operator=(Waves&&) = default;
  ~Waves() = default;

  [[nodiscard]] const std::vector<Wave>& all() const { return waves_; }
  [[nodiscard]] const std::vector<JobEntry>& jobs() const { return jobs_; }
  [[nodiscard]] const kube::Configuration& configuration() const { return configuration_; }
  [[nodiscard]] Time now() const { return now_; }
  /// Whether `now` was given or found. If not, it is the start of 1970.
  [[nodiscard]] bool dated() const { return dated_; }

  /// The last version of an object, or null if there is none or it was deleted.
  [[nodiscard]] const InputObject* find(Kind kind, std::string_view key) const;
  /// Whether the input has an object that was left out for its errors.
  [[nodiscard]] bool refused(Kind kind) const { return refused_.contains(to_string(kind)); }
  [[nodiscard]] bool refused(Kind kind, const std::string& key) const {
    return refused(kind) && refused_.find(to_string(kind))->second.contains(key);
  }

  /// The first version that holds quota of each Workload that has one.
  [[nodiscard]] const std::vector<const InputObject*>& facts() const { return facts_; }
  /// The position of the first wave that runs: by then the queues of the facts exist.
  [[nodiscard]] std::size_t start() const { return start_; }

  /// How many objects of each unrelated kind were passed over.
  [[nodiscard]] const std::map<std::string, std::size_t>& skipped() const { return skipped_; }

 private:
  struct Versions {
    InputObject* last = nullptr;
    std::size_t first_wave = 0;
  };
  using Identity = std::pair<Kind, std::string_view>;
  struct IdentityHash {
    std::size_t operator()(const Identity& identity) const {
      return allot::detail::hash_text(identity.second) + static_cast<std::size_t>(identity.first);
    }
  };

  void read(const CommonOptions& options, Diagnostics& diagnostics);
  void index();
  void link_jobs(Diagnostics& diagnostics);
  void find_facts();
  [[nodiscard]] std::size_t first_wave(Kind kind, std::string_view key) const;
  [[nodiscard]] std::size_t first_active_wave(const std::string& queue_name) const;

  std::unique_ptr<std::pmr::monotonic_buffer_resource> arena_ = std::make_unique<std::pmr::monotonic_buffer_resource>();
  std::vector<Wave> waves_;
  std::vector<JobEntry> jobs_;
  kube::Configuration configuration_;
  Time now_{};
  bool dated_ = false;
  absl::flat_hash_map<Identity, Versions, IdentityHash> versions_;
  std::map<std::string, absl::flat_hash_set<std::string>, std::less<>> refused_;  // Keys by kind.
  std::vector<const InputObject*> facts_;
  std::size_t start_ = 0;
  std::map<std::string, std::size_t> skipped_;
};

/// Like `report(diagnostics)`, with a line for the objects that were skipped.
bool report(const Diagnostics& diagnostics, const Waves& waves);

}  // namespace allot::cli
