#include "reader/trace/records.hpp"

#include <algorithm>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

// Spreadsheets leave no-break spaces where people see plain ones.
void trim_cell(std::string& cell) {
  constexpr std::string_view kNoBreak = "\xc2\xa0";
  std::string_view text = trim(cell);
  while (text.starts_with(kNoBreak)) text = trim(text.substr(kNoBreak.size()));
  while (text.ends_with(kNoBreak)) text = trim(text.substr(0, text.size() - kNoBreak.size()));
  if (text.size() != cell.size()) cell = std::string(text);
}

}  // namespace

std::string_view take_line(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line(text.begin(), end);
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  return line;
}

void Records::skip_blanks() {
  while (rest_.starts_with(' ') || (rest_.starts_with('\t') && delimiter_ != '\t')) rest_.remove_prefix(1);
}

void Records::read_cell(std::string& cell, bool& unclosed_quote) {
  skip_blanks();
  while (rest_.starts_with('"') && delimiter_ != ' ') {
    const std::size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) {
      unclosed_quote = true;
      rest_ = {};
      return;
    }
    const std::string_view part = rest_.substr(1, close - 1);
    line_ += static_cast<std::uint32_t>(std::ranges::count(part, '\n'));
    cell.append(part);
    rest_.remove_prefix(close + 1);
    if (rest_.starts_with('"')) cell += '"';
  }
  const auto end = std::ranges::find_if(
      rest_, [this](char c) { return c == delimiter_ || c == '\n' || c == '\r' || (c == '\t' && delimiter_ == ' '); });
  cell.append(rest_.begin(), end);
  rest_ = {end, rest_.end()};
  trim_cell(cell);
}

void Records::read_record(Record& record) {
  record.cells.clear();
  record.line = line_;
  record.unclosed_quote = false;
  while (record.cells.size() <= kMaxColumns) {
    read_cell(record.cells.emplace_back(), record.unclosed_quote);
    if (delimiter_ == ' ') skip_blanks();
    if (at_line_end()) break;
    if (delimiter_ != ' ') rest_.remove_prefix(1);
  }
  take_line(rest_);
  ++line_;
}

bool Records::next(Record& record) {
  while (!rest_.empty()) {
    read_record(record);
    if (record.unclosed_quote || !std::ranges::all_of(record.cells, &std::string::empty)) return true;
  }
  return false;
}

}  // namespace allot::cli::detail
