#include "reader/text/input.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <utility>

#include <absl/strings/str_format.h>
#include <fcntl.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "reader/text/diagnostics.hpp"

namespace allot::cli {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t kLargestChunk = std::size_t{64} << 10;
constexpr const char* kTooLarge = "is larger than the limit of 2 GiB for one input; split it up";

[[noreturn]] void refuse(const std::string& file, const char* code, std::string message) {
  throw ReadError({.code = code, .file = file, .message = std::move(message)});
}

[[noreturn]] void refuse_unreadable(const std::string& file) {
  refuse(file, code::kUnreadable, absl::StrFormat("cannot be read: %s", std::strerror(errno)));
}

class OpenFile {
 public:
  explicit OpenFile(const std::string& path)
      : name_(path == "-" ? "<stdin>" : path),
        descriptor_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) refuse_unreadable(name_);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() { ::close(descriptor_); }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool too_large() const {
    struct stat facts{};
    return ::fstat(descriptor_, &facts) == 0 && std::cmp_greater(facts.st_size, kMaxInputBytes);
  }
  std::size_t read(char* bytes, std::size_t size) const {
    for (;;) {
      const ssize_t count = ::read(descriptor_, bytes, size);
      if (count >= 0) return static_cast<std::size_t>(count);
      if (errno != EINTR) refuse_unreadable(name_);
    }
  }

 private:
  std::string name_;
  int descriptor_;
};

class Gunzip {
 public:
  Gunzip(std::string name, Input::Read source) : name_(std::move(name)), source_(std::move(source)) {
    constexpr int kGzipWindow = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  Gunzip(const Gunzip&) = delete;
  Gunzip& operator=(const Gunzip&) = delete;
  ~Gunzip() { inflateEnd(&stream_); }

  std::size_t read(char* bytes, std::size_t size) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_out = static_cast<uInt>(size);
    while (stream_.avail_out == size) {
      if (stream_.avail_in == 0) {
        stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
        stream_.avail_in = static_cast<uInt>(source_(packed_.data(), packed_.size()));
        if (stream_.avail_in == 0 && complete_) break;
      }
      const int status = inflate(&stream_, Z_NO_FLUSH);
      complete_ = status == Z_STREAM_END;
      if (complete_) inflateReset(&stream_);  // Another member may follow.
      if (!complete_ && status != Z_OK) refuse(name_, code::kEncoding, "is a gzip file that is damaged or cut short");
    }
    return size - stream_.avail_out;
  }

 private:
  std::string name_;
  Input::Read source_;
  z_stream stream_{};
  std::array<char, kLargestChunk> packed_{};
  bool complete_ = false;
};

class ToUtf8 {
 public:
  ToUtf8(std::string name, const char* encoding, Input::Read source)
      : name_(std::move(name)),
        encoding_(encoding),
        source_(std::move(source)),
        converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) fail();
  }
  ToUtf8(const ToUtf8&) = delete;
  ToUtf8& operator=(const ToUtf8&) = delete;
  ~ToUtf8() { iconv_close(converter_); }

  std::size_t read(char* bytes, std::size_t size) {
    for (std::size_t room = size;;) {
      char* next = pending_.data();
      std::size_t left = pending_size_;
      if (iconv(converter_, &next, &left, &bytes, &room) == static_cast<std::size_t>(-1) && errno == EILSEQ) fail();
      std::memmove(pending_.data(), next, left);
      pending_size_ = left;
      if (room < size) return size - room;
      pending_size_ += source_(pending_.data() + left, pending_.size() - left);
      if (pending_size_ == 0) return 0;
      if (pending_size_ == left) fail();
    }
  }

 private:
  [[noreturn]] void fail() const {
    refuse(name_, code::kEncoding, absl::StrFormat("begins as %s but cannot be read so; save it as UTF-8", encoding_));
  }

  std::string name_;
  const char* encoding_;
  Input::Read source_;
  iconv_t converter_;
  std::array<char, kLargestChunk> pending_{};
  std::size_t pending_size_ = 0;
};

template <class Layer>
Input::Read read_from(std::shared_ptr<Layer> layer) {
  return [layer = std::move(layer)](char* bytes, std::size_t size) { return layer->read(bytes, size); };
}

}  // namespace

Input::Input(std::string name, Read read) : name_(std::move(name)), read_(std::move(read)) {}

Input Input::open(const std::string& path) {
  const auto file = std::make_shared<OpenFile>(path);
  if (file->too_large()) refuse(file->name(), code::kLimit, kTooLarge);
  return {file->name(), read_from(file)};
}

Input Input::from_text(std::string name, std::string_view text) {
  return {std::move(name), [text](char* bytes, std::size_t size) mutable {
            const std::size_t count = text.copy(bytes, size);
            text.remove_prefix(count);
            return count;
          }};
}

void Input::fail(const char* code, std::uint32_t line, std::string message) const {
  throw ReadError({.code = code, .file = name_, .line = line, .message = std::move(message)});
}

bool Input::fill() {
  if (!std::exchange(started_, true)) {
    undo_encodings();
    if (!buffered().empty()) return true;
  }
  return read_more();
}

bool Input::read_more() {
  if (ended_) return false;
  // Moving only what is no larger than the room it wins keeps the cost linear.
  if (start_ >= buffer_.size() - start_) buffer_.erase(0, std::exchange(start_, 0));
  const std::size_t size = buffer_.size();
  buffer_.resize(size + chunk_);
  const std::size_t count = read_(buffer_.data() + size, chunk_);
  buffer_.resize(size + count);
  if (count == chunk_) chunk_ = std::min(2 * chunk_, kLargestChunk);
  total_ += count;
  if (total_ > kMaxInputBytes) fail(code::kLimit, 0, kTooLarge);
  ended_ = count == 0;
  return !ended_;
}

bool Input::begins_with(std::string_view mark) {
  while (buffered().size() < mark.size() && mark.starts_with(buffered()) && read_more()) {
  }
  return buffered().starts_with(mark);
}

// Hands the bytes, those already buffered included, to a layer that will stand between them and the buffer.
Input::Read Input::take_rest() {
  Read rest = [head = std::string(buffered()), ended = ended_, tail = std::move(read_)](char* bytes,
                                                                                        std::size_t size) mutable {
    if (head.empty()) return ended ? 0 : tail(bytes, size);
    const std::size_t count = head.copy(bytes, size);
    head.erase(0, count);
    return count;
  };
  buffer_.clear();
  start_ = 0;
  total_ = 0;
  ended_ = false;
  return rest;
}

void Input::undo_encodings() {
  if (begins_with("\x1f\x8b")) read_ = read_from(std::make_shared<Gunzip>(name_, take_rest()));
  constexpr std::array kMarks{std::pair{"\xff\xfe\0\0"sv, "UTF-32LE"}, std::pair{"\0\0\xfe\xff"sv, "UTF-32BE"},
                              std::pair{"\xff\xfe"sv, "UTF-16LE"}, std::pair{"\xfe\xff"sv, "UTF-16BE"}};
  for (const auto& [mark, encoding] : kMarks) {
    if (!begins_with(mark)) continue;
    read_ = read_from(std::make_shared<ToUtf8>(name_, encoding, take_rest()));
    break;
  }
  if (begins_with("\xef\xbb\xbf")) consume(3);
  if (begins_with("PK\x03\x04")) {
    fail(code::kEncoding, 0, "is a zip archive or a spreadsheet; unpack it, or export it as CSV");
  }
  if (buffered().substr(0, 512).find('\0') != std::string_view::npos) {
    fail(code::kEncoding, 0, "is not text, or is UTF-16 without a byte order mark; save it as UTF-8");
  }
}

}  // namespace allot::cli
