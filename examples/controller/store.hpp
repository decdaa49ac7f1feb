// Writes to the API server, in steps that it accepts and that are safe to be killed between.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "encode.hpp"

namespace controller {

struct Write {
  std::string_view action;  ///< `create`, `patch`, `patch-status` or `delete`.
  std::string_view kind;    ///< `Workload` or `Job`.
  std::string ns;
  std::string name;
  std::string json;  ///< The object, or a merge patch that names the resource version it is meant for.
};

/// Returns the new resource version, or nothing if the write failed.
using Writer = std::function<std::optional<std::string>(const Write&)>;

/// Each write returns whether all of it is stored. `stored` follows every step that is.
class Store {
 public:
  explicit Store(Writer writer) : writer_(std::move(writer)) {}

  /// False for a watch event that is repeated or late, or that brings back a write of ours.
  bool is_news(std::string_view kind, const allot::kube::ObjectMeta& metadata, bool deleted);

  /// `pod_template` is that of its Job. It is read only if the pod sets change.
  bool update(allot::kube::Workload& stored, const allot::kube::Workload& wanted, const Json& pod_template = {});
  bool update(allot::kube::Job& stored, const allot::kube::Job& wanted);
  /// These two count once their watch event has come, which alone tells a new object's uid and time.
  bool create(const allot::kube::Workload& workload, const Json& pod_template);
  bool remove(const allot::kube::Workload& workload);

 private:
  bool patch(std::string_view action, std::string_view kind, allot::kube::ObjectMeta& metadata, Json changes);
  bool update_status(allot::kube::Workload& stored, const allot::kube::WorkloadStatus& wanted);
  bool update_spec(allot::kube::Job& stored, const allot::kube::Job& wanted);

  Writer writer_;
  std::map<std::string, std::string> versions_;  // Deleted objects stay, or a late event would bring them back.
};

}  // namespace controller
