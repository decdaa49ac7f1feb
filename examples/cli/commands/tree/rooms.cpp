#include "commands/tree/rooms.hpp"

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "compiled/queries.hpp"
#include "output/format.hpp"
#include "output/machines.hpp"
#include "output/table.hpp"
#include "reader/text/text.hpp"
#include "waves/caveats.hpp"

namespace allot::cli {
namespace {

using ResourceNames = std::set<std::string, std::less<>>;

struct FlavorRoom {
  std::string flavor;
  TopologySurvey survey;
};

// Nodes list much that no queue counts, such as huge pages.
ResourceNames resources_with_quota(const CohortTree<kube::Domain>& known, const std::string& flavor) {
  ResourceNames names;
  for (const auto& queue : known.queues) {
    for (const ResourceGroup& group : queue.resource_groups) {
      const auto row = std::ranges::find(group.flavors, flavor, &FlavorQuotas::flavor);
      if (row == group.flavors.end()) continue;
      for (const Quota& quota : row->quotas) names.insert(quota.resource);
    }
  }
  return names;
}

void keep_resources(DomainRoom& domain, const ResourceNames& names) {
  std::erase_if(domain.resources, [&names](const ResourceRoom& room) { return !names.contains(room.resource); });
  for (DomainRoom& child : domain.children) keep_resources(child, names);
}

std::vector<FlavorRoom> survey_flavors(const WaveRunner& runner, const TreeOptions& options) {
  const CohortTree<kube::Domain> known = runner.scheduler().configuration();
  std::vector<FlavorRoom> rooms;
  for (const auto& flavor : known.flavors) {
    if (!options.flavors.empty() && std::ranges::count(options.flavors, flavor.name) == 0) continue;
    std::optional<TopologySurvey> survey = survey_flavor(runner.scheduler().state(), flavor.name);
    if (!survey) continue;
    const ResourceNames names = options.resources.empty()
                                    ? resources_with_quota(known, flavor.name)
                                    : ResourceNames(options.resources.begin(), options.resources.end());
    if (!names.empty()) keep_resources(survey->all, names);
    std::erase_if(survey->excluded, [](const auto& group) { return group.why.reason == Exclusion::kOtherFlavor; });
    rooms.push_back({flavor.name, *std::move(survey)});
  }
  std::ranges::sort(rooms, {}, &FlavorRoom::flavor);
  return rooms;
}

void add_domain(TextTable& table, const DomainRoom& domain, const std::string& name, const std::string& stem) {
  constexpr std::size_t kMostChildren = 32;
  table.cell(name).cell(std::to_string(domain.machines));
  for (const ResourceRoom& room : domain.resources) {
    table.cell(absl::StrFormat("%s of %s", format_amount(room.resource, room.free),
                               format_amount(room.resource, room.capacity)),
               room.free == 0 ? Colour::kDim : Colour::kPlain);
  }
  const std::size_t shown = std::min(domain.children.size(), kMostChildren);
  for (std::size_t index = 0; index < shown; ++index) {
    const DomainRoom& child = domain.children[index];
    const bool last = index + 1 == domain.children.size();
    add_domain(table, child, absl::StrFormat("%s%s%s", stem, last ? "└─ " : "├─ ", child.value),
               stem + (last ? "   " : "│  "));
  }
  if (shown < domain.children.size()) {
    table.row({absl::StrFormat("%s└─ %d more: see -o json", stem, domain.children.size() - shown)});
  }
}

void print_room(const FlavorRoom& room, std::ostream& out) {
  const TopologySurvey& survey = room.survey;
  out << paint(absl::StrFormat("Flavor %s, topology %s: %s", room.flavor, survey.topology,
                               absl::StrJoin(survey.levels, " > ")),
               Colour::kBold)
      << '\n';
  std::vector<TextTable::Column> columns{{"DOMAIN"}, {"NODES", Align::kRight}};
  for (const ResourceRoom& resource : survey.all.resources)
    columns.push_back({"FREE " + resource.resource, Align::kRight});
  TextTable table(std::move(columns));
  add_domain(table, survey.all, "all", "");
  table.print(out);
  for (const ExcludedMachines& group : survey.excluded) out << printable("Not counted: " + describe(group)) << ".\n";
}

void write_domain(JsonWriter& json, const DomainRoom& domain) {
  json.field("nodes", domain.machines);
  json.objects("resources", domain.resources, [&json](const ResourceRoom& room) {
    const auto number = [&](const char* name, Amount amount) {
      json.key(name).literal(format_number(room.resource, amount));
    };
    json.field("resource", room.resource);
    number("allocatable", room.capacity);
    number("otherPods", room.others);
    number("placed", room.placed);
    number("free", room.free);
  });
  if (domain.children.empty()) return;
  json.objects("domains", domain.children,
               [&json](const DomainRoom& child) { write_domain(json.field("value", child.value), child); });
}

}  // namespace

Exit show_topologies(const WaveRunner& runner, const TreeOptions& options) {
  const Format format = options.common.format;
  if (format != Format::kText && format != Format::kJson) return usage_error("--topology: expected -o text or -o json");
  if (!options.queue.empty())
    return usage_error("--topology: queues share nodes; narrow it with --flavor, not --queue");
  const std::vector<FlavorRoom> rooms = survey_flavors(runner, options);
  const std::vector<Caveat> caveats = runner.caveats();
  if (format == Format::kJson) {
    JsonWriter json(std::cout);
    json.object([&] {
      json.objects("topologies", rooms, [&json](const FlavorRoom& room) {
        json.field("flavor", room.flavor).field("topology", room.survey.topology).field("levels", room.survey.levels);
        write_domain(json, room.survey.all);
        write_excluded(json, room.survey.excluded);
      });
      write_caveats(json, caveats);
    });
  } else {
    if (print_caveats(caveats, std::cout)) std::cout << '\n';
    for (const FlavorRoom& room : rooms) print_room(room, std::cout << (&room == rooms.data() ? "" : "\n"));
    if (rooms.empty()) std::cout << "No flavor names a Topology that is in the input.\n";
  }
  return exit_status(caveats, exit_status(runner.outcome().rest));
}

}  // namespace allot::cli
