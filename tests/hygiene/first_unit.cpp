// This file and second_unit.cpp both include every header, without exceptions or RTTI, and link.
#include <string>

#include "all_headers.hpp"

template class allot::State<allot::Simple>;
template class allot::Scheduler<allot::Simple>;

bool admits_one_workload();

int main(int argc, char** argv) {
  const std::string numbers = std::to_string(ALLOT_VERSION_MAJOR) + '.' + std::to_string(ALLOT_VERSION_MINOR) + '.' +
                              std::to_string(ALLOT_VERSION_PATCH);
  const bool same_version = argc == 2 && numbers == argv[1] && numbers == ALLOT_VERSION;

  allot::Scheduler<> scheduler;
  std::vector<allot::Event<>> events;
  const bool at_rest = allot::settle(scheduler, {}, events).rest == allot::Rest::kSettled && events.empty();
  return same_version && at_rest && admits_one_workload() ? 0 : 1;
}
