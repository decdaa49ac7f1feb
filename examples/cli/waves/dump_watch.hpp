// What happens to a dump before anything is applied to it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine.hpp"
#include "waves/caveat.hpp"

namespace allot::cli {

class WaveRunner;

/// Kueue parks a workload that it has tried, and looks at it again only when something changes. A run tries them all.
class DumpWatch {
 public:
  void see(const KubeEvent& event, const WaveRunner& runner);

  [[nodiscard]] bool awaits_retry(const std::string& key) const { return retried_.contains(key); }
  void add_caveats(std::vector<Caveat>& caveats) const;

 private:
  bool disturbed_ = false;  // Quota has been freed for another reason, after which Kueue retries too.
  std::set<std::string> retried_;
  std::set<std::string> started_;  // Like the next, only of the dump's own workloads.
  std::set<std::string> evicted_;
};

}  // namespace allot::cli
