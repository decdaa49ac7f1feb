// Converting among the forms of Unicode needs none of ICU's tables. With this stub in their place, a static link leaves
// them out, and the program is 30 MB smaller.
#include <array>

#include <unicode/utypes.h>

extern "C" {
alignas(16) extern const std::array<char, 64> U_ICUDATA_ENTRY_POINT{};
}
