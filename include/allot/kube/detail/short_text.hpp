// Names are short, and calling the C library to copy or compare them was most of the cost of converting a Workload.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

namespace allot::kube::detail {

[[nodiscard]] inline bool is_cpu(std::string_view name) {
  return name.size() == 3 && std::memcmp(name.data(), "cpu", 3) == 0;
}

[[nodiscard]] inline bool is_memory(std::string_view name) {
  return name.size() == 6 && std::memcmp(name.data(), "memory", 6) == 0;
}

/// For a text of `kWidth` to `2 * kWidth` characters.
template <std::size_t kWidth>
void copy_ends(char* to, std::string_view text) {
  std::memcpy(to, text.data(), kWidth);
  std::memcpy(to + text.size() - kWidth, text.data() + text.size() - kWidth, kWidth);
}

[[gnu::always_inline]] inline void copy_text(char* to, std::string_view text) {
  if (text.size() > 16) {
    std::memcpy(to, text.data(), text.size());
  } else if (text.size() >= 8) {
    copy_ends<8>(to, text);
  } else if (text.size() >= 4) {
    copy_ends<4>(to, text);
  } else if (text.size() >= 2) {
    copy_ends<2>(to, text);
  } else if (!text.empty()) {
    *to = text.front();
  }
}

/// Quick if `to` has the right length already, as it mostly has in a reused value.
[[gnu::always_inline]] inline void refill(std::string& to, std::string_view text) {
  if (to.size() == text.size()) {
    copy_text(to.data(), text);
  } else {
    to.assign(text);
  }
}

}  // namespace allot::kube::detail
