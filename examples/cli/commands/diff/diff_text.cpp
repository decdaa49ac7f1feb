// A difference for people: on a terminal, or as a comment on a pull request.
#include <algorithm>
#include <map>
#include <ostream>
#include <span>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "commands/diff/report.hpp"
#include "output/format.hpp"
#include "output/markdown.hpp"
#include "output/names.hpp"
#include "output/table.hpp"
#include "output/units.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

using Row = std::vector<std::string>;

struct Listing {
  std::string title{};
  Colour colour = Colour::kRed;
  Row columns{};  ///< None: a list.
  std::size_t count = 0;
  std::vector<Row> rows{};  ///< The first of them.
};

std::string charges_text(const std::vector<Charge>& charges, CommonUnits& units) {
  std::map<std::string, Row> by_flavor;
  for (const Charge& charge : charges)
    by_flavor[charge.flavor].push_back(units.format(charge.resource, charge.amount) + " " + charge.resource);
  return absl::StrJoin(by_flavor, "; ", [](std::string* out, const auto& entry) {
    absl::StrAppendFormat(out, "%s on %s", absl::StrJoin(entry.second, ", "), entry.first);
  });
}

std::vector<Listing> listings_of(const DiffReport& report, std::size_t most) {
  const Difference<kube::Domain>& found = report.difference;
  std::vector<Listing> listings;
  CommonUnits units;
  const auto add = [&](Listing listing, const auto& items, const auto& row_of) {
    if (items.empty()) return;
    const auto shown = std::span(items).first(std::min(items.size(), most));
    units = {};
    if constexpr (requires { items[0].charges; }) {
      for (const auto& item : shown) {
        for (const Charge& charge : item.charges) units.see(charge.resource, charge.amount);
      }
    }
    listing.count = items.size();
    for (const auto& item : shown) listing.rows.push_back(row_of(item));
    listings.push_back(std::move(listing));
  };
  const auto alone = [](const std::string& key) { return Row{key}; };
  add({"Evicted", Colour::kRed, {"WORKLOAD", "QUEUE", "HELD", "LOSES", "WHY"}}, found.evicted, [&](const auto& loss) {
    return Row{loss.workload, loss.queue, charges_text(loss.charges, units), format_duration(loss.ran),
               why_evicted(loss)};
  });
  add({"Stranded", Colour::kRed, {"WORKLOAD", "QUEUE", "WHY"}}, found.stranded,
      [&](const auto& each) { return Row{each.workload, each.queue, why_stranded(report, each)}; });
  add({"Over quota"}, found.over_quota, [](const Overuse& overuse) { return Row{describe_overuse(overuse)}; });
  add({"In a new preemption loop"}, found.loop, alone);
  add({"Out of a preemption loop", Colour::kGreen}, found.calmed, alone);
  add({"Started", Colour::kGreen, {"WORKLOAD", "QUEUE", "GETS"}}, found.started, [&](const auto& start) {
    return Row{start.workload, start.queue,
               charges_text(start.charges, units) + (start.admitted ? "" : ", and waits for its admission checks")};
  });
  add({"New, and waiting", Colour::kYellow, {"WORKLOAD", "QUEUE", "WHY"}}, found.waiting,
      [](const auto& each) { return Row{each.workload, each.queue, with_way_out(each.reason)}; });
  return listings;
}

Colour colour_of_sign(char sign) {
  if (sign == '~') return Colour::kYellow;
  return sign == '+' ? Colour::kGreen : Colour::kRed;
}

// GitHub refuses a comment of more than 65,536 characters.
std::string markdown_cell(const std::string& text) {
  constexpr std::size_t kLongest = 240;
  return markdown_text(text.size() <= kLongest ? text : text.substr(0, kLongest) + "...");
}

void print_markdown_listing(const Listing& listing, std::ostream& out) {
  const auto cells = [](const Row& row) {
    return absl::StrJoin(row, " | ",
                         [](std::string* line, const std::string& cell) { line->append(markdown_cell(cell)); });
  };
  out << absl::StrFormat("#### %s (%d)\n\n", listing.title, listing.count);
  if (!listing.columns.empty())
    out << absl::StrFormat("| %s |\n|%s|\n", cells(listing.columns),
                           absl::StrJoin(Row(listing.columns.size(), "---"), "|"));
  for (const Row& row : listing.rows)
    out << (listing.columns.empty() ? "- " : "| ") << cells(row) << (listing.columns.empty() ? "\n" : " |\n");
  if (listing.rows.size() < listing.count)
    out << absl::StrFormat("\n... and %d more.\n", listing.count - listing.rows.size());
  out << '\n';
}

}  // namespace

void print_diff_text(const DiffReport& report, bool all, std::ostream& out) {
  constexpr std::size_t kMostRows = 50;
  const std::size_t most = all ? SIZE_MAX : kMostRows;
  const auto close = [&](std::size_t count) {
    if (count > most) out << absl::StrFormat("  ... and %d more; --all lists each\n", count - most);
    out << '\n';
  };
  if (print_caveats(report.caveats, out)) out << '\n';
  const std::vector<std::string> lines = configuration_lines(report);
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), most)))
    out << paint(line, colour_of_sign(line[0])) << '\n';
  if (!lines.empty()) close(lines.size());
  for (const Listing& listing : listings_of(report, most)) {
    std::vector<TextTable::Column> columns(listing.rows[0].size());
    for (std::size_t index = 0; index < listing.columns.size(); ++index) columns[index].title = listing.columns[index];
    TextTable table(std::move(columns));
    for (const Row& row : listing.rows) {
      for (const std::string& cell : row) table.cell(cell);
    }
    out << paint(listing.title, listing.colour) << '\n';
    table.print(out, "  ");
    close(listing.count);
  }
  out << paint(closing_line(report), Colour::kBold) << '\n';
}

void print_diff_markdown(const DiffReport& report, std::ostream& out) {
  constexpr std::size_t kMostLines = 50;
  constexpr std::size_t kMostRows = 20;
  constexpr std::size_t kLongestLine = 240;
  for (const Caveat& caveat : report.caveats)
    out << (caveat.incomplete ? "> **Incomplete:** " : "> Note: ") << markdown_text(caveat.message) << "\n\n";
  const std::vector<std::string> lines = configuration_lines(report);
  if (!lines.empty()) out << "```diff\n";
  // Each is one line behind its sign, so none can close the fence. GitHub colours `!` as a change.
  for (const std::string& line : std::span(lines).first(std::min(lines.size(), kMostLines)))
    out << (line[0] == '~' ? '!' : line[0]) << printable(line.substr(1, kLongestLine)) << '\n';
  if (lines.size() > kMostLines) out << absl::StrFormat("  ... and %d more\n", lines.size() - kMostLines);
  if (!lines.empty()) out << "```\n\n";
  for (const Listing& listing : listings_of(report, kMostRows)) print_markdown_listing(listing, out);
  out << "**" << markdown_text(closing_line(report)) << "**\n";
}

}  // namespace allot::cli
