// The tree for Graphviz and Mermaid. Nodes go by number, so users' names stand only in labels, and there escaped.
#include <algorithm>
#include <ostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "commands/tree/survey.hpp"
#include "output/format.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

std::vector<std::string> label_lines(const SurveyedNode& entry, std::string (*escape)(const std::string&)) {
  std::vector<std::string> lines{std::string(entry.node.name())};
  for (const SurveyedQuota& quota : entry.quotas) {
    const auto text = [&](Amount amount) { return format_amount(quota.resource, amount); };
    std::string& line = lines.emplace_back(
        absl::StrFormat("%s on %s: %s of %s", quota.resource, quota.flavor, text(quota.used), text(quota.subtree)));
    if (quota.borrowed > 0) line += ", borrows " + text(quota.borrowed);
    if (quota.lent > 0) line += ", lends " + text(quota.lent);
  }
  if (entry.pending > 0) lines.push_back(absl::StrFormat("%d pending", entry.pending));
  if (!trouble_of(entry.node).empty()) lines.push_back(absl::StrFormat("inactive: %s", trouble_of(entry.node)));
  for (std::string& line : lines) line = escape(printable(line));
  return lines;
}

const char* fill_of(const SurveyedNode& entry) {
  const auto any = [&](Amount SurveyedQuota::* field) {
    return std::ranges::any_of(entry.quotas, [field](const SurveyedQuota& quota) { return quota.*field > 0; });
  };
  if (!trouble_of(entry.node).empty()) return "#f8d7da";
  if (any(&SurveyedQuota::borrowed)) return "#ffe8b3";
  return any(&SurveyedQuota::lent) ? "#d6e9f8" : "#f4f4f4";
}

std::string escape_dot(const std::string& text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

// A label is Markdown and HTML at once, so all ASCII that could mean something becomes an entity.
std::string escape_mermaid(const std::string& text) {
  std::string result;
  for (const char byte : text) {
    const auto code = static_cast<unsigned char>(byte);
    const bool plain =
        code >= 0x80 || absl::ascii_isalnum(code) || std::string_view(" ,.:/-").find(byte) != std::string_view::npos;
    result += plain ? std::string(1, byte) : absl::StrFormat("#%d;", code);
  }
  return result;
}

}  // namespace

void print_tree_dot(const Survey& nodes, std::ostream& out) {
  out << "digraph allot {\n  rankdir=LR;\n  node [shape=box, fontname=\"Helvetica\", fontsize=11];\n  edge "
         "[arrowhead=none];\n";
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const SurveyedNode& entry = nodes[index];
    out << absl::StrFormat("  n%d [label=\"%s\", style=\"%s\", fillcolor=\"%s\"];\n", index,
                           absl::StrJoin(label_lines(entry, escape_dot), "\\n"),
                           entry.node.is_queue() ? "filled" : "filled,rounded,bold", fill_of(entry));
    if (entry.parent) out << absl::StrFormat("  n%d -> n%d;\n", *entry.parent, index);
  }
  out << "}\n";
}

void print_tree_mermaid(const Survey& nodes, std::ostream& out) {
  out << "flowchart LR\n";
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const SurveyedNode& entry = nodes[index];
    const std::string label = absl::StrJoin(label_lines(entry, escape_mermaid), "<br>");
    out << (entry.node.is_queue() ? absl::StrFormat("  n%d[\"%s\"]\n", index, label)
                                  : absl::StrFormat("  n%d(\"%s\")\n", index, label));
    out << absl::StrFormat("  style n%d fill:%s,color:#000\n", index, fill_of(entry));
    if (entry.parent) out << absl::StrFormat("  n%d --- n%d\n", *entry.parent, index);
  }
}

}  // namespace allot::cli
