// One version of one object of the input.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/cluster/change.hpp"

#include "compiled/cluster.hpp"
#include "reader/manifest/decode.hpp"
#include "reader/text/source.hpp"

namespace allot::cli {

/// The index of a type in `kube::Object`. Only those that the commands ask for have names.
enum class Kind : std::uint8_t {
  kNamespace = kube::kIndexOf<kube::Namespace>,
  kLimitRange = kube::kIndexOf<kube::LimitRange>,
  kRuntimeClass = kube::kIndexOf<kube::RuntimeClass>,
  kPriorityClass = kube::kIndexOf<kube::PriorityClass>,
  kWorkloadPriorityClass = kube::kIndexOf<kube::WorkloadPriorityClass>,
  kTopology = kube::kIndexOf<kube::Topology>,
  kResourceFlavor = kube::kIndexOf<kube::ResourceFlavor>,
  kNode = kube::kIndexOf<kube::Node>,
  kAdmissionCheck = kube::kIndexOf<kube::AdmissionCheck>,
  kCohort = kube::kIndexOf<kube::Cohort>,
  kClusterQueue = kube::kIndexOf<kube::ClusterQueue>,
  kLocalQueue = kube::kIndexOf<kube::LocalQueue>,
  kWorkload = kube::kIndexOf<kube::Workload>,
  kJob = kube::kIndexOf<kube::AnyJob>,  ///< Of any kind.
};

/// As in a manifest's `kind`, for those that have a name above.
[[nodiscard]] std::string_view to_string(Kind kind);

[[nodiscard]] constexpr bool is_queued(Kind kind) { return kind == Kind::kWorkload || kind == Kind::kJob; }

/// Its views are kept by its `Waves`.
struct InputObject {
  Kind kind = Kind::kWorkload;
  bool deleted = false;   ///< By a watch event.
  bool last = true;       ///< No later wave has another version.
  bool stored = false;    ///< It has what only an API server gives: a `uid` or `resourceVersion`.
  bool observed = false;  ///< It says how things are, and is no manifest to apply: stored, watched or with a status.
  bool fact = false;      ///< A Workload that holds quota.
  bool parked = false;    ///< A Workload that Kueue has tried, and that waits.
  bool owned = false;     ///< Another object controls it.
  bool names_runtime_class = false;
  kube::Origin origin = 0;
  std::string key{};                 ///< `name`, or `namespace/name`. A `generateName` has been numbered.
  std::string_view kind_name{};      ///< As in its manifest.
  std::string_view local_queue{};    ///< Of a workload or job that is not finished.
  std::string_view cluster_queue{};  ///< Of a fact.
  Source source{};
  Time created{};  ///< As dated, or else its place after all that are.
  kube::PackedObject packed{};
  std::string last_applied{};            ///< The manifest that `kubectl apply` has noted on it.
  const InputObject* earlier = nullptr;  ///< The version before, unless that deleted it.

  [[nodiscard]] kube::Object object() const { return packed.unpack(); }
  [[nodiscard]] kube::ObjectMeta metadata() const { return packed.metadata(); }
  template <class T>
  [[nodiscard]] T as() const {
    return packed.as<T>();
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

}  // namespace allot::cli
