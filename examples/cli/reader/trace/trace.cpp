#include "reader/trace/trace.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "reader/trace/rows.hpp"
#include "reader/trace/workloads.hpp"

namespace allot::cli {
namespace {

std::string_view read_whole_trace(Input& input) {
  std::ptrdiff_t feeds = 0;
  std::ptrdiff_t returns = 0;
  std::size_t counted = 0;
  do {
    const std::string_view fresh = input.buffered().substr(std::exchange(counted, input.buffered().size()));
    feeds += std::ranges::count(fresh, '\n');
    returns += std::ranges::count(fresh, '\r');
    if (std::cmp_greater(std::max(feeds, returns), kMaxTraceRows + 1)) {  // One more for the header.
      input.fail(code::kLimit, 0, "has more than the limit of 10,000,000 rows for one trace");
    }
  } while (input.fill());
  return input.buffered();
}

}  // namespace

Trace read_trace(Input input, const TraceOptions& options, Diagnostics& diagnostics) {
  Trace trace;
  const std::string file = input.name();
  report_failure(file, diagnostics, [&] {
    if (detail::holds_objects(input)) {
      trace = detail::read_workloads(file, options, diagnostics, [&](ManifestReader& reader, const auto& handler) {
        reader.read(std::move(input), handler);
      });
    } else {
      trace = detail::read_rows(detail::find_table(read_whole_trace(input), file, options.mappings), file, diagnostics);
    }
  });
  return trace;
}

Trace read_trace(const std::string& path, const TraceOptions& options, Diagnostics& diagnostics) {
  if (std::error_code absent; path != "-" && std::filesystem::is_directory(path, absent)) {
    return detail::read_workloads(path, options, diagnostics,
                                  [&](ManifestReader& reader, const auto& handler) { reader.read(path, handler); });
  }
  Trace trace;
  report_failure(path, diagnostics, [&] { trace = read_trace(Input::open(path), options, diagnostics); });
  return trace;
}

}  // namespace allot::cli
