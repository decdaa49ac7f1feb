#include "reader/text/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <unicode/utf8.h>

namespace allot::cli {
namespace {

bool is_invisible(UChar32 code) {
  const auto within = [code](UChar32 first, UChar32 last) { return code >= first && code <= last; };
  return within(0x80, 0xa0) || code == 0x61c || within(0x200b, 0x200f) || within(0x2028, 0x202f) ||
         within(0x2060, 0x2069) || code == 0xfeff;
}

constexpr std::size_t kLongestWord = 96;

bool is_separator(char letter) { return letter == '-' || letter == '_' || letter == ' '; }

// A word without the differences that are never meant: letter case, and separators.
class Folded {
 public:
  explicit Folded(std::string_view word) {
    for (const char letter : word.substr(0, kLongestWord)) {
      if (!is_separator(letter)) {
        letters_[size_++] = absl::ascii_tolower(static_cast<unsigned char>(letter));
      }
    }
  }
  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }

 private:
  std::array<char, kLongestWord> letters_{};
  std::size_t size_ = 0;
};

// A bit for each letter of the word, whatever its case. One slip takes at most one of them away.
std::uint32_t letters_of(std::string_view word) {
  std::uint32_t bits = 0;
  for (const char letter : word) {
    const unsigned place = (static_cast<unsigned char>(letter) | 0x20U) - 'a';
    if (place < 26) bits |= 1U << place;
  }
  return bits;
}

// Insertions, deletions, replacements and swaps of neighbours. Any result above `most` only means "too many".
std::size_t count_slips(std::string_view a, std::string_view b, std::size_t most) {
  while (!a.empty() && !b.empty() && a[0] == b[0]) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return a.size() + b.size();
  if (most == 0 || a.size() > b.size() + most || b.size() > a.size() + most) return most + 1;
  std::size_t rest = std::min({count_slips(a.substr(1), b, most - 1), count_slips(a, b.substr(1), most - 1),
                               count_slips(a.substr(1), b.substr(1), most - 1)});
  if (a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0]) {
    rest = std::min(rest, count_slips(a.substr(2), b.substr(2), most - 1));
  }
  return rest + 1;
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

void append_printable(std::string& result, std::string_view text) {
  const auto* const special = std::ranges::find_if(text, [](char byte) { return byte < ' ' || byte > '~'; });
  result += std::string_view(text.begin(), special);
  text = {special, text.end()};
  while (!text.empty()) {
    UChar32 code = 0;
    std::size_t bytes = 0;
    // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): within ICU's macro.
    U8_NEXT(reinterpret_cast<const std::uint8_t*>(text.data()), bytes, text.size(), code);
    if (code < 0x20 || code == 0x7f) {  // What is not UTF-8 is negative.
      bytes = 1;
      absl::StrAppendFormat(&result, "\\x%02x", static_cast<unsigned char>(text[0]));
    } else if (is_invisible(code)) {
      absl::StrAppendFormat(&result, "\\u%04x", static_cast<unsigned>(code));
    } else {
      result.append(text.substr(0, bytes));
    }
    text.remove_prefix(bytes);
  }
}

std::string quote(std::string_view text) {
  constexpr std::size_t kShown = 80;
  if (text.size() <= kShown) return '"' + printable(text) + '"';
  std::size_t end = kShown;
  while (end > kShown - 3 && (text[end] & 0xc0) == 0x80) --end;
  return '"' + printable(text.substr(0, end)) + "...\"";
}

std::optional<std::string_view> near_miss(std::string_view word, std::span<const std::string_view> candidates) {
  if (word.size() > kLongestWord || std::ranges::find(candidates, word) != candidates.end()) return std::nullopt;
  const Folded folded(word);
  const std::uint32_t letters = letters_of(word);
  // Short words lie close to each other without being related.
  const std::size_t allowed = word.size() >= 8 ? 2 : word.size() >= 3 ? 1 : 0;
  std::size_t fewest = allowed + 1;
  std::optional<std::string_view> best;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kLongestWord || candidate.size() + allowed < folded.view().size()) continue;
    const std::uint32_t its_letters = letters_of(candidate);
    if (std::cmp_greater(std::max(std::popcount(letters & ~its_letters), std::popcount(its_letters & ~letters)),
                         allowed))
      continue;
    const std::size_t slips = count_slips(folded.view(), Folded(candidate).view(), allowed);
    if (slips < fewest) {
      fewest = slips;
      best = candidate;
    }
  }
  return best;
}

std::string one_of(std::span<const std::string_view> words) {
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (index > 0) text += index + 1 == words.size() ? " or " : ", ";
    text += words[index];
  }
  return text;
}

std::string_view trim(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  return {trimmed.data(), trimmed.size()};
}

std::string lower_case(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

}  // namespace allot::cli
