// Putting messages together. Abseil's formatting would add half a second to every file that includes allot.hpp.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

namespace allot::detail {

/// Puts each value, text or integer, in the place of the next `{}`.
template <class... Values>
[[nodiscard]] std::string phrase(std::string_view pattern, const Values&... values) {
  std::string result;
  const auto put = [&]<class Value>(const Value& value) {
    const std::size_t place = pattern.find("{}");
    result += pattern.substr(0, place);
    pattern.remove_prefix(place + 2);
    if constexpr (std::integral<Value>) {
      result += std::to_string(value);
    } else {
      result += value;
    }
  };
  (put(values), ...);
  return result.append(pattern);
}

template <class Words>
[[nodiscard]] std::string joined(const Words& words, std::string_view separator) {
  std::string result;
  std::string_view before;
  for (const auto& word : words) {
    result.append(before).append(word);
    before = separator;
  }
  return result;
}

}  // namespace allot::detail
