#include "reader/text/input.hpp"

#include <algorithm>
#include <utility>

#include "reader/text/diagnostics.hpp"
#include "reader/text/encoding.hpp"
#include "reader/text/file.hpp"

namespace allot::cli {

Input::Input(std::string name, Read read) : name_(std::move(name)), read_(std::move(read)) {}

Input Input::open(const std::string& path) {
  const std::string name = path == "-" ? "<stdin>" : path;
  return {name, detail::as_utf8(name, detail::open_file(path, name))};
}

Input Input::from_text(const std::string& name, std::string_view text) {
  return {name, detail::as_utf8(name, [text](char* bytes, std::size_t size) mutable {
            const std::size_t count = text.copy(bytes, size);
            text.remove_prefix(count);
            return count;
          })};
}

void Input::fail(const char* code, std::uint32_t line, std::string message) const {
  throw ReadError({.code = code, .file = name_, .line = line, .message = std::move(message)});
}

bool Input::fill() {
  constexpr std::size_t kLargestChunk = std::size_t{64} << 10;
  if (ended_) return false;
  // Moving only what is no larger than the room it wins keeps the cost linear.
  if (start_ >= buffer_.size() - start_) buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t size = buffer_.size();
  buffer_.resize(size + chunk_);
  const std::size_t count = read_(buffer_.data() + size, chunk_);
  buffer_.resize(size + count);
  if (count == chunk_) chunk_ = std::min(2 * chunk_, kLargestChunk);
  total_ += count;
  if (total_ > kMaxInputBytes) fail(code::kLimit, 0, detail::kTooLarge);
  ended_ = count == 0;
  return !ended_;
}

}  // namespace allot::cli
