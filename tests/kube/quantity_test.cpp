#include <random>

#include "support.hpp"

namespace allot::kube::testing {

static_assert(sizeof(Quantity) <= 32 && std::is_trivially_copyable_v<Quantity>);

TEST_CASE("a quantity past a limit is refused, and one at the limit is exact") {
  for (const std::string& text : {std::string("1e1000"), std::string("1e-1000"), "1e" + std::string(30, '9'),
                                  std::string(257, '0'), std::string(46, '7')}) {
    CAPTURE(text);
    const Result<Quantity> parsed = Quantity::parse(text);
    REQUIRE_FALSE(parsed.ok());
    CHECK(parsed.error().code == ErrorCode::kLimit);
  }
  CHECK(to_string(quantity("1e999")) == "1e999");
  CHECK(to_string(quantity("1e-999")) == "1e-9");
  CHECK(to_string(quantity(std::string(45, '7'))) == std::string(45, '7'));
  CHECK(to_string(quantity("1000000E")) == "1000000E");
}

TEST_CASE("a whole number is the same quantity with and without decimals, at any length") {
  for (const char* suffix : {"", "k", "T", "E", "Ki", "Gi", "Pi", "Ei", "e3", "e17", "m"}) {
    for (std::size_t length = 1; length <= 20; ++length) {
      for (const std::string& digits :
           {std::string(length, '9'), std::string(length, '0'), std::string(length, '9').insert(0, "-")}) {
        CAPTURE(digits + suffix);
        CHECK(to_string(quantity(digits + suffix)) == to_string(quantity(digits + ".0" + suffix)));
      }
    }
  }
}

TEST_CASE("sums and products are exact") {
  struct Row {
    const char* a;
    const char* b;
    const char* sum;
    const char* product;
  };
  for (const Row& row : {Row{"600m", "0.5", "1100m", "300m"}, Row{"1Gi", "3", "1073741827", "3Gi"},
                         Row{"0", "1Gi", "1Gi", "0"}, Row{"1", "-1500m", "-500m", "-1500m"}, Row{"-2", "-3", "-5", "6"},
                         Row{"1n", "1n", "2n", "1n"}, Row{"999999999999999999", "1", "1E", "999999999999999999"},
                         Row{"1e30", "1n", "1000000000000000000000000000000000000001e-9", "1e21"},
                         Row{"1e99", "-1e99", "0", "-1e198"}, Row{"7Ei", "2Ei", "10376293541461622784", nullptr}}) {
    CAPTURE(std::string(row.a));
    CHECK(to_string(quantity(row.a) + quantity(row.b)) == row.sum);
    if (row.product != nullptr) CHECK(to_string(quantity(row.a) * quantity(row.b)) == row.product);
  }
  CHECK(quantity("1e99") + quantity("1") > quantity("1e99"));
}

TEST_CASE("quantities order by value, across all magnitudes") {
  const std::vector<const char*> rising{"-1e99", "-9e50", "-2E", "-1.5", "-1",   "-1n",  "0",    "1n",  "1",
                                        "1k",    "1Ki",   "1E",  "1Ei",  "9e35", "1e36", "9e50", "1e99"};
  for (std::size_t i = 0; i < rising.size(); ++i) {
    for (std::size_t j = 0; j < rising.size(); ++j) CHECK((quantity(rising[i]) <=> quantity(rising[j])) == (i <=> j));
  }
  CHECK(quantity("1000m") == quantity("1"));
  CHECK(quantity("0.1").to_double() == 0.1);
  CHECK(quantity("-3Ki").to_double() == -3072);
  CHECK(quantity("1e40").to_double() == 1e40);
}

TEST_CASE("canonical text reads back, and the quick arithmetic agrees with the long") {
  std::mt19937_64 random(1);
  const std::vector<const char*> suffixes{"", "n", "m", "k", "G", "Ki", "Gi", "e-4", "e7"};
  const auto draw = [&] {
    const std::uint64_t digits = random() >> (20 + random() % 44);
    return quantity(std::to_string(digits) + suffixes[random() % suffixes.size()]);
  };
  const Quantity minus_one(-1);  // Negative operands take the long way.
  for (int round = 0; round < 2000; ++round) {
    const Quantity a = draw();
    const Quantity b = draw();
    REQUIRE(quantity(to_string(a)) == a);
    REQUIRE((a * minus_one + b * minus_one) * minus_one == a + b);
    REQUIRE((a * minus_one) * (b * minus_one) == a * b);
  }
}

}  // namespace allot::kube::testing
