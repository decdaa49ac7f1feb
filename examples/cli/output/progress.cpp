#include "output/progress.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <iostream>
#include <mutex>
#include <thread>
#include <utility>

#include <absl/strings/str_format.h>
#include <unistd.h>

#include "reader/text/text.hpp"

namespace allot::cli {
namespace painting {

struct Stage {
  std::mutex mutex;
  std::string text = "working";
  std::atomic<std::size_t> events = 0;
};

Stage& present_stage() {
  static Stage stage;
  return stage;
}

/// A stream that is tied to this one calls `act` before each of its outputs.
class Tripwire : std::streambuf, public std::ostream {
 public:
  explicit Tripwire(std::function<void()> act) : std::ostream(this), act_(std::move(act)) {}

 private:
  int sync() override {
    act_();
    return 0;
  }

  std::function<void()> act_;
};

}  // namespace painting

class ProgressDisplay::Painter {
 public:
  Painter() {
    std::cout.tie(&answer_);
    std::cerr.tie(&remark_);
  }
  Painter(const Painter&) = delete;
  Painter& operator=(const Painter&) = delete;
  ~Painter() {
    end();
    thread_.join();
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kSilence{1};
  static constexpr std::chrono::milliseconds kPause{200};

  void paint_until_ended() {
    constexpr std::size_t kWidest = 50;  // A line that wraps cannot be wiped.
    const Clock::time_point start = Clock::now();
    std::unique_lock lock(stage_.mutex);
    while (!wake_.wait_for(lock, kPause, [this] { return ended_; })) {
      if (Clock::now() - last_output_ < kSilence) continue;
      const std::size_t events = stage_.events.load(std::memory_order_relaxed);
      absl::FPrintF(stderr, "\r\x1b[K%s%s (%d s)", printable(stage_.text).substr(0, kWidest),
                    events == 0 ? "" : absl::StrFormat(": %d events", events), (Clock::now() - start) / kSilence);
      shown_ = true;
    }
  }

  void wipe(bool for_good) {
    const std::scoped_lock lock(stage_.mutex);
    if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
    last_output_ = Clock::now();
    ended_ |= for_good;
  }

  void end() {
    std::cout.tie(nullptr);
    std::cerr.tie(&std::cout);
    wipe(true);
    wake_.notify_one();
  }

  painting::Stage& stage_ = painting::present_stage();
  std::condition_variable wake_;
  Clock::time_point last_output_ = Clock::now();
  bool shown_ = false;
  bool ended_ = false;
  painting::Tripwire answer_{[this] { end(); }};
  painting::Tripwire remark_{[this] { wipe(false); }};
  std::thread thread_{[this] { paint_until_ended(); }};
};

ProgressDisplay::ProgressDisplay() : painter_(isatty(STDERR_FILENO) != 0 ? std::make_unique<Painter>() : nullptr) {}

ProgressDisplay::~ProgressDisplay() = default;

void note_stage(std::string stage) {
  const std::scoped_lock lock(painting::present_stage().mutex);
  painting::present_stage().text = std::move(stage);
  painting::present_stage().events = 0;
}

void note_event() { painting::present_stage().events.fetch_add(1, std::memory_order_relaxed); }

}  // namespace allot::cli
