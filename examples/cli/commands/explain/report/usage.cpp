// Admission fair sharing: what each LocalQueue of the workload's ClusterQueue has used, which orders the queue.
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <range/v3/algorithm/stable_sort.hpp>

#include "commands/explain/report/words.hpp"
#include "output/units.hpp"

namespace allot::cli::explaining {
namespace {

struct Account {
  const LocalQueue* queue;
  LocalQueueUsage figures;
};

/// In the order in which they are served. None unless usage orders the workload's queue.
std::vector<Account> accounts_of(const ExplainReport& report) {
  std::vector<Account> accounts;
  if (!report.queue().usage_based) return accounts;
  for (const LocalQueue& queue : report.known.local_queues) {
    if (queue.cluster_queue != report.facts.queue) continue;
    if (auto figures = report.cluster.scheduler().local_queue_usage(queue.ns, queue.name))
      accounts.push_back({&queue, std::move(*figures)});
  }
  ranges::stable_sort(accounts, std::less(), [](const Account& account) { return account.figures.usage; });
  return accounts;
}

bool is_its_own(const ExplainReport& report, const Account& account) {
  return account.queue->ns == report.facts.workload.ns && account.queue->name == report.facts.workload.local_queue;
}

double weight_of(const ExplainReport& report, const std::string& resource) {
  const std::vector<ResourceWeight>& weights = report.options().admission_fair_sharing->resource_weights;
  const auto found = std::ranges::find(weights, resource, &ResourceWeight::resource);
  return found == weights.end() ? 1 : found->weight;
}

std::map<std::string, double> amounts_in(const Account& account) {
  std::map<std::string, double> amounts;
  for (const auto* list : {&account.figures.consumed, &account.figures.penalties}) {
    for (const ResourceUsage& each : *list) amounts[each.resource] += each.amount;
  }
  return amounts;
}

std::string account_line(const ExplainReport& report, const Account& account) {
  constexpr double kGibi = 1 << 30;
  std::vector<std::string> parts;
  for (const auto& [resource, amount] : amounts_in(account)) {
    if (amount <= 0) continue;
    parts.push_back(counts_bytes(resource) ? StrFormat("%.4gGi %s", amount / kGibi, resource)
                                           : StrFormat("%.4g %s", amount, resource));
  }
  return StrFormat("%s/%s%s: usage %.4g%s%s", account.queue->ns, account.queue->name,
                   is_its_own(report, account) ? " (its own)" : "", account.figures.usage,
                   parts.empty() ? "" : ", from " + listed(parts),
                   account.queue->weight == 1 ? "" : StrFormat(", at a weight of %g", account.queue->weight));
}

// Weights are for a unit, and few who write them expect that of memory to be the byte.
void add_byte_warning(const ExplainReport& report, const std::vector<Account>& accounts,
                      std::vector<std::string>& lines) {
  constexpr double kNegligible = 0.001;
  std::map<std::string, double> weighed;
  for (const Account& account : accounts) {
    for (const auto& [resource, amount] : amounts_in(account))
      weighed[resource] += amount * weight_of(report, resource);
  }
  const auto most = std::ranges::max_element(weighed, {}, [](const auto& entry) { return entry.second; });
  if (most == weighed.end() || !counts_bytes(most->first)) return;
  std::vector<std::string> drowned;
  for (const auto& [resource, part] : weighed) {
    if (part > 0 && part < most->second * kNegligible)
      drowned.push_back(StrFormat("%g for %s", weight_of(report, resource), resource));
  }
  if (drowned.empty()) return;
  lines.push_back(
      StrFormat("%s is weighed by the byte, so beside it the weight of %s counts for nothing. Give it a weight "
                "of 0 in resourceWeights, or of 1e-9 to count gigabytes.",
                most->first, listed(drowned)));
}

}  // namespace

std::vector<std::string> usage_lines(const ExplainReport& report) {
  constexpr std::size_t kMostListed = 10;
  const std::vector<Account> accounts = accounts_of(report);
  std::vector<std::string> lines;
  for (const Account& account : accounts) {
    if (lines.size() < kMostListed || is_its_own(report, account)) lines.push_back(account_line(report, account));
  }
  if (lines.size() < accounts.size())
    lines.push_back(StrFormat("(%d more: see -o json)", accounts.size() - lines.size()));
  add_byte_warning(report, accounts, lines);
  return lines;
}

void write_usage(JsonWriter& json, const ExplainReport& report) {
  const std::vector<Account> accounts = accounts_of(report);
  if (accounts.empty()) return;
  json.objects("localQueues", accounts, [&json](const Account& account) {
    json.field("namespace", account.queue->ns).field("name", account.queue->name);
    json.field("usage", account.figures.usage)
        .field("weight", account.queue->weight)
        .field("amounts", amounts_in(account));
  });
}

}  // namespace allot::cli::explaining
