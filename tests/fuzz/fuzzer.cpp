// libFuzzer's entry point. The environment variable ALLOT_FUZZ_TARGET names the target.
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "targets.hpp"

namespace {

const allot::fuzz::Target& chosen_target() {
  const char* const name = std::getenv("ALLOT_FUZZ_TARGET");
  for (const allot::fuzz::Target& target : allot::fuzz::kTargets) {
    if (name != nullptr && target.name == name) return target;
  }
  throw std::invalid_argument("set ALLOT_FUZZ_TARGET to manifests, scenarios, traces or quantity");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const allot::fuzz::Target& target = chosen_target();
  target.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
