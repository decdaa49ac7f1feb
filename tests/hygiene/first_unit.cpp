// This file and second_unit.cpp both include every header, without exceptions or RTTI, and link.
#include <string>

#include "all_headers.hpp"

bool admits_one_workload();

int main(int argc, char** argv) {
  const std::string numbers = std::to_string(ALLOT_VERSION_MAJOR) + '.' + std::to_string(ALLOT_VERSION_MINOR) + '.' +
                              std::to_string(ALLOT_VERSION_PATCH);
  const bool same_version = argc == 2 && numbers == argv[1] && numbers == ALLOT_VERSION;
  return same_version && admits_one_workload() ? 0 : 1;
}
