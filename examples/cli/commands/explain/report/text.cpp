#include "reader/text/text.hpp"

#include <ostream>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>

#include "commands/explain/report/words.hpp"
#include "output/table.hpp"

namespace allot::cli::explaining {
namespace {

/// Breaks `text` at blanks. It begins after `lead`, and further lines stand `hang` columns in.
void write_wrapped(std::ostream& out, std::string lead, const std::string& text, std::size_t hang,
                   Colour colour = Colour::kPlain) {
  constexpr std::size_t kWidth = 100;
  std::string line = std::move(lead);
  bool fresh = true;
  for (const std::string& word : std::vector<std::string>(absl::StrSplit(printable(text), ' ', absl::SkipEmpty()))) {
    if (!fresh && line.size() + 1 + word.size() > kWidth) {
      out << paint(line, colour) << '\n';
      line.assign(hang, ' ');
    } else if (!fresh) {
      line += ' ';
    }
    line += word;
    fresh = false;
  }
  out << paint(line, colour) << '\n';
}

void write_title(std::ostream& out, std::string_view title) { out << '\n' << paint(title, Colour::kCyan) << '\n'; }

void write_section(std::ostream& out, const Section& section) {
  constexpr std::size_t kMostLines = 24;
  write_title(out, section.title);
  const std::size_t shown = std::min(section.lines.size(), kMostLines);
  for (const std::string& line : std::span(section.lines).first(shown)) {
    const std::size_t indent = 2 + line.find_first_not_of(' ');
    write_wrapped(out, std::string(indent, ' '), line, indent + 4);
  }
  if (shown < section.lines.size()) out << "  (" << section.lines.size() - shown << " more lines: see -o json)\n";
}

void write_remedies(std::ostream& out, const ExplainReport& report) {
  std::vector<std::string> lines;
  lines.reserve(report.kube_remedies.size() + report.facts.remedies.size());
  for (const KubeRemedy& remedy : report.kube_remedies) lines.push_back(describe(report, remedy));
  for (const Remedy<Kube>& remedy : report.facts.remedies) lines.push_back(describe(report, remedy));
  if (!lines.empty()) {
    write_title(out,
                StrFormat("It would %s with %s", report.facts.cause == Cause::kLoop ? "run undisturbed" : "start",
                          lines.size() == 1 ? "this (tried on a copy)" : "any one of these (each tried on a copy)"));
  } else if (const std::string advice = general_advice(report); !advice.empty()) {
    write_paragraph(out, "No small change was found that lets it start. In general: " + advice + ".");
  }
  for (std::size_t index = 0; index < lines.size(); ++index)
    write_wrapped(out, StrFormat("  %d. ", index + 1), lines[index], 5);
  if (report.facts.cut_short) out << "  (The search was cut short: there may be other changes, or smaller ones.)\n";
}

}  // namespace

void write_paragraph(std::ostream& out, const std::string& text) { write_wrapped(out << '\n', "", text, 0); }

void write_text(std::ostream& out, const ExplainReport& report) {
  write_wrapped(out, "", summary(report), 0, Colour::kBold);
  for (const Section& section : sections(report)) write_section(out, section);
  write_remedies(out, report);
  if (!report.facts.switches.empty()) write_title(out, "With an improvement that Kueue does not have");
  for (const SwitchEffect<Kube>& effect : report.facts.switches) {
    write_wrapped(out, "  ", StrFormat("--improve %s: %s", switch_word(effect.name), describe(report, effect)), 6);
  }
}

}  // namespace allot::cli::explaining
