// The tree as a table and as JSON.
#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>

#include <absl/strings/str_format.h>

#include "commands/tree/survey.hpp"
#include "output/format.hpp"
#include "output/json_writer.hpp"
#include "output/table.hpp"
#include "output/units.hpp"

namespace allot::cli {
namespace {

// The whole is its subtree quota, or its usage if that is more.
std::string usage_bar(const SurveyedQuota& quota) {
  constexpr double kCells = 10;
  const auto whole = static_cast<double>(std::max(quota.subtree, quota.used));
  if (whole == 0) return "";
  std::string bar;
  double reached = 0;
  std::size_t cells = 0;
  const auto extend = [&](Amount amount, std::string_view glyph) {
    reached += static_cast<double>(amount);
    // What is there at all shows, as long as there is room.
    const double end =
        std::max(std::round(reached / whole * kCells), static_cast<double>(cells + (amount > 0 ? 1 : 0)));
    for (; static_cast<double>(cells) < std::min(end, kCells); ++cells) bar += glyph;
  };
  extend(std::min(quota.used, quota.subtree), "█");
  extend(quota.used - std::min(quota.used, quota.subtree), "+");
  extend(quota.lent, "░");
  for (; static_cast<double>(cells) < kCells; ++cells) bar += "·";
  return bar;
}

std::array<Amount, 6> figures_shown(const SurveyedQuota& quota) {
  return {quota.nominal, quota.subtree, quota.used, quota.borrowed, quota.lent, quota.available};
}

CommonUnits units_of(const Survey& nodes) {
  CommonUnits units;
  for (const SurveyedNode& entry : nodes) {
    for (const SurveyedQuota& quota : entry.quotas) {
      for (const Amount amount : figures_shown(quota)) units.see(quota.resource, amount);
    }
  }
  return units;
}

std::string trouble_text(const allot::Node& node) {
  const auto [code, words] = trouble_of(node);
  return code.empty() ? "" : absl::StrFormat("%s (%s); %s", words.meaning, code, words.way_out);
}

void add_figures(TextTable& table, const SurveyedQuota& quota, CommonUnits& units) {
  table.cell(quota.flavor).cell(quota.resource);
  for (const Amount amount : figures_shown(quota)) {
    table.cell(units.format(quota.resource, amount), amount == 0 ? Colour::kDim : Colour::kPlain);
  }
  table.cell(usage_bar(quota), quota.used > quota.subtree ? Colour::kYellow : Colour::kGreen);
}

std::string format_share(const allot::Node& node) {
  const double share = fair_share(node).value();
  return node.parent() ? absl::StrFormat("%.*f", share > 0 && share < 10 ? 1 : 0, share) : "";
}

void write_quota(JsonWriter& json, const SurveyedQuota& quota) {
  json.field("flavor", quota.flavor).field("resource", quota.resource);
  for (const auto& [name, amount] : {std::pair{"nominal", quota.nominal},
                                     {"subtree", quota.subtree},
                                     {"kept", quota.kept},
                                     {"used", quota.used},
                                     {"borrowed", quota.borrowed},
                                     {"lent", quota.lent},
                                     {"available", quota.available},
                                     {"potential", quota.potential}}) {
    json.key(name).literal(format_number(quota.resource, amount));
  }
  if (quota.borrowing_limit) json.key("borrowingLimit").literal(format_number(quota.resource, *quota.borrowing_limit));
}

}  // namespace

void print_tree_text(const Survey& nodes, std::ostream& out) {
  constexpr Align kRight = Align::kRight;
  TextTable table({{"NODE"},
                   {"FLAVOR"},
                   {"RESOURCE"},
                   {"NOMINAL", kRight},
                   {"SUBTREE", kRight},
                   {"USED", kRight},
                   {"BORROWED", kRight},
                   {"LENT", kRight},
                   {"AVAILABLE", kRight},
                   {"USAGE"},
                   {"SHARE", kRight},
                   {"PENDING", kRight},
                   {"INACTIVE"}});
  CommonUnits units = units_of(nodes);
  std::vector<std::string> stems;  // What stands to the left of each node's children.
  for (const SurveyedNode& entry : nodes) {
    const std::string stem = entry.parent ? stems[*entry.parent] : "";
    const char* const branch = !entry.parent ? "" : entry.last_child ? "└─ " : "├─ ";
    stems.push_back(stem + (!entry.parent ? "" : entry.last_child ? "   " : "│  "));
    const bool is_queue = entry.node.is_queue();
    table.cell(absl::StrFormat("%s%s%s%s", stem, branch, entry.node.name(), is_queue ? "" : "/"),
               is_queue ? Colour::kPlain : Colour::kBold);
    if (entry.quotas.empty()) {
      for (int column = 0; column < 9; ++column) table.cell("");
    } else {
      add_figures(table, entry.quotas.front(), units);
    }
    table.cell(format_share(entry.node))
        .cell(std::to_string(entry.pending))
        .cell(trouble_text(entry.node), Colour::kRed);
    const bool has_children = stems.size() < nodes.size() && nodes[stems.size()].parent == stems.size() - 1;
    for (std::size_t index = 1; index < entry.quotas.size(); ++index) {
      add_figures(table.cell(stems.back() + (has_children ? "│" : "")), entry.quotas[index], units);
      table.row();
    }
  }
  table.print(out);
  out << (nodes.empty() ? "No queues or cohorts.\n" : "\n█ used  + borrowed  ░ lent  · idle\n");
}

void write_nodes(JsonWriter& json, const Survey& nodes) {
  json.objects("nodes", nodes, [&](const SurveyedNode& entry) {
    const allot::Node& node = entry.node;
    json.field("name", node.name()).field("kind", node.is_queue() ? "ClusterQueue" : "Cohort");
    if (entry.parent) json.field("parent", node.parent()->name());
    json.field_unless_empty("inactive", trouble_of(node).code).field_unless_empty("message", trouble_text(node));
    json.field("weight", node.weight()).field("share", fair_share(node).value());
    json.field("running", entry.running).field("pending", entry.pending);
    json.objects("quotas", entry.quotas, [&](const SurveyedQuota& quota) { write_quota(json, quota); });
  });
}

}  // namespace allot::cli
