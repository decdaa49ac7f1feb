// Uids, against the standard library.
#include "allot/model/detail/uid.hpp"

#include <string>
#include <vector>

#include "support/builders.hpp"

namespace allot::test {
namespace {

// Of each length up to 20: one plain text, and all that differ from it in one byte.
std::vector<std::string> near_twins() {
  std::vector<std::string> texts;
  for (std::size_t size = 0; size <= 20; ++size) {
    texts.emplace_back(size, 'm');
    for (std::size_t place = 0; place < size; ++place) {
      for (const char other : {'a', '\xe9'}) texts.emplace_back(size, 'm')[place] = other;
    }
  }
  return texts;
}

TEST_CASE("uid: every byte counts in its text and its order") {
  const std::vector<std::string> texts = near_twins();
  std::string faults;
  for (const std::string& a : texts) {
    if (!a.empty() && detail::Uid(a).text() != a) append(faults, a);
    for (const std::string& b : texts) {
      const bool ordered_alike = (detail::Uid(a) <=> detail::Uid(b)) == (a <=> b);
      if (!ordered_alike) faults.append(" ").append(a).append("/").append(b);
    }
  }
  CHECK(faults == "");
}

}  // namespace
}  // namespace allot::test
