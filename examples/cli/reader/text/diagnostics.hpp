// What is wrong with an input, as data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace allot::cli {

enum class Severity : std::uint8_t { kError = 0, kWarning = 1 };

/// "error" or "warning".
[[nodiscard]] std::string_view to_string(Severity severity);

/// The reader's codes. Programs match on them, so their spelling never changes. docs/input.md explains each.
namespace code {
inline constexpr const char* kUnreadable = "unreadable";
inline constexpr const char* kEncoding = "encoding";
inline constexpr const char* kSyntax = "syntax";
inline constexpr const char* kLimit = "limit";
inline constexpr const char* kUnrendered = "unrendered-template";
inline constexpr const char* kDuplicateKey = "duplicate-key";
inline constexpr const char* kWrongType = "wrong-type";
inline constexpr const char* kMissingField = "missing-field";
inline constexpr const char* kInvalidValue = "invalid-value";
inline constexpr const char* kUnsupportedVersion = "unsupported-version";
inline constexpr const char* kAmbiguous = "ambiguous";
inline constexpr const char* kUnknownField = "unknown-field";
inline constexpr const char* kUnknownKind = "unknown-kind";
inline constexpr const char* kNotModelled = "not-modelled";
inline constexpr const char* kIgnored = "ignored";
inline constexpr const char* kCutShort = "cut-short";
inline constexpr const char* kUnapplied = "unapplied-kustomization";
}  // namespace code

struct Diagnostic {
  Severity severity = Severity::kError;
  std::string code{};
  std::string file{};
  std::uint32_t line = 0;  ///< From 1. Zero: the file as a whole.
  std::string field{};     ///< A path such as `spec.podSets[0].count`, a column, or empty.
  std::string message{};   ///< What is wrong, and what would do.

  friend bool operator==(const Diagnostic&, const Diagnostic&) = default;
};

/// `file:line: field: message`, without the parts that are absent. A warning has `warning: ` before its field.
[[nodiscard]] std::string to_string(const Diagnostic& diagnostic);

/// A fault after which the rest of an input cannot be read. The `read_` functions catch it and report it.
class ReadError : public std::runtime_error {
 public:
  explicit ReadError(const Diagnostic& diagnostic)
      : std::runtime_error(to_string(diagnostic)), diagnostic_(diagnostic) {}
  [[nodiscard]] const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

/// Collects diagnostics in the order found, with their text made printable. A dump repeats one fault in thousands of
/// objects, so only the first few of each warning and the first `kMostKept` of each severity are kept; all are counted.
/// The first warning of each code is always kept, as some codes bear on the exit status.
class Diagnostics {
 public:
  static constexpr std::size_t kMostKept = 500;
  static constexpr std::size_t kMostRepeats = 10;

  /// From now on, warnings of this code are dropped. So are errors, if they are of unknown fields.
  void ignore(std::string code) { ignored_.insert(std::move(code)); }
  void add(Diagnostic diagnostic);
  void add_all(const Diagnostics& other);

  [[nodiscard]] const std::vector<Diagnostic>& all() const { return kept_; }
  [[nodiscard]] std::size_t errors() const { return errors_; }
  [[nodiscard]] std::size_t warnings() const { return warnings_; }
  [[nodiscard]] std::size_t omitted() const { return errors_ + warnings_ - kept_.size(); }
  /// How many there were of each code, kept or not.
  [[nodiscard]] const std::map<std::string, std::size_t>& counts() const { return counts_; }
  [[nodiscard]] bool ok() const { return errors_ == 0; }
  /// No further error would be kept. Readers stop here.
  [[nodiscard]] bool full() const { return errors_ >= kMostKept; }

 private:
  bool keeps_warning(const Diagnostic& warning);

  std::vector<Diagnostic> kept_;
  std::map<std::string, std::size_t> repeats_;
  std::set<std::string> codes_;
  std::map<std::string, std::size_t> counts_;
  std::set<std::string> ignored_;
  std::size_t errors_ = 0;
  std::size_t warnings_ = 0;
  std::size_t warnings_kept_ = 0;
};

/// A line for each diagnostic, and one for those that were omitted.
[[nodiscard]] std::string to_string(const Diagnostics& diagnostics);

/// Runs `read`, and turns a fault that ends the reading of `file` into a diagnostic.
template <class Read>
void report_failure(const std::string& file, Diagnostics& diagnostics, const Read& read) {
  try {
    read();
  } catch (const ReadError& error) {
    diagnostics.add(error.diagnostic());
  } catch (const std::bad_alloc&) {
    diagnostics.add({.code = code::kLimit, .file = file, .message = "needs more memory than there is; split it up"});
  }
}

}  // namespace allot::cli
