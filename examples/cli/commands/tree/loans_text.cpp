// A node's loans as text and as JSON.
#include <algorithm>
#include <ostream>
#include <span>

#include <absl/strings/str_format.h>

#include "commands/tree/loans.hpp"
#include "output/format.hpp"
#include "output/names.hpp"
#include "output/table.hpp"
#include "output/units.hpp"

namespace allot::cli {
namespace {

std::string reclaim_sentence(const Loans& loans, const LentQuota& pair, CommonUnits& units) {
  if (!pair.reclaimable) return "";
  const std::string free =
      absl::StrFormat(" %s could take %s now", pair.lender == loans.node ? "It" : name_of(loans.node),
                      units.format(pair.resource, pair.available));
  if (loans.reclaims == PreemptionPolicy::kNever)
    return free + ", and reclaim nothing: its reclaimWithinCohort is Never.";
  if (*pair.reclaimable == 0) return free + ", and reclaim nothing more.";
  return absl::StrFormat("%s, and reclaim %s more%s.", free, units.format(pair.resource, *pair.reclaimable),
                         loans.reclaims == PreemptionPolicy::kAny ? "" : " for a workload that outranks the victims");
}

void print_pair(const Loans& loans, const LentQuota& pair, std::ostream& out) {
  constexpr std::size_t kMostHolders = 50;
  constexpr Align kRight = Align::kRight;
  const auto shown = std::span(pair.holders).first(std::min(pair.holders.size(), kMostHolders));
  CommonUnits units;
  for (const Amount amount : {pair.lent, pair.available, pair.reclaimable.value_or(0)})
    units.see(pair.resource, amount);
  for (const Borrower& holder : shown) {
    units.see(pair.resource, holder.holds);
    units.see(pair.resource, holder.borrowed);
  }
  out << '\n'
      << paint(absl::StrFormat("%s lends %s %s on %s.%s", name_of(pair.lender), units.format(pair.resource, pair.lent),
                               pair.resource, pair.flavor, reclaim_sentence(loans, pair, units)),
               Colour::kBold)
      << '\n';
  TextTable table({{"HELD BY"},
                   {"QUEUE"},
                   {"PRIORITY", kRight},
                   {"HOLDS", kRight},
                   {"BORROWED", kRight},
                   {"RUNNING FOR"},
                   {"RECLAIMING"}});
  for (const Borrower& holder : shown) {
    table.row({holder.workload, holder.queue, std::to_string(holder.priority),
               units.format(pair.resource, holder.holds), units.format(pair.resource, holder.borrowed),
               holder.ran ? format_duration(*holder.ran) : "", holder.victim ? "evicts it" : ""});
  }
  table.print(out, "  ");
  if (shown.size() < pair.holders.size())
    out << "  ... and " << pair.holders.size() - shown.size() << " more; -o json lists each\n";
}

}  // namespace

void print_loans(const Loans& loans, std::ostream& out) {
  if (loans.quotas.empty()) out << '\n' << paint(name_of(loans.node) + " lends nothing.", Colour::kPlain) << '\n';
  for (const LentQuota& pair : loans.quotas) print_pair(loans, pair, out);
}

void write_loans(JsonWriter& json, const Loans& loans) {
  json.objects("loans", loans.quotas, [&](const LentQuota& pair) {
    const auto amount = [&](std::string_view name, Amount value) {
      json.key(name).literal(format_number(pair.resource, value));
    };
    json.field("flavor", pair.flavor).field("resource", pair.resource);
    json.key("lender").object([&] { write_name(json, pair.lender); });
    amount("lent", pair.lent);
    amount("available", pair.available);
    if (pair.reclaimable) amount("reclaimable", *pair.reclaimable);
    json.objects("holders", pair.holders, [&](const Borrower& holder) {
      json.field("workload", holder.workload).field("clusterQueue", holder.queue).field("priority", holder.priority);
      amount("holds", holder.holds);
      amount("borrowed", holder.borrowed);
      if (holder.ran) json.field("runningSeconds", holder.ran->count());
      json.field("victim", holder.victim);
    });
  });
}

}  // namespace allot::cli
