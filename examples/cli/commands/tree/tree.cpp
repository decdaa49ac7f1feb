#include "commands/tree/tree.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include <absl/strings/str_format.h>

#include "commands/tree/loans.hpp"
#include "commands/tree/rooms.hpp"
#include "commands/tree/survey.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

struct Filter {
  std::string_view option;
  const std::vector<std::string>* names;
  std::string_view QuotaFigures::* field;
};

std::string advice_for(std::string_view name, const std::vector<std::string_view>& known) {
  constexpr std::size_t kMostListed = 12;
  if (const auto meant = near_miss(name, known)) return "; did you mean " + quote(*meant) + "?";
  return known.empty() || known.size() > kMostListed ? "" : "; expected " + one_of(known);
}

/// A queue before a cohort of the same name, unless the name ends in `/`.
Result<std::size_t> position_of(std::string_view name, const Survey& nodes) {
  std::vector<std::string_view> known;
  std::optional<std::size_t> found;
  const bool wants_cohort = name.ends_with('/');
  for (const SurveyedNode& entry : nodes) {
    const bool same = entry.node.name() == name.substr(0, name.size() - (wants_cohort ? 1 : 0));
    if (same && (entry.node.is_queue() ? !wants_cohort : !found)) found = known.size();
    known.push_back(entry.node.name());
  }
  if (found) return *found;
  return Error{.message =
                   absl::StrFormat("--queue: there is no queue or cohort %s%s", quote(name), advice_for(name, known))};
}

/// A slip would otherwise give an empty tree.
std::optional<std::string> find_unknown(const Filter& filter, const Survey& nodes) {
  if (filter.names->empty()) return std::nullopt;
  std::set<std::string_view> present;
  for (const SurveyedNode& node : nodes) {
    for (const SurveyedQuota& quota : node.quotas) present.insert(quota.*filter.field);
  }
  for (const std::string& name : *filter.names) {
    if (present.contains(name)) continue;
    return absl::StrFormat("%s: no queue or cohort lists %s%s", filter.option, quote(name),
                           advice_for(name, {present.begin(), present.end()}));
  }
  return std::nullopt;
}

void narrow(const Filter& filter, Survey& nodes) {
  if (filter.names->empty()) return;
  for (SurveyedNode& node : nodes) {
    std::erase_if(node.quotas, [&](const SurveyedQuota& quota) {
      return std::ranges::count(*filter.names, quota.*filter.field) == 0;
    });
  }
}

}  // namespace

Exit run_tree(const TreeOptions& options) {
  Diagnostics diagnostics;
  const Waves waves(options.common, diagnostics);
  WaveRunner runner(waves, options.common, diagnostics);
  if (diagnostics.ok()) runner.play();
  if (!report(diagnostics, waves)) return Exit::kBadInput;

  Survey nodes = survey(runner.scheduler());
  const std::array filters{Filter{"--resource", &options.resources, &QuotaFigures::resource},
                           Filter{"--flavor", &options.flavors, &QuotaFigures::flavor}};
  for (const Filter& filter : filters) {
    if (const auto problem = find_unknown(filter, nodes)) return usage_error(*problem);
  }
  if (options.topology) return show_topologies(runner, options);
  for (const Filter& filter : filters) narrow(filter, nodes);

  std::optional<Loans> loans;
  if (!options.queue.empty()) {
    const Result<std::size_t> position = position_of(options.queue, nodes);
    if (!position) return usage_error(position.error().message);
    loans = find_loans(runner.scheduler(), nodes, *position);
    nodes = branch_of(nodes, *position);
  }

  const std::vector<Caveat> caveats = runner.caveats();
  if (options.common.format == Format::kJson) {
    JsonWriter json(std::cout);
    json.object([&] {
      write_nodes(json, nodes);
      if (loans) write_loans(json, *loans);
      write_caveats(json, caveats);
    });
  } else if (options.common.format == Format::kText) {
    if (print_caveats(caveats, std::cout)) std::cout << '\n';
    print_tree_text(nodes, std::cout);
    if (loans) print_loans(*loans, std::cout);
  } else {
    print_caveats(caveats, std::cerr);
    (options.common.format == Format::kDot ? print_tree_dot : print_tree_mermaid)(nodes, std::cout);
  }
  const KubeSettlement outcome = runner.outcome();
  if (outcome.rest != Rest::kSettled) std::cerr << printable(describe_unrest(outcome)) << '\n';
  return exit_status(caveats, exit_status(outcome.rest));
}

}  // namespace allot::cli
