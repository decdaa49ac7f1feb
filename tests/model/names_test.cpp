// The check that all lists of named things share.
#include <string>
#include <vector>

#include "allot/model/detail/errors.hpp"

#include "support/builders.hpp"

namespace allot::test {
namespace {

TEST_CASE("names: the first that repeats an earlier one is refused, in a short list as in a long one") {
  const auto check = [](const std::vector<std::string>& names) {
    return detail::check_names("things", names, [](const std::string& name) { return name; });
  };
  for (const std::size_t size : {2U, 6U, 7U, 100U}) {
    std::vector<std::string> names;
    while (names.size() < size) names.push_back("n" + std::to_string(names.size()));
    CHECK(check(names).ok());
    names.insert(names.end(), {"n1", "n0"});
    const Result<> result = check(names);
    REQUIRE_FALSE(result.ok());
    CHECK(result.error().path == "things[" + std::to_string(size) + "]");
    CHECK(result.error().message.starts_with("repeats \"n1\""));
  }
}

}  // namespace
}  // namespace allot::test
