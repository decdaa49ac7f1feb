// Bytes from a file, a pipe or memory, as UTF-8 text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace allot::cli {

inline constexpr std::uint64_t kMaxInputBytes = std::uint64_t{2} << 30;

/// A window that moves over the text of one input. Any member that reads may throw `ReadError`.
class Input {
 public:
  /// Stores up to `size` bytes and says how many. Zero is the end.
  using Read = std::function<std::size_t(char* bytes, std::size_t size)>;

  /// `-` is standard input, named `<stdin>`. Undoes gzip, and converts what begins with a byte order mark.
  [[nodiscard]] static Input open(const std::string& path);
  /// Converts likewise. `text` has to outlive the input.
  [[nodiscard]] static Input from_text(const std::string& name, std::string_view text);
  /// Plain UTF-8. It never waits for more than it was asked for, so it can follow a live stream.
  Input(std::string name, Read read);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// What has been read and not yet consumed. Valid until the next `fill`.
  [[nodiscard]] std::string_view buffered() const { return std::string_view(buffer_).substr(start_); }
  /// Extends `buffered()`. False at the end of the input.
  bool fill();
  void consume(std::size_t bytes) { start_ += bytes; }
  /// Counts towards `kMaxInputBytes` from here: for a stream that has no end.
  void restart_limit() { total_ = 0; }

  [[noreturn]] void fail(const char* code, std::uint32_t line, std::string message) const;

 private:
  std::string name_;
  Read read_;
  std::string buffer_;
  std::size_t start_ = 0;
  std::size_t chunk_ = 2048;
  std::uint64_t total_ = 0;
  bool ended_ = false;
};

}  // namespace allot::cli
