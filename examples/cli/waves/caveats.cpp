#include "waves/caveats.hpp"

#include <algorithm>
#include <map>
#include <ostream>

#include "output/table.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {

bool print_caveats(std::span<const Caveat> caveats, std::ostream& out) {
  constexpr std::size_t kMostOfOneCode = 3;
  std::map<std::string_view, std::size_t> counts;
  for (const Caveat& caveat : caveats) {
    if (caveat.warned || ++counts[caveat.code] > kMostOfOneCode) continue;
    out << (caveat.incomplete ? paint("Incomplete:", Colour::kRed) : paint("Note:", Colour::kYellow)) << ' '
        << printable(caveat.message) << '\n';
  }
  for (const auto& [code, count] : counts) {
    if (count <= kMostOfOneCode) continue;
    out << "... and " << count - kMostOfOneCode << " more of the kind " << code << "; -o json lists each\n";
  }
  return !std::ranges::all_of(caveats, &Caveat::warned);
}

void write_caveats(JsonWriter& json, std::span<const Caveat> caveats) {
  json.field("complete", std::ranges::none_of(caveats, &Caveat::incomplete));
  json.objects("caveats", caveats, [&json](const Caveat& caveat) {
    json.field("code", caveat.code).field("message", caveat.message).field("incomplete", caveat.incomplete);
    json.field_unless_empty("workloads", caveat.workloads);
  });
}

Exit exit_status(std::span<const Caveat> caveats, Exit status) {
  return status == Exit::kDone && std::ranges::any_of(caveats, &Caveat::incomplete) ? Exit::kIncomplete : status;
}

}  // namespace allot::cli
