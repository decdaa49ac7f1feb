#include "waves/caveats.hpp"

#include <algorithm>
#include <ostream>

#include "output/table.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {

bool print_caveats(std::span<const Caveat> caveats, std::ostream& out) {
  for (const Caveat& caveat : caveats) {
    if (caveat.warned) continue;
    out << (caveat.incomplete ? paint("Incomplete:", Colour::kRed) : paint("Note:", Colour::kYellow)) << ' '
        << printable(caveat.message) << '\n';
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
