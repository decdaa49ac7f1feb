// Text as rows of cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace allot::cli::detail {

inline constexpr std::size_t kMaxColumns = 16'384;

struct Record {
  std::vector<std::string> cells{};  ///< Without quotes and outer blanks. Cut off after `kMaxColumns + 1`.
  std::uint32_t line = 0;
  bool unclosed_quote = false;
};

/// RFC 4180, with any line end. The delimiter ' ' stands for any run of blanks. A copy continues from the same place.
class Records {
 public:
  Records(std::string_view text, char delimiter, std::uint32_t line = 1)
      : rest_(text), delimiter_(delimiter), line_(line) {}

  /// Passes over rows whose cells are all empty. False at the end.
  bool next(Record& record);
  [[nodiscard]] char delimiter() const { return delimiter_; }
  /// What is still to be read, and the line that it begins with.
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::uint32_t line() const { return line_; }

 private:
  void read_record(Record& record);
  void read_cell(std::string& cell, bool& unclosed_quote);
  void skip_blanks();
  [[nodiscard]] bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r'; }

  std::string_view rest_;
  char delimiter_;
  std::uint32_t line_;
};

/// Removes the first line from `text`, and returns it without its end.
std::string_view take_line(std::string_view& text);

}  // namespace allot::cli::detail
