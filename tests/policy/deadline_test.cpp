// Execution time (docs/rules/lifecycle.md 7.1).
#include "allot/policy/deadline.hpp"

#include <tuple>

#include "support/builders.hpp"

namespace allot::test {
namespace {

TEST_CASE("deadline: time adds up over admissions, and what remains stops at zero") {
  const Status second_run{.admitted_at = at(50), .past_runtime = Seconds{30}};
  for (const auto& [now, spent, left] :
       {std::tuple{40, 30, 70}, {50, 30, 70}, {119, 99, 1}, {120, 100, 0}, {125, 105, 0}}) {
    CHECK(execution_time(second_run, at(now)).count() == spent);
    CHECK(remaining_time(Seconds{100}, second_run, at(now)).count() == left);
  }
  CHECK(execution_time(second_run, Time::max()) > Seconds::max() - Seconds{50});
  CHECK(execution_time({.admitted_at = at(0), .past_runtime = Seconds::max() - Seconds{1}}, at(9)) == Seconds::max());
}

TEST_CASE("deadline: waiting for checks does not count, nor does a finished run") {
  CHECK(execution_time({.admission = Admission{"Q"}, .past_runtime = Seconds{3}}, at(99)).count() == 3);
  CHECK(execution_time({.admitted_at = at(0), .finished = FinishReason::kSucceeded}, at(99)).count() == 0);
}

}  // namespace
}  // namespace allot::test
