#include "reader/text/file.hpp"

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memory>
#include <new>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {
namespace {

[[noreturn]] void refuse_unreadable(const std::string& name) {
  throw ReadError(
      {.code = code::kUnreadable, .file = name, .message = std::string("cannot be read: ") + std::strerror(errno)});
}

void check_zlib(gzFile file, const std::string& name) {
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_OK) return;
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  if (status == Z_ERRNO) refuse_unreadable(name);
  throw ReadError({.code = code::kEncoding, .file = name, .message = "is a gzip file that is damaged or cut short"});
}

// Unpacking alone needs no memory and a small part of the time of parsing, so a file is measured first. The size in
// gzip's trailer will not do: it wraps at 4 GiB, and counts the last member only.
bool is_past_limit(gzFile file, std::uint64_t size, const std::string& name) {
  constexpr std::uint64_t kBestRatio = 1032;  // Of deflate.
  if (gzdirect(file) != 0) return size > kMaxInputBytes;
  if (size <= kMaxInputBytes / kBestRatio) return false;
  gzseek(file, static_cast<z_off_t>(kMaxInputBytes), SEEK_SET);
  const bool more = gzgetc(file) != -1;
  check_zlib(file, name);
  gzrewind(file);
  return more;
}

}  // namespace

Input::Read open_file(const std::string& path, const std::string& name) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) refuse_unreadable(name);
  const std::shared_ptr<gzFile_s> file(gzdopen(descriptor, "rb"), gzclose_r);
  if (file == nullptr) {
    ::close(descriptor);
    throw std::bad_alloc();
  }
  gzbuffer(file.get(), 64U << 10);
  struct stat facts{};
  if (::fstat(descriptor, &facts) == 0 && S_ISREG(facts.st_mode) &&
      is_past_limit(file.get(), static_cast<std::uint64_t>(facts.st_size), name)) {
    throw ReadError({.code = code::kLimit, .file = name, .message = kTooLarge});
  }
  return [file, name](char* bytes, std::size_t size) {
    const int count = gzread(file.get(), bytes, static_cast<unsigned>(size));
    check_zlib(file.get(), name);
    return static_cast<std::size_t>(count);
  };
}

}  // namespace allot::cli::detail
