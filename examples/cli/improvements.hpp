// The fields of `Improvements` by the names that `--improve` takes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/error.hpp"
#include "allot/model/options.hpp"

namespace allot::cli {

/// Each word is a switch's name, `NAME=VALUE`, `recommended` or `all`.
[[nodiscard]] Result<Improvements> parse_improvements(std::span<const std::string> words);

/// The inverse: a word for each improvement that is on.
[[nodiscard]] std::vector<std::string> improvement_words(const Improvements& improvements);

/// Every word that `parse_improvements` takes, with `=VALUE` where it needs one.
[[nodiscard]] std::vector<std::string> improvement_choices();

}  // namespace allot::cli
