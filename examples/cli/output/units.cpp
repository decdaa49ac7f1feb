#include "output/units.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <absl/strings/str_format.h>

#include "output/format.hpp"

namespace allot::cli {
namespace {

using Unit = CommonUnits::Unit;

constexpr Amount kKilo = 1000;
constexpr Amount kKibi = 1024;
constexpr auto kUnits = std::to_array<Unit>({{kKilo, "k"},
                                             {1'000'000, "M"},
                                             {1'000'000'000, "G"},
                                             {1'000'000'000'000, "T"},
                                             {1'000'000'000'000'000, "P"},
                                             {1'000'000'000'000'000'000, "E"},
                                             {kKibi, "Ki"},
                                             {kKibi << 10, "Mi"},
                                             {kKibi << 20, "Gi"},
                                             {kKibi << 30, "Ti"},
                                             {kKibi << 40, "Pi"},
                                             {kKibi << 50, "Ei"}});

// Nothing unless three decimals hold it exactly.
std::optional<std::string> exactly(Amount amount, const Unit& unit) {
  if (amount % unit.size == 0) return absl::StrFormat("%d%s", amount / unit.size, unit.suffix);
  const Amount parts = unit.size % kKilo == 0 ? kKilo : 8;
  const Amount step = unit.size / parts;
  if (amount % step != 0) return std::nullopt;
  std::string text = absl::StrFormat("%d.%03d", amount / unit.size, amount % unit.size / step * (kKilo / parts));
  return text.erase(text.find_last_not_of('0') + 1).append(unit.suffix);
}

struct Choice {
  Unit unit{};
  std::size_t longest = 0;
};

// `amounts` are positive, and there is one at least.
Choice shortest_exact(std::string_view resource, std::span<const Amount> amounts) {
  constexpr Amount kTooLongToRead = 1'000'000;
  const Amount largest = std::ranges::max(amounts);
  if (resource == "cpu") return {largest < kKilo ? Unit{1, "m"} : Unit{kKilo, ""}};
  Choice best{{}, std::to_string(largest).size()};
  if (!counts_bytes(resource) && largest < kTooLongToRead) return best;
  for (const Unit& unit : kUnits) {
    std::size_t longest = 0;
    const auto fits = [&](Amount amount) {
      const std::optional<std::string> text = exactly(amount, unit);
      return text && (longest = std::max(longest, text->size())) <= best.longest;
    };
    if (unit.size <= largest && std::ranges::all_of(amounts, fits)) best = {unit, longest};
  }
  return best;
}

Unit unit_for_all(std::string_view resource, const std::vector<Amount>& amounts) {
  constexpr std::size_t kLongestExact = 9;
  if (amounts.empty()) return {};
  Choice best = shortest_exact(resource, amounts);
  if (best.longest <= kLongestExact || !counts_bytes(resource)) return best.unit;
  // The smallest amount should not round to nothing, unless the largest would then be too long to read.
  const auto [smallest, largest] = std::ranges::minmax(amounts);
  const Amount most = std::max(std::min(smallest, largest / 10), largest / kKilo);
  for (const Unit& unit : kUnits) {
    if (unit.suffix.ends_with('i') && unit.size <= most) best.unit = unit;
  }
  return best.unit;
}

}  // namespace

bool counts_bytes(std::string_view resource) {
  return resource.ends_with("memory") || resource.ends_with("storage") || resource.starts_with("hugepages-");
}

std::string format_amount(std::string_view resource, Amount amount) {
  if (amount == kUnlimited) return "unlimited";
  if (amount <= 0) return amount < 0 && resource == "cpu" ? std::to_string(amount) + "m" : std::to_string(amount);
  return *exactly(amount, shortest_exact(resource, {&amount, 1}).unit);
}

CommonUnits::Seen& CommonUnits::seen(std::string_view resource) {
  const auto found = resources_.find(resource);
  return found != resources_.end() ? found->second : resources_[std::string(resource)];
}

void CommonUnits::see(std::string_view resource, Amount amount) {
  if (amount > 0 && amount != kUnlimited) seen(resource).amounts.insert(amount);
}

std::string CommonUnits::format(std::string_view resource, Amount amount) {
  if (amount <= 0 || amount == kUnlimited) return format_amount(resource, amount);
  auto& [amounts, unit] = seen(resource);
  if (!unit) unit = unit_for_all(resource, {amounts.begin(), amounts.end()});
  if (std::optional<std::string> text = exactly(amount, *unit)) return std::move(*text);
  return absl::StrFormat("~%.1f%s", static_cast<double>(amount) / static_cast<double>(unit->size), unit->suffix);
}

}  // namespace allot::cli
