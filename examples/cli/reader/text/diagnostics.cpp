#include "reader/text/diagnostics.hpp"

#include <utility>

#include <absl/strings/str_format.h>

#include "reader/text/text.hpp"

namespace allot::cli {

std::string_view to_string(Severity severity) { return severity == Severity::kError ? "error" : "warning"; }

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file;
  if (diagnostic.line > 0) absl::StrAppendFormat(&text, ":%d", diagnostic.line);
  if (!text.empty()) text += ": ";
  if (diagnostic.severity == Severity::kWarning) text += "warning: ";
  if (!diagnostic.field.empty()) text += diagnostic.field + ": ";
  return printable(text + diagnostic.message);
}

bool Diagnostics::keeps_warning(const Diagnostic& warning) {
  const bool first = codes_.insert(warning.code).second;
  if (!first && (warnings_kept_ >= kMostKept || ++repeats_[warning.message] > kMostRepeats)) return false;
  if (first) ++repeats_[warning.message];
  ++warnings_kept_;
  return true;
}

void Diagnostics::add(Diagnostic diagnostic) {
  const bool is_error = diagnostic.severity == Severity::kError;
  if ((!is_error || diagnostic.code == code::kUnknownField) && ignored_.contains(diagnostic.code)) return;
  ++counts_[diagnostic.code];
  ++(is_error ? errors_ : warnings_);
  if (is_error ? errors_ > kMostKept : !keeps_warning(diagnostic)) return;
  constexpr std::size_t kLongest = 2000;
  for (std::string* text : {&diagnostic.file, &diagnostic.field, &diagnostic.message}) {
    *text = text->size() <= kLongest ? printable(*text) : printable(text->substr(0, kLongest)) + "...";
  }
  kept_.push_back(std::move(diagnostic));
}

void Diagnostics::add_all(const Diagnostics& other) {
  std::map<std::string, std::size_t> unkept = other.counts_;
  std::size_t unkept_errors = other.errors_;
  for (const Diagnostic& diagnostic : other.kept_) {
    add(diagnostic);
    --unkept[diagnostic.code];
    if (diagnostic.severity == Severity::kError) --unkept_errors;
  }
  std::erase_if(unkept, [&](const auto& entry) { return unkept_errors == 0 && ignored_.contains(entry.first); });
  std::size_t all = 0;
  for (const auto& [kind, count] : unkept) {
    counts_[kind] += count;
    all += count;
  }
  errors_ += unkept_errors;
  warnings_ += all - unkept_errors;
}

std::string to_string(const Diagnostics& diagnostics) {
  std::string text;
  for (const Diagnostic& diagnostic : diagnostics.all()) text += to_string(diagnostic) + '\n';
  if (diagnostics.omitted() > 0) absl::StrAppendFormat(&text, "... and %d more\n", diagnostics.omitted());
  if (diagnostics.full()) absl::StrAppendFormat(&text, "reading stopped after %d errors\n", Diagnostics::kMostKept);
  return text;
}

}  // namespace allot::cli
