// What the statuses in a dump show of the objects that it lacks.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "waves/waves.hpp"

namespace allot::cli {

class DumpEvidence {
 public:
  void see(const kube::Object& object, const Source& source);

  /// For an input without a Configuration.
  [[nodiscard]] kube::Configuration infer_configuration(const Waves& waves, std::vector<Caveat>& caveats) const;
  [[nodiscard]] std::map<std::string, Labels, std::less<>> infer_namespaces(const Waves& waves,
                                                                            std::vector<Caveat>& caveats) const;
  void ask_for_missing_kinds(const Waves& waves, std::vector<Caveat>& caveats) const;

 private:
  using Names = std::set<std::string, std::less<>>;

  void see_workload(const kube::Workload& workload);
  void compare(const kube::PodSpec& pod, const kube::ResourceList& charged, bool stored);

  bool stored_queues_ = false;
  bool fair_sharing_ = false;
  bool keeps_usage_ = false;
  bool waits_for_pods_ = false;
  bool stored_nodes_ = false;
  bool has_topology_ = false;
  Names charged_;
  Names free_;                                            // Asked for, and not charged.
  Names unexplained_;                                     // Charged, and not asked for.
  std::set<std::pair<std::string, std::string>> let_in_;  // The namespace and LocalQueue of those that were.
};

}  // namespace allot::cli
