#include "reader/document/block_item.hpp"

#include <array>
#include <random>
#include <string>

#include <doctest/doctest.h>

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {
namespace {

constexpr std::string_view kDumpedItem = R"(- apiVersion: batch/v1
  metadata:
    annotations:
      example.com/applied: |
        {"a": 1}

        # text
    fieldsV1:
      .: {}
      k:{"uid":"1"}: []
    name: a
    nothing:
  args:
  - --seed=1
  - - "4"
    - 'it''s: é'
  - name: http://x#y
    value: -1.5
  message: a long text that
    goes on
  on: yes
)";

void outline(Node node, std::string& out) {
  out += std::to_string(node.line()) + ' ' + std::to_string(static_cast<int>(node.type())) +
         (node.is_literal_block() ? "|" : " ");
  out.append(node.key()).append("=").append(node.text()).append("(");
  for (const Node part : node) outline(part, out);
  out += ")";
}

std::string outline_of(const std::string& text) {
  std::string out;
  try {
    outline(parse_document(text).root(), out);
  } catch (const ReadError&) {
    return "refused";
  }
  return out;
}

TEST_CASE("the short cut takes what kubectl writes") { CHECK(detail::BlockItem().read(kDumpedItem)); }

TEST_CASE("the short cut reads exactly what libyaml alone reads, however an item is mangled") {
  constexpr auto kPieces = std::to_array<std::string_view>(
      {" ",  "  ", "\n", "\n  ", "\n- ",   "- ",     "-",    ":",     ": ",  " #", "#", "\t", "\r",
       "\"", "'",  "\\", "&a ",  "*a",     "!!str ", "|",    "|+",    ">",   "|2", "{", "}",  "[",
       "]",  ",",  "? ", "<<: ", "\u2028", "\u0085", "\xff", "---\n", "...", "%",  "x"});
  std::mt19937 dice(1);
  int taken = 0;
  constexpr int kRounds = 4000;
  for (int round = 0; round < kRounds; ++round) {
    std::string item(kDumpedItem);
    for (auto changes = dice() % 3 + 1; changes > 0; --changes) {
      const std::size_t at = dice() % (item.size() - 3) + 2;
      const std::size_t cut = dice() % 2 == 0 ? 0 : dice() % 6;
      item.replace(at, std::min(cut, item.size() - 1 - at), dice() % 5 == 0 ? "" : kPieces.at(dice() % kPieces.size()));
    }
    taken += detail::BlockItem().read(item) ? 1 : 0;
    const std::string rest = "\nitems:\n" + std::string(kDumpedItem) + item + "- last\nkind: List\n";
    CAPTURE(item);
    // With a blank after it, the first line is no longer kubectl's.
    REQUIRE(outline_of("apiVersion: v1" + rest) == outline_of("apiVersion: v1 " + rest));
  }
  CHECK(taken > kRounds / 10);
}

}  // namespace
}  // namespace allot::cli
