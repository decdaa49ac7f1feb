// Text for a terminal: colours and aligned columns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

namespace allot::cli {

enum class Colour : std::uint8_t { kPlain, kBold, kDim, kRed, kGreen, kYellow, kCyan };

/// `text` made printable, and coloured if standard output is a terminal and `NO_COLOR` is not set.
[[nodiscard]] std::string paint(std::string_view text, Colour colour);

enum class Align : std::uint8_t { kLeft, kRight };

/// Columns as wide as their widest cell. One that has no text in any row is left out.
class TextTable {
 public:
  struct Column {
    std::string title{};
    Align align = Align::kLeft;
  };

  /// If no column has a title, there is no line of titles.
  explicit TextTable(std::vector<Column> columns);

  /// Fills the rows from left to right. The text is made printable.
  TextTable& cell(std::string_view text, Colour colour = Colour::kPlain);
  /// Fills the rest of a row. Cells that are not given stay empty.
  void row(std::initializer_list<std::string_view> cells = {});

  [[nodiscard]] bool empty() const { return cells_.empty(); }
  void print(std::ostream& out, std::string_view indent = "") const;

 private:
  struct Cell {
    std::uint32_t size = 0;
    Colour colour = Colour::kPlain;
  };

  void append(std::string& line, std::size_t column, std::string_view text, Colour colour) const;

  std::vector<Column> columns_;
  std::vector<std::size_t> widths_;
  std::string text_;  // Of all cells, in one piece: a table may have a million rows.
  std::vector<Cell> cells_;
};

}  // namespace allot::cli
