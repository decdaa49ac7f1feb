// Amounts that are read against each other, in one unit for each resource.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <absl/container/flat_hash_set.h>

#include "allot/model/amount.hpp"

namespace allot::cli {

/// `see` all amounts first, and then `format` them: `0.5` beside `2`, `512Mi` beside `1124Mi`. If only long numbers
/// would be exact, as with `20G` beside `1Gi`, bytes are rounded and marked: `~18.6Gi`.
class CommonUnits {
 public:
  void see(std::string_view resource, Amount amount);
  [[nodiscard]] std::string format(std::string_view resource, Amount amount);

  struct Unit {
    Amount size = 1;
    std::string_view suffix{};
  };

 private:
  struct Seen {
    absl::flat_hash_set<Amount> amounts{};
    std::optional<Unit> unit{};
  };

  Seen& seen(std::string_view resource);

  std::map<std::string, Seen, std::less<>> resources_;
};

[[nodiscard]] bool counts_bytes(std::string_view resource);

}  // namespace allot::cli
