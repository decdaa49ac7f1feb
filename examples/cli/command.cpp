#include "command.hpp"

#include <iostream>

#include "reader/text/text.hpp"

namespace allot::cli {

bool report(const Diagnostics& diagnostics) {
  std::cerr << to_string(diagnostics);
  return diagnostics.ok();
}

Exit usage_error(const std::string& message) {
  std::cerr << "allot: " << printable(message) << '\n';
  return Exit::kBadInput;
}

}  // namespace allot::cli
