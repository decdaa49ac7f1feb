#include <sstream>

#include "fuzz/targets.hpp"
#include "support.hpp"

namespace allot::test {

TEST_CASE("each fuzz target accepts its seeds, and keeps its promises when they are cut short") {
  for (const fuzz::Target& target : fuzz::kTargets) {
    std::size_t seeds = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(ALLOT_TEST_DATA "/../fuzz/seeds/" + std::string(target.name))) {
      CAPTURE(entry.path());
      std::ostringstream bytes;
      bytes << std::ifstream(entry.path()).rdbuf();
      const std::string seed = bytes.str();
      CHECK(target.run(seed));
      for (std::size_t size = 0; size < seed.size(); size += 1 + seed.size() / 40)
        CHECK_NOTHROW(target.run(seed.substr(0, size)));
      ++seeds;
    }
    CHECK(seeds > 0);
  }
}

}  // namespace allot::test
