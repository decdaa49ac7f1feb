// From the queue that a trace names to one of the configuration.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "allot/kube/domain.hpp"
#include "allot/model/cohort_tree.hpp"
#include "allot/model/error.hpp"

#include "commands/simulate/job_settings.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli {

struct QueueAddress {
  const ClusterQueue<kube::Domain>* queue = nullptr;
  std::string ns{};
  std::string local_queue{};  ///< Empty if the jobs go straight to the ClusterQueue.
};

/// It refers to its arguments, which must outlive it.
class QueueDirectory {
 public:
  QueueDirectory(const CohortTree<kube::Domain>& tree, const QueueRenames& renames);

  [[nodiscard]] Result<QueueAddress> find(const TraceShape& shape) const;

 private:
  [[nodiscard]] Result<QueueAddress> find(const std::string& given) const;
  [[nodiscard]] QueueAddress address_of(const ClusterQueue<kube::Domain>& queue) const;
  [[nodiscard]] Error unknown(const std::string& given) const;

  const CohortTree<kube::Domain>& tree_;
  const QueueRenames& renames_;
  std::map<std::string, const ClusterQueue<kube::Domain>*> queues_;
  std::map<std::string, std::vector<const LocalQueue*>> doors_;
  std::multimap<std::string, const LocalQueue*> doors_to_;
  std::map<std::string, Labels> labels_;
};

}  // namespace allot::cli
