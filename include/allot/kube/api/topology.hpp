// Kueue's Topology, and Kubernetes' Node.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/pod.hpp"

namespace allot::kube {

inline constexpr std::string_view kHostnameLabel = "kubernetes.io/hostname";

struct Topology {
  ObjectMeta metadata{};
  std::vector<std::string> levels{};  ///< `spec.levels[].nodeLabel`, widest first.

  friend bool operator==(const Topology&, const Topology&) = default;
};

struct Node {
  ObjectMeta metadata{};
  std::vector<Taint> taints{};
  bool unschedulable = false;
  ResourceList allocatable{};
  std::vector<Condition> conditions{};

  friend bool operator==(const Node&, const Node&) = default;
};

}  // namespace allot::kube
