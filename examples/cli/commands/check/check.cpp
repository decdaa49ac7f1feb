#include "commands/check/check.hpp"

#include <algorithm>
#include <iostream>
#include <tuple>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "commands/check/codes.hpp"
#include "commands/check/warnings.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "output/progress.hpp"
#include "output/table.hpp"
#include "reader/text/text.hpp"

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

/// Whether all that bears on the queues was there, and was understood.
bool checked_all(const Diagnostics& diagnostics) {
  return std::ranges::none_of(diagnostics.all(), [](const Diagnostic& fault) {
    return fault.severity == Severity::kWarning && (fault.code == code::kCutShort || fault.code == code::kNotModelled);
  });
}

void print_totals(const Diagnostics& diagnostics, const Waves& waves, std::ostream& out) {
  out << count_of(diagnostics.errors(), "error") << ", " << count_of(diagnostics.warnings(), "warning");
  if (diagnostics.omitted() > 0) out << " (" << diagnostics.omitted() << " not listed)";
  if (diagnostics.ok()) out << " in " << count_of(count_objects(waves), "object");
  out << (diagnostics.full() ? "; reading stopped there.\n" : ".\n");
  if (!checked_all(diagnostics))
    out << "Incomplete: the input is cut short, or uses what is not modelled; --ignore CODE accepts that.\n";
}

// As commands to GitHub Actions. A diagnostic has no line break, so its text cannot start another.
void print_faults_github(const Diagnostics& diagnostics, const Waves& waves, std::ostream& out) {
  for (const Severity severity : {Severity::kError, Severity::kWarning}) {
    for (const Diagnostic& fault : in_reading_order(diagnostics, severity)) {
      const std::string file = fault.file.substr(fault.file.starts_with("./") ? 2 : 0);
      out << absl::StrFormat("::%s file=%s,", to_string(severity),
                             absl::StrReplaceAll(file, {{"%", "%25"}, {":", "%3A"}, {",", "%2C"}}));
      if (fault.line > 0) out << "line=" << fault.line << ',';
      const std::string message =
          fault.field.empty() ? fault.message : absl::StrFormat("%s: %s", fault.field, fault.message);
      out << absl::StrFormat("title=%s::%s\n", fault.code, absl::StrReplaceAll(message, {{"%", "%25"}}));
    }
  }
  print_totals(diagnostics, waves, out);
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
  print_totals(diagnostics, waves, out);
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
    json.field("complete", checked_all(diagnostics))
        .field("omitted", diagnostics.omitted())
        .field("objects", count_objects(waves))
        .field("skipped", waves.skipped());
  });
}

/// Such a fault says nothing about the manifests: they could not be checked, or under a gate there are none.
bool prevents_checking(const Diagnostic& fault) {
  return fault.severity == Severity::kError &&
         (fault.code == code::kUnreadable || fault.code == code::kLimit || fault.code == code::kIgnored);
}

/// A slip would otherwise switch a gate off.
std::optional<std::string> find_unknown_code(const CheckOptions& options) {
  const std::vector<std::string> codes = diagnostic_codes();
  for (const std::vector<std::string>* given : {&options.ignore, &options.fail_on}) {
    std::vector<std::string_view> known(codes.begin(), codes.end());
    if (given == &options.fail_on) known.insert(known.begin(), {"warning", "error"});
    for (const std::string& word : *given) {
      if (std::ranges::count(known, word) > 0) continue;
      const auto meant = near_miss(word, known);
      return absl::StrFormat("%s: is %s; %s", given == &options.ignore ? "--ignore" : "--fail-on", quote(word),
                             meant ? absl::StrFormat("did you mean %s?", *meant) : "expected " + one_of(known));
    }
  }
  return std::nullopt;
}

bool fails_on(const std::string& word, const Diagnostics& diagnostics) {
  const auto found = diagnostics.counts().find(word);
  const std::size_t of_code = found == diagnostics.counts().end() ? 0 : found->second;
  const std::size_t count = word == "warning" ? diagnostics.warnings() : of_code;
  if (count > 0) std::cerr << absl::StrFormat("allot: --fail-on %s holds for %s\n", word, count_of(count, "finding"));
  return count > 0;
}

}  // namespace

Exit run_check(const CheckOptions& options) {
  if (const auto problem = find_unknown_code(options)) return usage_error(*problem);
  CommonOptions common = options.common;
  common.strict = true;
  common.gate = !options.fail_on.empty();
  Diagnostics diagnostics;
  for (const std::string& kind : options.ignore) diagnostics.ignore(kind);
  const Waves waves(common, diagnostics);
  WaveRunner runner(waves, common, diagnostics);
  while (runner.next_wave()) {
  }
  if (std::ranges::any_of(diagnostics.all(), prevents_checking)) {
    report(diagnostics);
    return Exit::kBadInput;
  }
  note_stage("checking");
  add_warnings(runner, diagnostics);
  if (common.format == Format::kJson) {
    print_faults_json(diagnostics, waves, std::cout);
  } else {
    (common.format == Format::kGithub ? print_faults_github : print_faults_text)(diagnostics, waves, std::cout);
  }
  report(Diagnostics(), waves);
  bool fails = !diagnostics.ok();
  for (const std::string& word : options.fail_on) fails |= fails_on(word, diagnostics);
  if (fails) return Exit::kFailed;
  return checked_all(diagnostics) ? Exit::kDone : Exit::kIncomplete;
}

}  // namespace allot::cli
