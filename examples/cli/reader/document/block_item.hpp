// A short cut through the items of a kubectl dump, on which libyaml alone takes longer than all else together.
//
// It knows only the layout of block maps and lists with one key a line. Any scalar that is not trivial goes to libyaml
// by itself, and at anything else it gives up, so that libyaml reads on from that item and reports what is wrong.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace allot::cli::detail {

class BlockItem {
 public:
  enum class Token : std::uint8_t { kMap, kList, kEnd, kKey, kPlain, kQuoted, kLiteral };
  struct Event {
    Token token = Token::kEnd;
    std::uint32_t line = 0;  ///< From 0.
    std::string_view text{};
  };

  /// `text` is whole lines, from one `- ` in the first column up to the next. It must outlive the events.
  [[nodiscard]] bool read(std::string_view text);

  [[nodiscard]] const std::vector<Event>& events() const { return events_; }
  [[nodiscard]] std::uint32_t lines() const { return line_; }

 private:
  void next_line();
  [[nodiscard]] bool at_entry() const { return content_.starts_with("- "); }
  bool block();
  bool entry();
  bool member();
  bool scalar(std::string_view text, std::size_t indent, std::string_view lead);
  bool ask_libyaml(const std::string& snippet, bool in_map, std::uint32_t line);

  std::string_view unread_;
  std::string_view content_;  // Of the current line, after `indent_` columns.
  std::size_t indent_ = 0;
  std::uint32_t line_ = 0;
  bool ended_ = false;
  std::vector<Event> events_;
  std::deque<std::string> scalars_;
};

}  // namespace allot::cli::detail
