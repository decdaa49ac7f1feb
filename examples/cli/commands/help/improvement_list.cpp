#include <iostream>

#include "commands/help/help.hpp"
#include "improvements.hpp"
#include "output/table.hpp"

namespace allot::cli {

Command improvements_command() {
  return {.name = "improvements",
          .summary = "The departures from Kueue that --improve switches on",
          .example = "allot plan dump.yaml --improve recommended,minimum-runtime=10m",
          .run = [] {
            TextTable table({{"NAME"}, {"RECOMMENDED"}, {"EFFECT"}});
            for (const ImprovementChoice& choice : improvement_choices())
              table.row({choice.usage, choice.recommended ? "yes" : "", choice.effect});
            table.print(std::cout);
            return Exit::kDone;
          }};
}

}  // namespace allot::cli
