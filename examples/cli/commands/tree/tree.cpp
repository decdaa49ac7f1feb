#include "commands/tree/tree.hpp"

#include <algorithm>
#include <iostream>
#include <set>

#include <absl/strings/str_format.h>

#include "commands/tree/survey.hpp"
#include "reader/text/text.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {
namespace {

struct Filter {
  std::string_view option;
  const std::vector<std::string>* names;
  std::string_view QuotaFigures::* field;
};

/// A slip would otherwise give an empty tree.
std::optional<std::string> find_unknown(const Filter& filter, const Survey& nodes) {
  if (filter.names->empty()) return std::nullopt;
  std::set<std::string_view> present;
  for (const SurveyedNode& node : nodes) {
    for (const SurveyedQuota& quota : node.quotas) present.insert(quota.*filter.field);
  }
  for (const std::string& name : *filter.names) {
    if (present.contains(name)) continue;
    constexpr std::size_t kMostListed = 12;
    const std::vector<std::string_view> known(present.begin(), present.end());
    std::string advice = known.empty() || known.size() > kMostListed ? "" : "; expected " + one_of(known);
    if (const auto meant = near_miss(name, known)) advice = "; did you mean " + quote(*meant) + "?";
    return absl::StrFormat("%s: no queue or cohort lists %s%s", filter.option, quote(name), advice);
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
  for (const Filter& filter : filters) narrow(filter, nodes);

  constexpr std::array kByFormat{print_tree_text, print_tree_json, print_tree_dot, print_tree_mermaid};
  kByFormat.at(static_cast<std::size_t>(options.common.format))(nodes, std::cout);
  const KubeSettlement outcome = runner.outcome();
  if (outcome.rest != Rest::kSettled) std::cerr << printable(describe_unrest(outcome)) << '\n';
  return exit_status(outcome.rest);
}

}  // namespace allot::cli
