#include "reader/trace/table.hpp"

#include <algorithm>
#include <tuple>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

constexpr std::size_t kSearched = std::size_t{1} << 20;

bool looks_like_swf(std::string_view text, std::string_view file) {
  const std::string name = lower_case(file);
  if (name.ends_with(".swf") || name.ends_with(".swf.gz")) return true;
  Records records(text.substr(0, kSearched), ' ');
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
              .width = swf::kColumns,
              .rows = Records(text, ' '),
              .is_swf = true};
  std::vector<std::string> all{"count=processors", "decimal=point"};
  all.insert(all.end(), mappings.begin(), mappings.end());
  table.layout = lay_out(table.header, all);
  return table;
}

// The table whose header begins `text`. A cell of it may have line ends in quotes, as any other may.
Table table_at(std::string_view text, char delimiter, std::uint32_t line, std::span<const std::string> mappings) {
  const std::string_view window = text.substr(0, kSearched);
  Records records(window, delimiter, line);
  Record header;
  if (!records.next(header)) return {};
  while (header.cells.size() > 1 && header.cells.size() <= kMaxColumns && header.cells.back().empty()) {
    header.cells.pop_back();
  }
  Table table{.header = std::move(header.cells),
              .header_line = header.line,
              .rows = Records(text.substr(window.size() - records.rest().size()), delimiter, records.line())};
  table.width = table.header.size();
  table.slurm = SlurmTable::recognise(table.header);
  const std::vector<std::string> extended =
      table.slurm ? table.slurm->extend(table.header, mappings) : std::vector<std::string>();
  table.layout = lay_out(table.header, table.slurm ? std::span(extended) : mappings);
  return table;
}

// Without options, `sacct` aligns its columns over a ruler, and cuts what is too wide for them.
bool has_ruler(std::string_view text) {
  take_line(text);
  const std::string_view ruler = trim(take_line(text));
  return ruler.find("- -") != std::string_view::npos && ruler.find_first_not_of("- ") == std::string_view::npos;
}

}  // namespace

Table find_table(std::string_view text, std::string_view file, std::span<const std::string> mappings) {
  if (looks_like_swf(text, file)) return swf_table(text, mappings);
  // Titles and notes may stand above the header, so each of the first lines is tried with each delimiter.
  constexpr std::uint32_t kLastHeaderLine = 100;
  const auto merit = [](const Table& table) {
    return std::tuple(table.layout.problems.empty() && !table.header.empty(), table.layout.columns.size(),
                      table.header.size());
  };
  Table best;
  std::string_view rest = text;
  for (std::uint32_t line = 1; line <= kLastHeaderLine && !rest.empty() && text.size() - rest.size() < kSearched;
       ++line) {
    const std::string_view from_here = rest;
    if (trim(take_line(rest)).empty()) continue;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Table table = table_at(from_here, delimiter, line, mappings);
      if (merit(table) > merit(best)) best = std::move(table);
    }
    if (std::get<0>(merit(best))) break;
  }
  if (!std::get<0>(merit(best)) && has_ruler(text)) {
    best.layout.problems = {"has aligned columns; expected delimiters between them, as sacct --parsable2 writes"};
  }
  Record second;
  if (Records rows = best.rows; rows.next(second) && apply_units_row(best.layout, second.cells)) best.rows = rows;
  return best;
}

}  // namespace allot::cli::detail
