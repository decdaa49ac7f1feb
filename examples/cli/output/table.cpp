#include "output/table.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <ostream>
#include <utility>

#include <unistd.h>

#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

bool wants_colour() {
  static const bool wanted = [] {
    const char* const refused = std::getenv("NO_COLOR");
    const char* const terminal = std::getenv("TERM");
    return isatty(STDOUT_FILENO) != 0 && (refused == nullptr || *refused == '\0') &&
           (terminal == nullptr || std::string_view(terminal) != "dumb");
  }();
  return wanted;
}

void append_coloured(std::string& out, std::string_view text, Colour colour) {
  static constexpr auto kCodes = std::to_array<std::string_view>({"", "1", "2", "31", "32", "33", "36"});
  if (colour == Colour::kPlain || text.empty() || !wants_colour()) {
    out += text;
  } else {
    out.append("\x1b[").append(kCodes.at(static_cast<std::size_t>(colour))).append("m").append(text).append("\x1b[0m");
  }
}

std::size_t width_of(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::string paint(std::string_view text, Colour colour) {
  std::string result;
  append_coloured(result, printable(text), colour);
  return result;
}

TextTable::TextTable(std::vector<Column> columns) : columns_(std::move(columns)), widths_(columns_.size()) {
  for (Column& column : columns_) column.title = printable(column.title);
}

TextTable& TextTable::cell(std::string_view text, Colour colour) {
  // One freak cell must not pad every other row to its length.
  constexpr std::size_t kWidest = 100;
  const std::size_t start = text_.size();
  append_printable(text_, text);
  const std::string_view safe = std::string_view(text_).substr(start);
  const std::size_t column = cells_.size() % columns_.size();
  if (safe.size() > widths_[column]) {
    widths_[column] = std::max({widths_[column], std::min(width_of(safe), kWidest), width_of(columns_[column].title)});
  }
  cells_.push_back({static_cast<std::uint32_t>(safe.size()), colour});
  return *this;
}

void TextTable::row(std::initializer_list<std::string_view> cells) {
  for (const std::string_view text : cells) cell(text);
  while (cells_.size() % columns_.size() != 0) cell("");
}

void TextTable::append(std::string& line, std::size_t column, std::string_view text, Colour colour) const {
  if (widths_[column] == 0) return;
  const std::size_t padding = widths_[column] - std::min(widths_[column], width_of(text));
  const bool right = columns_[column].align == Align::kRight;
  line.append(right ? padding : 0, ' ');
  append_coloured(line, text, colour);
  line.append((right ? 0 : padding) + 2, ' ');
}

void TextTable::print(std::ostream& out, std::string_view indent) const {
  std::string line(indent);
  const auto end_line = [&] {
    line.erase(line.find_last_not_of(' ') + 1);
    out << line << '\n';
    line = indent;
  };
  if (!empty() && std::ranges::any_of(columns_, [](const Column& column) { return !column.title.empty(); })) {
    for (std::size_t column = 0; column < columns_.size(); ++column)
      append(line, column, columns_[column].title, Colour::kBold);
    end_line();
  }
  std::string_view rest = text_;
  for (std::size_t index = 0; index < cells_.size(); ++index) {
    append(line, index % columns_.size(), rest.substr(0, cells_[index].size), cells_[index].colour);
    rest.remove_prefix(cells_[index].size);
    if ((index + 1) % columns_.size() == 0 || index + 1 == cells_.size()) end_line();
  }
}

}  // namespace allot::cli
