#include "commands/simulate/output_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include <sys/stat.h>
#include <unistd.h>

namespace allot::cli {
namespace {

namespace fs = std::filesystem;

Error not_written(int cause) { return {.message = "could not be written: " + std::generic_category().message(cause)}; }

// A pipe or a device has no earlier content to keep, and must not be replaced.
bool is_stream(const std::string& path) {
  std::error_code absent;
  return fs::is_other(fs::status(path, absent));
}

/// A new file beside the target, which is removed unless it has taken the target's place.
class Draft {
 public:
  explicit Draft(const std::string& path) {
    std::error_code failure;
    target_ = fs::weakly_canonical(path, failure);  // A link stays a link.
    const fs::file_status earlier = fs::status(target_, failure);
    if (fs::is_directory(earlier) || (fs::exists(earlier) && access(target_.c_str(), W_OK) != 0)) {
      cause_ = fs::is_directory(earlier) ? EISDIR : errno;
      return;
    }
    name_ = (target_.parent_path() / ".allot-XXXXXX").string();
    descriptor_ = mkstemp(name_.data());
    const mode_t mask = umask(0);
    umask(mask);
    const mode_t mode = fs::exists(earlier) ? static_cast<mode_t>(earlier.permissions()) : 0666 & ~mask;
    if (descriptor_ < 0 || fchmod(descriptor_, mode) != 0) cause_ = errno;
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (descriptor_ < 0) return;
    close(descriptor_);
    if (!placed_) unlink(name_.c_str());
  }

  [[nodiscard]] Result<> opened() const { return cause_ == 0 ? Result<>() : not_written(cause_); }
  [[nodiscard]] const std::string& name() const { return name_; }

  Result<> replace_target() {
    placed_ = fsync(descriptor_) == 0 && rename(name_.c_str(), target_.c_str()) == 0;
    return placed_ ? Result<>() : not_written(errno);
  }

 private:
  fs::path target_;
  std::string name_;
  int descriptor_ = -1;
  int cause_ = 0;
  bool placed_ = false;
};

Result<> write_to(const std::string& path, const std::function<void(std::ostream&)>& write) {
  std::ofstream out(path);
  if (out) write(out);
  return out.flush() ? Result<>() : not_written(errno);
}

}  // namespace

Result<> try_saving(const std::string& path) { return is_stream(path) ? Result<>() : Draft(path).opened(); }

Result<> save_file(const std::string& path, const std::function<void(std::ostream&)>& write) {
  if (is_stream(path)) return write_to(path, write);
  Draft draft(path);
  if (Result<> opened = draft.opened(); !opened) return opened;
  if (Result<> written = write_to(draft.name(), write); !written) return written;
  return draft.replace_target();
}

}  // namespace allot::cli
