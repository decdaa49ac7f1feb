// Users' text in GitHub's Markdown.
#pragma once

#include <string>
#include <string_view>

namespace allot::cli {

/// Printable, and safe in a paragraph or a table's cell: it makes no markup, mentions nobody and links no issue.
[[nodiscard]] std::string markdown_text(std::string_view text);

}  // namespace allot::cli
