// What the fuzzer of the C interface runs. Besides crashing, it fails by throwing `std::logic_error`.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <absl/strings/str_format.h>

#include "allot/c/allot.h"
#include "allot/engine/detail/byte_codec.hpp"

namespace allot::fuzz {

/// A saved text from all that stands before its checksum.
inline std::string sealed(const std::string& body) {
  return absl::StrFormat(R"(%s,"crc":"%08x"})", body, detail::crc32_of(body));
}

/// Each line of a text is one call: a letter, and then the call's text, or a byte for each of its numbers.
class Calls {
 public:
  Calls() { accepted(allot_create(R"({"maxCycles": 50})", &cluster_)); }
  Calls(const Calls&) = delete;
  Calls& operator=(const Calls&) = delete;
  ~Calls() { allot_destroy(cluster_); }

  /// Returns whether every call was accepted.
  bool play(std::string_view text) {
    bool all = true;
    while (!text.empty()) {
      const std::string_view line = text.substr(0, text.find('\n'));
      text.remove_prefix(std::min(line.size() + 1, text.size()));
      if (line.empty()) continue;
      rest_ = line.substr(1);
      const std::string before = saved();
      if (accepted(call(line[0]))) continue;
      all = false;
      require(saved() == before, "a refused call changes nothing");
    }
    return all;
  }

 private:
  static void require(bool kept, const char* promise) {
    if (!kept) throw std::logic_error(promise);
  }

  static bool accepted(allot_error* error) {
    const std::unique_ptr<allot_error, decltype(&allot_free)> owned(error, allot_free);
    if (error != nullptr) require(error->code != ALLOT_BROKEN && *error->message != '\0', error->message);
    return error == nullptr;
  }

  std::string saved() {
    char* text = nullptr;
    require(accepted(allot_save(cluster_, &text)), "a cluster can be saved");
    return std::unique_ptr<char, decltype(&allot_free)>(text, allot_free).get();
  }

  // Digits are themselves, and other bytes reach the ends of the range.
  std::int32_t number() {
    const int byte = rest_.empty() ? '0' : static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return byte == 255 ? INT32_MAX : byte == 254 ? INT32_MIN : byte - '0';
  }

  const char* name() {
    static constexpr std::array<const char*, 10> kNames{"a",         "b",   "c", "default/a", "default/b",
                                                        "default/c", "cpu", "",  "A b",       nullptr};
    return kNames[static_cast<std::uint32_t>(number()) % kNames.size()];
  }

  allot_error* with_job(char letter) {
    const allot_request request{name(), std::int64_t{number()} * number()};
    allot_pod_set pods{};
    pods.size = sizeof pods;
    pods.count = number();
    pods.min_count = number();
    pods.requests = &request;
    pods.request_count = 1;
    const allot_job job{sizeof job, nullptr, name(), name(), &pods, 1, number(), number(), number(), nullptr};
    if (letter == 's') return allot_submit(cluster_, &job, now_);
    return answer((letter == 'd' ? allot_decide : allot_earliest_start), &job);
  }

  allot_error* answer(auto question, auto argument) {
    char* text = nullptr;
    allot_error* const error = question(cluster_, argument, &text);
    require((error == nullptr) == (text != nullptr && *text == '{'), "there is an answer or an error");
    allot_free(text);
    return error;
  }

  allot_error* replace(const auto& make) {
    allot_cluster* other = nullptr;
    allot_error* const error = make(&other);
    if (error == nullptr) std::swap(cluster_, other);
    allot_destroy(other);
    return error;
  }

  // The clock moves in runs only, so that nothing else has a reason to change a cluster that it refuses.
  allot_error* run() {
    const allot_outcome* outcome = nullptr;
    const std::int32_t mode = number();
    const std::int64_t then = now_ + number();
    allot_error* const error = allot_run(cluster_, mode, then, &outcome);
    if (error == nullptr) now_ = then;
    for (std::size_t index = 0; error == nullptr && index < outcome->event_count; ++index) {
      require(*outcome->events[index]->workload != 0, "an event names its workload");
    }
    return error;
  }

  allot_error* call(char letter) {
    switch (letter) {
      case 'a':
        return allot_apply(cluster_, rest_.data(), rest_.size(), now_);
      case 'x':
        return allot_erase(cluster_, rest_.data(), rest_.size(), now_);
      case 's':
      case 'd':
      case 'e':
        return with_job(letter);
      case 'n': {
        const allot_news news{sizeof news, number(), number(), name(), name()};
        return allot_report(cluster_, &news, now_);
      }
      case 'q':
        return answer(allot_status, name());
      case 'w':
        return answer(allot_explain, name());
      case 'c':
        return replace([this](allot_cluster** out) { return allot_clone(cluster_, out); });
      case 'o':
        return replace([this](allot_cluster** out) { return allot_create(std::string(rest_).c_str(), out); });
      case 'l': {
        // Its own text, with the rest of the line written over it somewhere, and a checksum to match.
        std::string text = saved();
        text.resize(text.rfind(','));
        const std::size_t at = static_cast<std::uint32_t>(number()) * std::size_t{31} % text.size();
        text.replace(at, rest_.size(), rest_);
        text = sealed(text);
        allot_error* const error =
            replace([&](allot_cluster** out) { return allot_load(text.data(), text.size(), out); });
        if (error == nullptr) rest_ = {};
        return error != nullptr ? error : run();
      }
      default:
        return run();
    }
  }

  allot_cluster* cluster_ = nullptr;
  std::string_view rest_;
  std::int64_t now_ = 0;
};

inline bool c_interface(std::string_view text) { return Calls().play(text); }

}  // namespace allot::fuzz
