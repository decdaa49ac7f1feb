// Users' text on its way into a message.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace allot::cli {

/// `text` as one line of valid UTF-8 that cannot steer a terminal. Control characters and invalid bytes become `\xNN`;
/// characters that are invisible or turn the direction of writing become `\uNNNN`. Applying it twice changes no more.
[[nodiscard]] std::string printable(std::string_view text);
void append_printable(std::string& result, std::string_view text);

/// Printable, in double quotes, and cut short if it is long.
[[nodiscard]] std::string quote(std::string_view text);

/// The candidate that `word` most likely stands for: the same but for letter case, `-` and `_`, or a slip or two away.
/// Nothing if `word` is a candidate itself.
[[nodiscard]] std::optional<std::string_view> near_miss(std::string_view word,
                                                        std::span<const std::string_view> candidates);

/// "a, b or c".
[[nodiscard]] std::string one_of(std::span<const std::string_view> words);

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);

}  // namespace allot::cli
