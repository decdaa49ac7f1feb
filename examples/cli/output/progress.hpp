// A line on a terminal that says what a long run is doing.
#pragma once

#include <memory>
#include <string>

namespace allot::cli {

/// While it lives, a second without output brings up the line on standard error, if that is a terminal. Any output
/// wipes the line first, and the start of the answer ends it, so no command has to.
class ProgressDisplay {
 public:
  ProgressDisplay();
  ProgressDisplay(const ProgressDisplay&) = delete;
  ProgressDisplay& operator=(const ProgressDisplay&) = delete;
  ~ProgressDisplay();

 private:
  class Painter;
  std::unique_ptr<Painter> painter_;
};

/// What the line says from now on, such as `reading dump.yaml`.
void note_stage(std::string stage);
/// Counts an event of the present stage.
void note_event();

}  // namespace allot::cli
