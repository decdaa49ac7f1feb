// What stands behind the handle of the C interface. Its parts refuse by throwing, and abi.cpp catches.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "allot/c/allot.h"

#include "compiled/cluster.hpp"
#include "outcome.hpp"
#include "refusal.hpp"

namespace allot::c {

using Model = Workload<kube::Domain>;

struct Settings {
  Improvements improvements{};
  SettleOptions settle{};
  std::string json{};  ///< As they were given.
};

/// An object in force, as it was given. The structs lack what no decision reads, so only this can be saved.
struct AppliedObject {
  std::shared_ptr<const std::string> json{};
  std::uint64_t batch = 0;  ///< Of the call that created it.
};

/// All that a clone copies.
struct Session {
  Settings settings{};
  kube::Cluster cluster{};
  std::map<std::string, AppliedObject> objects{};  ///< By `kind namespace/name`.
  std::uint64_t batches = 0;
};

// objects.cpp
[[nodiscard]] Session open_session(std::string_view options);
enum class Applying : std::uint8_t { kApply, kErase, kLoad };
/// All of them or none, unless the session is being loaded.
void apply_objects(Session& session, std::string_view text, Applying how, Time now);

// jobs.cpp
[[nodiscard]] Time to_time(std::int64_t seconds, std::string_view what = "now");
/// Overwrites `workload`, and reuses its memory.
void to_workload(const allot_job* job, kube::Workload& workload);
void take_news(kube::Cluster& cluster, const allot_news* news, Time now, std::string& key);

// answers.cpp
[[nodiscard]] std::string status_json(const kube::Cluster& cluster, const std::string& key);
[[nodiscard]] std::string explanation_json(const Session& session, const std::string& key);
[[nodiscard]] std::string decision_json(const kube::Cluster& cluster, const kube::Workload& workload);
[[nodiscard]] std::string start_json(const kube::Cluster& cluster, const kube::Workload& workload);

// saved.cpp
[[nodiscard]] std::string save_session(const Session& session);
[[nodiscard]] Session load_session(std::string_view text);

}  // namespace allot::c

struct allot_cluster {
  allot::c::Session session{};
  allot::c::OutcomeBuffer outcome{};
  allot::kube::Workload workload{};  // These two are kept for their memory.
  std::string key{};
  bool broken = false;
};
