#include "reader/trace/trace.hpp"

#include <algorithm>
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "reader/text/text.hpp"
#include "reader/trace/table.hpp"

namespace allot::cli {
namespace {

using detail::CellError;
using detail::Column;
using detail::Record;

class TraceDecoder {
 public:
  TraceDecoder(detail::Table table, const std::string& file, Diagnostics& diagnostics)
      : table_(std::move(table)), layout_(table_.layout), file_(file), diagnostics_(diagnostics) {}

  Trace decode() && {
    if (!check_header()) return {};
    describe_columns();
    for (detail::Records rows = table_.rows; errors_ < kMostErrors && rows.next(record_);) {
      if (is_data(rows)) add_row();
    }
    if (errors_ > 0) return {};
    if (trace_.rows.empty()) {
      report(Severity::kError, code::kMissingField, table_.header_line, "",
             "has no row of a job that ran; expected at least one");
      return {};
    }
    if (!check_serial_dates()) return {};
    if (trace_.never_ran > 0) {
      report(Severity::kWarning, code::kIgnored, first_left_out_, "",
             absl::StrFormat("left out %d of %d rows, this one first, as they have no run time", trace_.never_ran,
                             rows_seen_));
    }
    return std::move(trace_);
  }

 private:
  // A wrong column is wrong in every row.
  static constexpr std::size_t kMostErrors = 20;

  void report(Severity severity, const char* code, std::uint32_t line, std::string column, std::string message) {
    errors_ += severity == Severity::kError ? 1 : 0;
    diagnostics_.add({severity, code, file_, line, std::move(column), std::move(message)});
  }

  void fail_row(const char* code, std::string message) {
    report(Severity::kError, code, record_.line, "", std::move(message));
  }

  void warn_once(std::string column, const std::string& message) {
    if (warned_.insert(column + message).second)
      report(Severity::kWarning, code::kIgnored, record_.line, std::move(column), message);
  }

  bool check_header() {
    if (table_.header.empty())
      layout_.problems = {"is empty; expected CSV with a header, or the Standard Workload Format"};
    if (table_.header.size() > detail::kMaxColumns) {
      report(Severity::kError, code::kLimit, table_.header_line, "", "has more than the limit of 16,384 columns");
      return false;
    }
    const std::span shown = std::span(table_.header).first(std::min<std::size_t>(table_.header.size(), 30));
    const std::string columns =
        absl::StrJoin(shown, ", ", [](std::string* text, const std::string& name) { *text += quote(name); });
    for (const std::string& problem : layout_.problems) {
      report(Severity::kError, code::kMissingField, table_.header_line, "",
             shown.empty() ? problem : absl::StrFormat("%s (the columns are %s)", problem, columns));
    }
    return errors_ == 0;
  }

  // A spreadsheet may write a date as the days since 1900, which would pass for seconds.
  bool check_serial_dates() {
    const Column& column = *layout_.find("submit");
    const auto could_be_day = [](const TraceRow& row) {
      return row.submit >= Time{Seconds{36526}} && row.submit <= Time{Seconds{54789}};
    };  // 2000 to 2050.
    if (trace_.dated || table_.is_swf || !column.unit_name.empty() || !std::ranges::all_of(trace_.rows, could_be_day))
      return true;
    report(fractional_times_ ? Severity::kError : Severity::kWarning, code::kAmbiguous, trace_.rows[0].line,
           table_.header[column.index],
           "may hold seconds, or a spreadsheet's days since 1900; map each column of times with the unit :s or :d");
    return errors_ == 0;
  }

  void describe_columns() {
    std::set<std::size_t> used;
    for (const auto& [target, column] : layout_.columns) {
      used.insert(column.index);
      if (!detail::is_trace_field(target)) resources_.emplace_back(target, &column);
      trace_.mappings.push_back(printable(absl::StrFormat("%s=%s%s%s", target, table_.header[column.index],
                                                          column.unit_name.empty() ? "" : ":", column.unit_name)));
    }
    for (std::size_t index = 0; index < table_.header.size(); ++index) {
      if (!used.contains(index) && !table_.header[index].empty())
        trace_.unused_columns.push_back(printable(table_.header[index]));
    }
    if (resources_.empty() && !table_.is_swf) {
      report(Severity::kWarning, code::kMissingField, table_.header_line, "",
             "no column holds a resource; map one, as in cpu=COLUMN");
    }
  }

  [[nodiscard]] bool is_comment(const Record& record) const {
    if (table_.is_swf) return record.cells[0].starts_with(';');
    // A rule under the header, or a row of units that has none to give.
    const auto is_rule = [](const std::string& text) { return text.find_first_not_of("-:") == std::string::npos; };
    if (std::ranges::all_of(record.cells, is_rule)) return true;
    const bool marked = record.cells[0].starts_with('#') || record.cells[0].starts_with("```");
    const bool repeats_header = std::ranges::mismatch(table_.header, record.cells).in1 == table_.header.end();
    return repeats_header || (marked && record.cells.size() < table_.header.size());
  }

  bool is_data(const detail::Records& rest) {
    std::vector<std::string>& cells = record_.cells;
    if (record_.unclosed_quote) {
      fail_row(code::kSyntax, "a quote is opened and never closed");
      return false;
    }
    if (is_comment(record_)) return false;
    const std::size_t columns = table_.header.size();
    while (cells.size() > columns && cells.back().empty()) cells.pop_back();
    if (cells.size() > columns || (table_.is_swf && cells.size() < columns)) {
      fail_row(code::kSyntax,
               absl::StrFormat("has %d cells; expected %d%s", cells.size(), columns,
                               table_.is_swf ? "" : ", with quotes around any that holds the delimiter"));
      return false;
    }
    if (cells.size() < columns)
      warn_once("", "has fewer cells than the header; the rest count as empty, here and in later rows");
    cells.resize(columns);
    if (table_.is_swf) return prepare_swf_row();
    if (!is_totals(rest)) return true;
    warn_once("", "is a row of totals, and is left out");
    return false;
  }

  // A job may be named "sum" too, so the label alone does not decide.
  [[nodiscard]] bool is_totals(detail::Records rest) const {
    const std::string label = lower_case(record_.cells[0]);
    if (label != "total" && label != "totals" && label != "grand total" && label != "sum") return false;
    Record next;
    return cell(layout_.find("submit")).empty() || !rest.next(next);
  }

  // -1 is SWF's word for unknown. The states 2 to 4 mark parts of a job that also has a line as a whole.
  bool prepare_swf_row() {
    namespace swf = detail::swf;
    std::vector<std::string>& cells = record_.cells;
    for (std::string& text : cells) {
      if (text == "-1" || text.starts_with("-1.0")) text.clear();
    }
    std::string& processors = cells[swf::kProcessors];
    const std::string& status = cells[swf::kStatus];
    if (processors.empty() || processors == "0") processors = cells[swf::kRequestedProcessors];
    if (processors.empty() || processors == "0" || (status == "5" && cells[swf::kRunTime] == "0"))
      cells[swf::kRunTime].clear();
    return status != "2" && status != "3" && status != "4";
  }

  [[nodiscard]] std::string_view cell(const Column* column) const {
    return column != nullptr ? std::string_view(record_.cells[column->index]) : "";
  }

  // A cell such as 1,234 or 01/02/2026 is read as the other cells of the file prove it must be.
  void infer_conventions() {
    std::set<char> marks;
    std::set<detail::DateOrder> orders;
    bool has_commas = false;
    Record record;
    for (detail::Records rows = table_.rows; rows.next(record);) {
      for (const auto& [target, column] : layout_.columns) {
        if (column.index >= record.cells.size() || target == "name" || target == "queue" || is_comment(record))
          continue;
        has_commas = has_commas || record.cells[column.index].find(',') != std::string::npos;
        if (const auto mark = detail::decimal_mark_shown(record.cells[column.index])) marks.insert(*mark);
        if (const auto order = detail::date_order_shown(record.cells[column.index])) orders.insert(*order);
      }
    }
    detail::Conventions& conventions = layout_.conventions;
    if (!conventions.decimal_mark && marks.size() == 1) conventions.decimal_mark = *marks.begin();
    if (!conventions.date_order && orders.size() == 1) conventions.date_order = *orders.begin();
    // Commas between the cells and none within them: this is plain CSV, whose fractions have points.
    if (!conventions.decimal_mark && !has_commas && table_.rows.delimiter() == ',') conventions.decimal_mark = '.';
  }

  // Nothing if the column is absent, or the cell is empty or at fault.
  template <class Parse>
  auto read(const Column* column, const Parse& parse) -> std::optional<decltype(parse(""))> {
    const std::string_view text = cell(column);
    while (!detail::is_missing(text)) {
      try {
        return parse(text);
      } catch (const CellError& error) {
        if (error.ambiguous() && !std::exchange(inferred_, true)) {
          infer_conventions();
          continue;
        }
        report(Severity::kError, error.ambiguous() ? code::kAmbiguous : code::kInvalidValue, record_.line,
               table_.header[column->index], absl::StrFormat("is %s; %s", quote(text), error.what()));
        if (error.ambiguous()) errors_ = kMostErrors;
        break;
      }
    }
    return std::nullopt;
  }

  std::optional<Time> read_time(std::string_view field) {
    const Column* const column = layout_.find(field);
    return read(column, [&](std::string_view text) {
      const auto offset = detail::parse_offset(text, column->unit, layout_.conventions);
      const Time time = offset ? Time{*offset} : detail::parse_date(text, layout_.conventions);
      fractional_times_ = fractional_times_ || text.find_first_of(".,") != std::string_view::npos;
      if (!std::exchange(has_times_, true)) trace_.dated = !offset;
      if (trace_.dated == offset.has_value())
        throw CellError(trace_.dated ? "expected a date, like the times before it"
                                     : "expected a number, like the times before it");
      return time;
    });
  }

  std::optional<Seconds> read_duration(std::string_view field) {
    const Column* const column = layout_.find(field);
    return read(column,
                [&](std::string_view text) { return detail::parse_duration(text, column->unit, layout_.conventions); });
  }

  std::optional<std::int32_t> read_whole(std::string_view field, bool positive) {
    return read(layout_.find(field), [&](std::string_view text) {
      const std::int32_t value = detail::parse_whole(text, layout_.conventions);
      if (positive && value < 1) throw CellError("expected 1 or more");
      return value;
    });
  }

  std::optional<Seconds> read_runtime() {
    if (layout_.find("runtime") != nullptr) return read_duration("runtime");
    const auto start = read_time("start");
    const auto end = read_time("end");
    if (!start || !end) return std::nullopt;
    if (*end < *start) fail_row(code::kInvalidValue, "ends before it starts; expected an end at or after the start");
    return *end - *start;
  }

  std::optional<Seconds> read_limit() {
    const std::string word = lower_case(cell(layout_.find("limit")));
    if (word == "unlimited" || word == "infinite" || word == "inf" || word == "partition_limit") return std::nullopt;
    const auto limit = read_duration("limit");
    return limit == Seconds{0} ? std::nullopt : limit;
  }

  std::vector<ResourceAmount> read_requests() {
    std::vector<ResourceAmount> requests;
    if (table_.is_swf && layout_.find("cpu") == nullptr) requests.push_back({"cpu", 1000});
    for (const auto& [resource, column] : resources_) {
      const kube::Quantity& unit = column->unit;
      const auto quantity =
          read(column, [&](std::string_view text) { return detail::parse_amount(text, unit, layout_.conventions); });
      const Amount amount = quantity ? quantity->to_amount(resource) : 0;
      const bool expected = !cell(column).empty() || (!table_.is_swf && (resource == "cpu" || resource == "memory"));
      if (expected && detail::is_missing(cell(column)))
        warn_once(table_.header[column->index], "has no value; it counts as 0, here and in later rows");
      if (amount == 0) continue;
      if (resource == "memory" && column->unit_name.empty() && amount < 1'000'000) {
        warn_once(table_.header[column->index],
                  "counts as bytes, which seems too little; name its unit in a mapping, as in memory=COLUMN:Mi");
      }
      requests.push_back({resource, amount});
    }
    if (table_.is_swf) std::ranges::sort(requests, {}, &ResourceAmount::resource);
    return requests;
  }

  void add_row() {
    ++rows_seen_;
    const Column* const submit_column = layout_.find("submit");
    if (detail::is_missing(cell(submit_column))) {
      report(Severity::kError, code::kMissingField, record_.line, table_.header[submit_column->index],
             "is empty; expected the time of submission");
    }
    const auto submit = read_time("submit");
    const auto runtime = read_runtime();
    if (!submit || !runtime) {
      if (trace_.never_ran++ == 0) first_left_out_ = record_.line;
      return;
    }
    const std::string_view name = cell(layout_.find("name"));
    trace_.rows.push_back({.name = name.empty() ? absl::StrFormat("job-%d", rows_seen_) : std::string(name),
                           .queue = std::string(cell(layout_.find("queue"))),
                           .submit = *submit,
                           .runtime = *runtime,
                           .priority = read_whole("priority", false).value_or(0),
                           .count = read_whole("count", true).value_or(1),
                           .time_limit = read_limit(),
                           .requests = read_requests(),
                           .line = record_.line});
  }

  detail::Table table_;
  detail::Layout& layout_;
  const std::string& file_;
  Diagnostics& diagnostics_;
  std::vector<std::pair<std::string, const Column*>> resources_;
  Record record_;
  Trace trace_;
  std::set<std::string> warned_;
  std::size_t errors_ = 0;
  std::size_t rows_seen_ = 0;
  std::uint32_t first_left_out_ = 0;
  bool inferred_ = false;
  bool has_times_ = false;
  bool fractional_times_ = false;
};

std::string_view read_whole_trace(Input& input) {
  std::ptrdiff_t feeds = 0;
  std::ptrdiff_t returns = 0;
  for (std::size_t counted = 0; input.fill(); counted = input.buffered().size()) {
    feeds += std::ranges::count(input.buffered().substr(counted), '\n');
    returns += std::ranges::count(input.buffered().substr(counted), '\r');
    if (std::cmp_greater(std::max(feeds, returns), kMaxTraceRows + 1)) {  // One more for the header.
      input.fail(code::kLimit, 0, "has more than the limit of 10,000,000 rows for one trace");
    }
  }
  return input.buffered();
}

}  // namespace

Trace read_trace(Input input, const TraceOptions& options, Diagnostics& diagnostics) {
  Trace trace;
  report_failure(input.name(), diagnostics, [&] {
    const std::string_view text = read_whole_trace(input);
    trace = TraceDecoder(detail::find_table(text, input.name(), options.mappings), input.name(), diagnostics).decode();
  });
  return trace;
}

Trace read_trace(const std::string& path, const TraceOptions& options, Diagnostics& diagnostics) {
  Trace trace;
  report_failure(path, diagnostics, [&] { trace = read_trace(Input::open(path), options, diagnostics); });
  return trace;
}

}  // namespace allot::cli
