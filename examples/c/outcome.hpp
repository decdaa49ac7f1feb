// Events as plain structs, in memory that one run leaves to the next.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "allot/c/allot.h"

#include "engine.hpp"

namespace allot::c {

class OutcomeBuffer {
 public:
  void clear();
  void add(const cli::KubeEvent& event);
  /// Valid until `clear`.
  [[nodiscard]] const allot_outcome* finish(allot_rest rest);

 private:
  const char* keep(std::string_view text);

  std::vector<allot_event> events_;
  std::vector<const allot_event*> pointers_;
  std::vector<allot_charge> charges_;
  std::vector<std::vector<char>> blocks_;  // Of text. None grows past its capacity, so that what it holds stays put.
  allot_outcome outcome_{};
};

}  // namespace allot::c
