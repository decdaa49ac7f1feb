// libFuzzer's entry point for the C interface. It is a program of its own, as it needs the whole engine.
#include <cstddef>
#include <cstdint>

#include "c_target.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  allot::fuzz::c_interface({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
