#include "reader/text/text.hpp"

#include <array>

#include "support.hpp"

namespace allot::test {

TEST_CASE("printable leaves text and disarms all else") {
  for (const auto& [text, shown] : std::vector<std::pair<std::string, std::string>>{
           {"team-a é 队 😀", "team-a é 队 😀"},
           {"\x1b[2J\r\n\x7f", R"(\x1b[2J\x0d\x0a\x7f)"},
           {"\xc2\x9b", R"(\u009b)"},
           {"a\xe2\x80\xae", R"(a\u202e)"},  // NOLINT(misc-misleading-bidirectional)
           {"\x9b\xc3", R"(\x9b\xc3)"},
           {"\xc0\x9b", R"(\xc0\x9b)"},
           {"\xed\xa0\x80", R"(\xed\xa0\x80)"},
           {"\xf4\x90\x80\x80", R"(\xf4\x90\x80\x80)"}}) {
    CHECK(cli::printable(text) == shown);
    CHECK(cli::printable(shown) == shown);
  }
  CHECK(cli::quote("a" + repeat("é", 100)) == "\"a" + repeat("é", 39) + "...\"");
}

TEST_CASE("near_miss finds slips, and not other words") {
  constexpr auto kWords = std::to_array<std::string_view>({"name", "nominalQuota", "lendingLimit", "id", "team-a-gpu"});
  for (const auto& [word, meant] : std::vector<std::pair<std::string, std::string>>{{"name", ""},
                                                                                    {"Name", "name"},
                                                                                    {"nmae", "name"},
                                                                                    {"nme", "name"},
                                                                                    {"note", ""},
                                                                                    {"ip", ""},
                                                                                    {"nominal_quota", "nominalQuota"},
                                                                                    {"nominlQota", "nominalQuota"},
                                                                                    {"borrowingLimit", ""},
                                                                                    {"teamagpu", "team-a-gpu"}}) {
    CAPTURE(word);
    CHECK(cli::near_miss(word, kWords).value_or("") == meant);
  }
}

TEST_CASE("diagnostics are printed in one form, capped and counted") {
  cli::Diagnostics diagnostics;
  diagnostics.add({.code = "c", .file = "a\x1b.yaml", .line = 3, .field = "spec.x", .message = "is 1; expected 2"});
  for (int times = 0; times < 12; ++times) diagnostics.add({cli::Severity::kWarning, "c", "b", 0, "", "odd"});
  CHECK(to_string(diagnostics) ==
        "a\\x1b.yaml:3: spec.x: is 1; expected 2\n" + repeat("b: warning: odd\n", 10) + "... and 2 more\n");
  CHECK(diagnostics.warnings() == 12);
  for (int times = 0; times < 600; ++times)
    diagnostics.add({cli::Severity::kWarning, "c", "b", 0, "", std::to_string(times)});
  diagnostics.add({cli::Severity::kWarning, cli::code::kCutShort, "b", 0, "", "late"});
  CHECK(diagnostics.all().back().message == "late");
  const Reading many = read_text(repeat("---\n" + kueue("Cohort", "spec: 1"), 600));
  CHECK(many.diagnostics.all().size() == 500);
  CHECK(mentions(many.diagnostics, "stopped after 500 errors"));
}

}  // namespace allot::test
