#include "commands/explain/report/words.hpp"

#include <algorithm>
#include <cstdint>

#include <absl/strings/str_join.h>

#include "reader/text/text.hpp"

namespace allot::cli::explaining {
namespace {

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (std::ranges::find(names, name) == names.end()) names.push_back(name);
}

}  // namespace

const ClusterQueue<Kube>& ExplainReport::queue() const {
  static const ClusterQueue<Kube> blank;
  const auto found = std::ranges::find(known.queues, facts.queue, &ClusterQueue<Kube>::name);
  return found == known.queues.end() ? blank : *found;
}

const kube::ResourceFlavorSpec& ExplainReport::flavor(const std::string& name) const {
  static const kube::ResourceFlavorSpec blank;
  const auto found = std::ranges::find(known.flavors, name, &Flavor<Kube>::name);
  return found == known.flavors.end() ? blank : found->traits;
}

std::string listed(const std::vector<std::string>& items, std::size_t total) {
  constexpr std::size_t kMostShown = 5;
  std::vector<std::string> shown = items;
  shown.resize(std::min(items.size(), kMostShown));
  if (total = std::max(total, items.size()); total > shown.size())
    shown.push_back(StrFormat("%d more", total - shown.size()));
  if (shown.size() < 2) return absl::StrJoin(shown, "");
  return absl::StrJoin(shown.begin(), shown.end() - 1, ", ") + " and " + shown.back();
}

std::string amount_of(std::string_view resource, Amount amount) {
  return StrFormat("%s %s", format_amount(resource, amount), resource);
}

std::string amounts_of(const std::vector<Charge>& charges) {
  std::vector<std::string> flavors;
  for (const Charge& charge : charges) add_once(flavors, charge.flavor);
  for (std::string& flavor : flavors) {
    std::vector<std::string> amounts;
    for (const Charge& charge : charges) {
      if (charge.flavor == flavor) amounts.push_back(amount_of(charge.resource, charge.amount));
    }
    flavor = StrFormat("%s on flavor %s", listed(amounts), flavor);
  }
  return flavors.empty() ? "nothing" : absl::StrJoin(flavors, ", ");
}

std::vector<std::string> names_of(const std::vector<ObjectName>& objects) {
  std::vector<std::string> names(objects.size());
  std::ranges::transform(objects, names.begin(), name_of);
  return names;
}

std::string switch_word(std::string field) {
  std::ranges::replace(field, '_', '-');
  return field;
}

std::string selector_words(const kube::LabelSelector& selector) {
  std::vector<std::string> terms;
  for (const auto& [key, value] : selector.match_labels) terms.push_back(StrFormat("%s=%s", key, value));
  for (const kube::Requirement& rule : selector.match_expressions) terms.push_back(selector_text(rule));
  return listed(terms);
}

std::string size_of(const Admission& admission, const Workload<Kube>& workload) {
  std::int64_t granted = 0;
  std::int64_t asked = 0;
  for (const PodSetAssignment& pod_set : admission.pod_sets) granted += pod_set.count;
  for (const PodSet<Kube>& pod_set : workload.pod_sets) asked += std::max(0, pod_set.count - pod_set.reclaimable);
  return granted < asked ? StrFormat("%d of its %d pods", granted, asked)
                         : count_of(static_cast<std::size_t>(granted), "pod");
}

std::string flavors_of(const Admission& admission) {
  std::vector<std::string> flavors;
  for (const PodSetAssignment& pod_set : admission.pod_sets) {
    for (const Charge& charge : pod_set.charges) add_once(flavors, charge.flavor);
  }
  if (flavors.empty()) return "no flavor";
  return (flavors.size() == 1 ? "flavor " : "flavors ") + listed(flavors);
}

std::string local_queue_meant(const ExplainReport& report) {
  std::vector<std::string_view> names;
  for (const LocalQueue& queue : report.known.local_queues) {
    if (queue.ns == report.facts.workload.ns) names.emplace_back(queue.name);
  }
  return std::string(near_miss(report.facts.workload.local_queue, names).value_or(""));
}

std::string eviction_words(const Eviction& eviction) {
  const ReasonWords words = eviction.cause ? words_for(*eviction.cause) : words_for(eviction.reason);
  return StrFormat("%s (%s)", words.meaning, to_string(eviction));
}

std::vector<std::string> checks_in(const Status& status, CheckState state, CheckState other) {
  std::vector<std::string> names;
  for (const CheckStatus& check : status.checks) {
    if (check.state == state || check.state == other)
      names.push_back(StrFormat("%s (%s)", check.name, to_string(check.state)));
  }
  return names;
}

}  // namespace allot::cli::explaining
