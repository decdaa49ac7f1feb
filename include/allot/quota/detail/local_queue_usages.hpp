// What the victim order needs of admission fair sharing (docs/rules/usage.md 6). A `Scheduler` keeps it up to date.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "allot/quota/detail/ids.hpp"

namespace allot::detail {

class LocalQueueUsages {
 public:
  /// It is as long as the feature is off.
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] double usage(LocalQueueId id) const { return entries_.has(id) ? entries_[id].usage : 0; }

  /// Returns whether the usage changed.
  bool set(LocalQueueId id, std::string_view name, double usage) {
    Entry& entry = entries_.reach(id);
    if (entry.name != name) entry.name = name;
    return std::exchange(entry.usage, usage) != usage;
  }

  /// Requires that both have been set.
  [[nodiscard]] bool same_name(LocalQueueId a, LocalQueueId b) const { return entries_[a].name == entries_[b].name; }

 private:
  struct Entry {
    double usage = 0;
    std::string name;
  };
  IdVector<LocalQueueId, Entry> entries_;
};

}  // namespace allot::detail
