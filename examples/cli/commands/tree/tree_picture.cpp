// The tree for Graphviz and Mermaid. Nodes go by number, so users' names stand only in labels, and there escaped.
#include <algorithm>
#include <array>
#include <map>
#include <ostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "commands/tree/survey.hpp"
#include "output/units.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

std::vector<std::string> label_lines(const SurveyedNode& entry, std::string (*escape)(const std::string&)) {
  std::vector<std::string> lines{std::string(entry.node.name())};
  for (const SurveyedQuota& quota : entry.quotas) {
    CommonUnits units;
    for (const Amount amount : {quota.used, quota.subtree, quota.borrowed, quota.lent})
      units.see(quota.resource, amount);
    const auto text = [&](Amount amount) { return units.format(quota.resource, amount); };
    std::string& line = lines.emplace_back(absl::StrFormat("%s on %s: uses %s of %s", quota.resource, quota.flavor,
                                                           text(quota.used), text(quota.subtree)));
    if (quota.borrowed > 0) line += ", borrows " + text(quota.borrowed);
    if (quota.lent > 0) line += ", lends " + text(quota.lent);
  }
  if (entry.pending > 0) lines.push_back(absl::StrFormat("%d pending", entry.pending));
  if (const auto [code, words] = trouble_of(entry.node); !code.empty()) {
    lines.push_back(absl::StrFormat("inactive: %s (%s)", words.meaning, code));
    lines.emplace_back(words.way_out);
  }
  for (std::string& line : lines) line = escape(printable(line));
  return lines;
}

struct Shade {
  const char* fill;
  const char* meaning;
};

constexpr Shade kBorrower{"#ffe8b3", "net borrower"};
constexpr Shade kLender{"#d6e9f8", "net lender"};
constexpr Shade kEven{"#f4f4f4", "neither"};
constexpr Shade kInactive{"#f8d7da", "inactive"};
constexpr std::array kLegend{kBorrower, kLender, kEven, kInactive};
constexpr const char* kCaption = "Legend (cohorts are round)";

/// Resources have no common unit, so each counts as a part of all that the tree has of it.
const char* fill_of(const SurveyedNode& entry) {
  if (!trouble_of(entry.node).code.empty()) return kInactive.fill;
  std::map<std::string_view, double> borrowed;
  for (const SurveyedQuota& quota : entry.quotas)
    borrowed[quota.resource] += static_cast<double>(quota.borrowed - quota.lent);
  std::map<std::string_view, double> whole;
  for (const QuotaFigures& quota : entry.node.root().quotas())
    whole[quota.resource] += static_cast<double>(quota.subtree);
  double balance = 0;
  for (const auto& [resource, amount] : borrowed) balance += amount / std::max(1.0, whole[resource]);
  if (balance > 0) return kBorrower.fill;
  return balance < 0 ? kLender.fill : kEven.fill;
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
  out << "  fontname=\"Helvetica\";\n  fontsize=10;\n  label=<<table border=\"0\" cellborder=\"1\" cellspacing=\"4\">";
  out << absl::StrFormat("<tr><td border=\"0\" colspan=\"%d\">%s</td></tr><tr>", kLegend.size(), kCaption);
  for (const Shade& shade : kLegend) out << absl::StrFormat("<td bgcolor=\"%s\">%s</td>", shade.fill, shade.meaning);
  out << "</tr></table>>;\n}\n";
}

void print_tree_mermaid(const Survey& nodes, std::ostream& out) {
  out << "flowchart LR\n  %%{init: {\"flowchart\": {\"wrappingWidth\": 600}}}%%\n";
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    const SurveyedNode& entry = nodes[index];
    const std::string label = absl::StrJoin(label_lines(entry, escape_mermaid), "<br>");
    out << (entry.node.is_queue() ? absl::StrFormat("  n%d[\"%s\"]\n", index, label)
                                  : absl::StrFormat("  n%d([\"%s\"])\n", index, label));
    out << absl::StrFormat("  style n%d fill:%s,color:#000\n", index, fill_of(entry));
    if (entry.parent) out << absl::StrFormat("  n%d --- n%d\n", *entry.parent, index);
  }
  out << absl::StrFormat("  subgraph legend [\"%s\"]\n    direction LR\n", kCaption);
  for (std::size_t index = 0; index < kLegend.size(); ++index) {
    out << absl::StrFormat("    key%1$d[\"%2$s\"]\n    style key%1$d fill:%3$s,color:#000\n", index,
                           kLegend[index].meaning, kLegend[index].fill);
  }
  out << "  end\n  style legend fill:none,stroke:#999\n";
  // In a column of its own, no edge crosses it.
  if (!nodes.empty()) out << "  legend ~~~ n0\n";
}

}  // namespace allot::cli
