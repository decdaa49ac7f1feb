#include "reader/trace/rows.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "reader/text/text.hpp"
#include "reader/trace/placement.hpp"

namespace allot::cli::detail {
namespace {

class TraceDecoder {
 public:
  TraceDecoder(Table table, const std::string& file, Diagnostics& diagnostics)
      : table_(std::move(table)), layout_(table_.layout), file_(file), diagnostics_(diagnostics) {}

  Trace decode() && {
    if (!check_header()) return {};
    find_columns();
    trace_.rows.reserve(
        std::min(static_cast<std::size_t>(std::ranges::count(table_.rows.rest(), '\n')) + 1, kMaxTraceRows));
    for (Records rows = table_.rows; errors_ < kMostErrors && rows.next(record_);) {
      if (is_data(rows)) add_row();
    }
    if (errors_ > 0) return {};
    if (trace_.rows.empty()) {
      report(Severity::kError, code::kMissingField, table_.header_line, "",
             "has no row of a job that ran; expected at least one");
      return {};
    }
    if (!check_serial_dates()) return {};
    describe_columns();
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
    if (table_.width > kMaxColumns) {
      report(Severity::kError, code::kLimit, table_.header_line, "", "has more than the limit of 16,384 columns");
      return false;
    }
    const std::span shown = std::span(table_.header).first(std::min<std::size_t>(table_.width, 30));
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
    const Column& column = *submit_;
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

  void find_columns() {
    for (const char* const field :
         {"queue", "count", "flavor", "selector", "tolerations", "topology", "preferred_topology"}) {
      if (const Column* const column = layout_.find(field)) shape_columns_.push_back(column);
    }
    for (const auto& [target, column] : layout_.columns) {
      if (is_trace_field(target)) continue;
      resources_.emplace_back(target, &column);
      shape_columns_.push_back(&column);
    }
    if (resources_.empty() && !table_.is_swf) {
      report(Severity::kWarning, code::kMissingField, table_.header_line, "",
             "no column holds a resource; map one, as in cpu=COLUMN");
    }
  }

  void describe_columns() {
    std::set<std::size_t> used;
    for (const auto& [target, column] : layout_.columns) {
      if (&column == unreadable_) continue;
      used.insert(column.index);
      trace_.mappings.push_back(printable(absl::StrFormat("%s=%s%s%s", target, table_.header[column.index],
                                                          column.unit_name.empty() ? "" : ":", column.unit_name)));
    }
    for (std::size_t index = 0; index < table_.width; ++index) {
      if (used.contains(index) || table_.header[index].empty() || (table_.slurm && table_.slurm->reads(index)))
        continue;
      trace_.unused_columns.push_back(printable(table_.header[index]));
    }
  }

  [[nodiscard]] bool is_comment(const Record& record) const {
    if (table_.is_swf) return record.cells[0].starts_with(';');
    // A rule under the header, or a row of units that has none to give.
    const auto is_rule = [](const std::string& text) { return text.find_first_not_of("-:") == std::string::npos; };
    if (std::ranges::all_of(record.cells, is_rule)) return true;
    const bool marked = record.cells[0].starts_with('#') || record.cells[0].starts_with("```");
    const std::span header = std::span(table_.header).first(table_.width);
    const bool repeats_header = std::ranges::mismatch(header, record.cells).in1 == header.end();
    return repeats_header || (marked && record.cells.size() < header.size());
  }

  bool is_data(const Records& rest) {
    std::vector<std::string>& cells = record_.cells;
    if (record_.unclosed_quote) {
      fail_row(code::kSyntax, "a quote is opened and never closed");
      return false;
    }
    if (is_comment(record_)) return false;
    const std::size_t columns = table_.width;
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
    if (!is_totals(rest)) return !table_.slurm || prepare_slurm_row();
    warn_once("", "is a row of totals, and is left out");
    return false;
  }

  // A job may be named "sum" too, so the label alone does not decide.
  [[nodiscard]] bool is_totals(Records rest) const {
    const std::string label = lower_case(std::string_view(record_.cells[0]).substr(0, 12));
    if (label != "total" && label != "totals" && label != "grand total" && label != "sum") return false;
    Record next;
    return cell(submit_).empty() || !rest.next(next);
  }

  bool prepare_slurm_row() {
    if (table_.slurm->is_step(record_.cells)) return false;
    try {
      table_.slurm->complete(record_.cells, layout_);
    } catch (const CellError& error) {
      fail_row(code::kInvalidValue, error.what());
      return false;
    }
    return true;
  }

  // -1 is SWF's word for unknown. The states 2 to 4 mark parts of a job that also has a line as a whole.
  bool prepare_swf_row() {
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
    std::set<DateOrder> orders;
    bool has_commas = false;
    Record record;
    for (Records rows = table_.rows; rows.next(record);) {
      for (const auto& [target, column] : layout_.columns) {
        if (column.index >= record.cells.size() || holds_text(target) || is_comment(record)) continue;
        has_commas = has_commas || record.cells[column.index].find(',') != std::string::npos;
        if (const auto mark = decimal_mark_shown(record.cells[column.index])) marks.insert(*mark);
        if (const auto order = date_order_shown(record.cells[column.index])) orders.insert(*order);
      }
    }
    Conventions& conventions = layout_.conventions;
    if (!conventions.decimal_mark && marks.size() == 1) conventions.decimal_mark = *marks.begin();
    if (!conventions.date_order && orders.size() == 1) conventions.date_order = *orders.begin();
    // Commas between the cells and none within them: this is plain CSV, whose fractions have points.
    if (!conventions.decimal_mark && !has_commas && table_.rows.delimiter() == ',') conventions.decimal_mark = '.';
  }

  // Nothing if the column is absent, or the cell is empty or at fault.
  template <class Parse>
  auto read(const Column* column, const Parse& parse) -> std::optional<decltype(parse(""))> {
    const std::string_view text = cell(column);
    while (!is_missing(text)) {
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

  std::optional<Time> read_time(const Column* column) {
    return read(column, [&](std::string_view text) {
      const auto offset = parse_offset(text, column->unit, layout_.conventions);
      const Time time = offset ? Time{*offset} : parse_date(text, layout_.conventions);
      fractional_times_ = fractional_times_ || text.find_first_of(".,") != std::string_view::npos;
      if (!std::exchange(has_times_, true)) trace_.dated = !offset;
      if (trace_.dated == offset.has_value())
        throw CellError(trace_.dated ? "expected a date, like the times before it"
                                     : "expected a number, like the times before it");
      return time;
    });
  }

  std::optional<Seconds> read_duration(const Column* column) {
    return read(column, [&](std::string_view text) { return parse_duration(text, column->unit, layout_.conventions); });
  }

  std::optional<std::int32_t> read_whole(const Column* column, bool positive) {
    return read(column, [&](std::string_view text) {
      const std::int32_t value = parse_whole(text, layout_.conventions);
      if (positive && value < 1) throw CellError("expected 1 or more");
      return value;
    });
  }

  std::optional<Seconds> read_runtime() {
    if (runtime_ != nullptr) return read_duration(runtime_);
    const auto start = read_time(start_);
    const auto end = read_time(end_);
    if (!start || !end) return std::nullopt;
    if (*end < *start) fail_row(code::kInvalidValue, "ends before it starts; expected an end at or after the start");
    return *end - *start;
  }

  Seconds read_limit() {
    const std::string word = lower_case(cell(limit_));
    if (word == "unlimited" || word == "infinite" || word == "inf" || word == "partition_limit") return {};
    if (table_.slurm && word == "invalid") return {};
    return read_duration(limit_).value_or(Seconds{});
  }

  // The real wait is only shown, so a column that cannot be read is left unused and refuses no trace.
  std::optional<Seconds> read_real_wait(Time submit) {
    const Column* const column = wait_ != nullptr ? wait_ : start_;
    const std::string_view text = cell(column);
    while (unreadable_ == nullptr && !is_missing(text)) {
      try {
        if (column == wait_) return parse_duration(text, column->unit, layout_.conventions);
        const auto offset = parse_offset(text, column->unit, layout_.conventions);
        const Time start = offset ? Time{*offset} : parse_date(text, layout_.conventions);
        if (trace_.dated != offset.has_value()) return std::max(start - submit, Seconds{});
      } catch (const CellError& error) {
        if (error.ambiguous() && !std::exchange(inferred_, true)) {
          infer_conventions();
          continue;
        }
      }
      unreadable_ = column;
      for (TraceRow& row : trace_.rows) row.real_wait.reset();
    }
    return std::nullopt;
  }

  std::vector<ResourceAmount> read_requests() {
    std::vector<ResourceAmount> requests;
    if (table_.is_swf && layout_.find("cpu") == nullptr) requests.push_back({"cpu", 1000});
    for (const auto& [resource, column] : resources_) {
      const kube::Quantity& unit = column->unit;
      const auto quantity =
          read(column, [&](std::string_view text) { return parse_amount(text, unit, layout_.conventions); });
      const Amount amount = quantity ? quantity->to_amount(resource) : 0;
      const bool expected = !cell(column).empty() || (!table_.is_swf && (resource == "cpu" || resource == "memory"));
      if (expected && is_missing(cell(column)))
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

  // Most rows repeat the cells of an earlier one, which then need not be read again.
  std::uint32_t read_shape() {
    spelling_.clear();
    for (const Column* const column : shape_columns_) {
      spelling_.append(std::to_string(cell(column).size())).append(1, ':').append(cell(column));
    }
    if (const auto known = shapes_.find(spelling_); known != shapes_.end()) return known->second;
    const auto or_none = [this]<class Parse>(std::string_view field, const Parse& parse) {
      return read(layout_.find(field), parse).value_or(decltype(parse("")){});
    };
    trace_.shapes.push_back({.queue = std::string(cell(layout_.find("queue"))),
                             .count = read_whole(layout_.find("count"), true).value_or(1),
                             .requests = read_requests(),
                             .flavors = or_none("flavor", parse_flavors),
                             .node_selector = or_none("selector", parse_node_selector),
                             .tolerations = or_none("tolerations", parse_tolerations),
                             .required_topology = or_none("topology", parse_topology_level),
                             .preferred_topology = or_none("preferred_topology", parse_topology_level)});
    if (!trace_.shapes.back().required_topology.empty() && !trace_.shapes.back().preferred_topology.empty()) {
      fail_row(code::kInvalidValue, "has a required and a preferred topology; expected one of them");
    }
    const auto position = static_cast<std::uint32_t>(trace_.shapes.size() - 1);
    if (errors_ == 0) shapes_.emplace(spelling_, position);
    return position;
  }

  void add_row() {
    ++rows_seen_;
    if (is_missing(cell(submit_))) {
      report(Severity::kError, code::kMissingField, record_.line, table_.header[submit_->index],
             "is empty; expected the time of submission");
    }
    const auto submit = read_time(submit_);
    const auto runtime = read_runtime();
    if (!submit || !runtime) {
      if (trace_.never_ran++ == 0) first_left_out_ = record_.line;
      return;
    }
    const std::string_view name = cell(name_);
    trace_.rows.push_back({.name = name.empty() ? "job-" + std::to_string(rows_seen_) : std::string(name),
                           .submit = *submit,
                           .runtime = *runtime,
                           .time_limit = read_limit(),
                           .real_wait = read_real_wait(*submit),
                           .priority = read_whole(priority_, false).value_or(0),
                           .shape = read_shape(),
                           .line = record_.line});
  }

  Table table_;
  Layout& layout_;
  const std::string& file_;
  Diagnostics& diagnostics_;
  const Column* name_ = layout_.find("name");
  const Column* submit_ = layout_.find("submit");
  const Column* runtime_ = layout_.find("runtime");
  const Column* start_ = layout_.find("start");
  const Column* end_ = layout_.find("end");
  const Column* wait_ = layout_.find("wait");
  const Column* limit_ = layout_.find("limit");
  const Column* priority_ = layout_.find("priority");
  const Column* unreadable_ = nullptr;  // That of the real wait, once it has failed.
  std::vector<std::pair<std::string, const Column*>> resources_;
  std::vector<const Column*> shape_columns_;
  absl::flat_hash_map<std::string, std::uint32_t> shapes_;  // By the spelling of their cells.
  std::string spelling_;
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

}  // namespace

Trace read_rows(Table table, const std::string& file, Diagnostics& diagnostics) {
  return TraceDecoder(std::move(table), file, diagnostics).decode();
}

}  // namespace allot::cli::detail
