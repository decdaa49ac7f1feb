#include "commands/check/check.hpp"

#include <algorithm>
#include <iostream>
#include <tuple>

#include "commands/check/warnings.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "output/table.hpp"

namespace allot::cli {
namespace {

std::vector<Diagnostic> in_reading_order(const Diagnostics& diagnostics, Severity severity) {
  std::vector<Diagnostic> result;
  std::ranges::copy_if(diagnostics.all(), std::back_inserter(result),
                       [severity](const Diagnostic& next) { return next.severity == severity; });
  std::ranges::sort(result, {},
                    [](const Diagnostic& next) { return std::tie(next.file, next.line, next.field, next.message); });
  return result;
}

std::size_t count_objects(const Waves& waves) {
  std::size_t count = 0;
  for (const Wave& wave : waves.all()) count += wave.items.size();
  return count;
}

void print_faults_text(const Diagnostics& diagnostics, const Waves& waves, std::ostream& out) {
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    const std::vector<Diagnostic> faults = in_reading_order(diagnostics, severity);
    for (const Diagnostic& fault : faults) {
      out << paint(fault.line == 0 ? fault.file + ':' : fault.file + ':' + std::to_string(fault.line) + ':',
                   Colour::kBold)
          << ' '
          << paint(std::string(to_string(severity)) + ':',
                   severity == Severity::kError ? Colour::kRed : Colour::kYellow)
          << ' ' << (fault.field.empty() ? "" : fault.field + ": ") << fault.message << ' '
          << paint('[' + fault.code + ']', Colour::kDim) << '\n';
    }
    if (!faults.empty()) out << '\n';
  }
  out << count_of(diagnostics.errors(), "error") << ", " << count_of(diagnostics.warnings(), "warning");
  if (diagnostics.omitted() > 0) out << " (" << diagnostics.omitted() << " not listed)";
  if (diagnostics.ok()) out << " in " << count_of(count_objects(waves), "object");
  out << (diagnostics.full() ? "; reading stopped there.\n" : ".\n");
}

void print_faults_json(const Diagnostics& diagnostics, const Waves& waves, std::ostream& out) {
  JsonWriter json(out);
  const auto write_fault = [&json](const Diagnostic& fault) {
    json.field("code", fault.code).field("file", fault.file);
    if (fault.line > 0) json.field("line", fault.line);
    json.field_unless_empty("field", fault.field).field("message", fault.message);
  };
  json.object([&] {
    json.objects("errors", in_reading_order(diagnostics, Severity::kError), write_fault);
    json.objects("warnings", in_reading_order(diagnostics, Severity::kWarning), write_fault);
    json.field("omitted", diagnostics.omitted())
        .field("objects", count_objects(waves))
        .field("skipped", waves.skipped());
  });
}

/// Such a fault says nothing about the manifests: they could not be checked.
bool prevents_checking(const Diagnostic& fault) {
  return fault.severity == Severity::kError && (fault.code == code::kUnreadable || fault.code == code::kLimit);
}

}  // namespace

Exit run_check(const CheckOptions& options) {
  Diagnostics diagnostics;
  const Waves waves(options.common, diagnostics);
  WaveRunner runner(waves, options.common, diagnostics);
  while (runner.next_wave()) {
  }
  if (std::ranges::any_of(diagnostics.all(), prevents_checking)) {
    report(diagnostics);
    return Exit::kBadInput;
  }
  add_warnings(runner, diagnostics);
  (options.common.format == Format::kJson ? print_faults_json : print_faults_text)(diagnostics, waves, std::cout);
  report(Diagnostics(), waves);
  return diagnostics.ok() ? Exit::kDone : Exit::kFailed;
}

}  // namespace allot::cli
