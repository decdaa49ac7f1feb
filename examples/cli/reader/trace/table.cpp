#include "reader/trace/table.hpp"

#include <algorithm>
#include <tuple>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

bool looks_like_swf(std::string_view text, std::string_view file) {
  const std::string name = lower_case(file);
  if (name.ends_with(".swf") || name.ends_with(".swf.gz")) return true;
  Records records(text.substr(0, std::size_t{1} << 20), ' ');
  for (Record record; records.next(record);) {
    if (record.unclosed_quote || record.cells[0].starts_with(';')) continue;
    return record.cells.size() == swf::kColumns && std::ranges::all_of(record.cells, [](const std::string& cell) {
             return cell.find_first_not_of("0123456789.-") == std::string::npos;
           });
  }
  return false;
}

Table swf_table(std::string_view text, std::span<const std::string> mappings) {
  Table table{.header = {"job", "submit", "wait", "runtime", "processors", "cpu_time", "used_memory_kib",
                         "requested_processors", "requested_time", "requested_memory_kib", "status", "user", "group",
                         "executable", "queue", "partition", "preceding_job", "think_time"},
              .rows = Records(text, ' '),
              .is_swf = true};
  std::vector<std::string> all{"count=processors", "decimal=point"};
  all.insert(all.end(), mappings.begin(), mappings.end());
  table.layout = lay_out(table.header, all);
  return table;
}

}  // namespace

Table find_table(std::string_view text, std::string_view file, std::span<const std::string> mappings) {
  if (looks_like_swf(text, file)) return swf_table(text, mappings);
  // Titles and notes may stand above the header, so each of the first lines is tried with each delimiter.
  constexpr std::uint32_t kLastHeaderLine = 100;
  constexpr std::size_t kSearched = std::size_t{1} << 20;
  const auto merit = [](const Table& table) {
    return std::tuple(table.layout.problems.empty() && !table.header.empty(), table.layout.columns.size(),
                      table.header.size());
  };
  Table best;
  std::string_view rest = text;
  for (std::uint32_t line = 1; line <= kLastHeaderLine && !rest.empty() && text.size() - rest.size() < kSearched;
       ++line) {
    const std::string_view candidate = take_line(rest).substr(0, kSearched);
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Record header;
      if (!Records(candidate, delimiter).next(header)) continue;
      while (header.cells.size() > 1 && header.cells.size() <= kMaxColumns && header.cells.back().empty()) {
        header.cells.pop_back();
      }
      Table table{
          .header_line = line, .layout = lay_out(header.cells, mappings), .rows = Records(rest, delimiter, line + 1)};
      table.header = std::move(header.cells);
      if (merit(table) > merit(best)) best = std::move(table);
    }
    if (std::get<0>(merit(best))) break;
  }
  Record second;
  if (Records rows = best.rows; rows.next(second) && apply_units_row(best.layout, second.cells)) best.rows = rows;
  return best;
}

}  // namespace allot::cli::detail
