#include "output/markdown.hpp"

#include "reader/text/text.hpp"

namespace allot::cli {

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>|&~$#";
  std::string result;
  for (const char byte : printable(text)) {
    if (kMarkup.find(byte) != std::string_view::npos) result += '\\';
    result += byte;
    // GitHub finds mentions in the rendered text, so escaping does not stop them; a space of no width does.
    if (byte == '@' || byte == '#') result += "&#8203;";
  }
  return result;
}

}  // namespace allot::cli
