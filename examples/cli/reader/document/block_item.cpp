#include "reader/document/block_item.hpp"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <yaml.h>

namespace allot::cli::detail {
namespace {

bool is_visible(char byte) { return byte > ' ' && byte <= '~'; }
bool starts_word(char byte) {
  return absl::ascii_isalnum(static_cast<unsigned char>(byte)) || byte == '.' || byte == '/';
}

// Zero unless the line begins with a plain key that has no blank in it.
std::size_t key_size(std::string_view line) {
  constexpr std::size_t kLongest = 1000;  // YAML's own limit is 1024.
  const auto end = static_cast<std::size_t>(std::ranges::find_if_not(line, is_visible) - line.begin());
  const bool is_key = end > 1 && end < kLongest && starts_word(line[0]) && line[end - 1] == ':' &&
                      (end == line.size() || line[end] == ' ');
  return is_key ? end - 1 : 0;
}

bool is_trivially_plain(std::string_view text) {
  if (!(starts_word(text[0]) || (text[0] == '-' && text.size() > 1 && text[1] != ' '))) return false;
  char last = text[0];
  for (const char byte : text) {
    if (byte == ' ' ? last == ':' : !is_visible(byte) || (byte == '#' && last == ' ')) return false;
    last = byte;
  }
  return last != ':' && last != ' ';
}

bool is_trivially_quoted(std::string_view text) {
  const auto stands_for_itself = [](char byte) {
    return byte == ' ' || (is_visible(byte) && byte != '"' && byte != '\\');
  };
  return text.size() > 1 && text.front() == '"' && text.back() == '"' &&
         std::ranges::all_of(text.substr(1, text.size() - 2), stands_for_itself);
}

class SnippetParser {
 public:
  explicit SnippetParser(const std::string& text) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  }
  SnippetParser(const SnippetParser&) = delete;
  SnippetParser& operator=(const SnippetParser&) = delete;
  ~SnippetParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  bool next_is(yaml_event_type_t type) {
    yaml_event_delete(&event_);
    return yaml_parser_parse(&parser_, &event_) != 0 && event_.type == type;
  }
  [[nodiscard]] const yaml_event_t& event() const { return event_; }

 private:
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

}  // namespace

bool BlockItem::read(std::string_view text) {
  events_.clear();
  scalars_.clear();
  unread_ = text;
  ended_ = false;
  next_line();
  line_ = 0;
  return at_entry() && entry() && ended_;
}

void BlockItem::next_line() {
  ++line_;
  ended_ = unread_.empty();
  const std::string_view line = unread_.substr(0, unread_.find('\n'));
  unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
  indent_ = std::min(line.find_first_not_of(' '), line.size());
  content_ = line.substr(indent_);
}

bool BlockItem::block() {
  constexpr std::size_t kDeepest = 150;  // In columns. It bounds the recursion.
  const std::size_t indent = indent_;
  const bool is_list = at_entry();
  if (indent > kDeepest) return false;
  events_.push_back({is_list ? Token::kList : Token::kMap, line_});
  while (!ended_ && indent_ == indent && at_entry() == is_list) {
    if (!(is_list ? entry() : member())) return false;
  }
  events_.push_back({Token::kEnd, line_});
  return indent_ <= indent;
}

bool BlockItem::entry() {
  const std::size_t indent = indent_;
  content_.remove_prefix(2);
  indent_ += 2;
  return at_entry() || key_size(content_) > 0 ? block() : scalar(content_, indent, "- ");
}

bool BlockItem::member() {
  const std::size_t indent = indent_;
  const std::size_t size = key_size(content_);
  if (size == 0) return false;
  events_.push_back({Token::kKey, line_, content_.substr(0, size)});
  if (content_.size() > size + 1) return scalar(content_.substr(size + 2), indent, "k: ");
  next_line();
  if (indent_ > indent || (indent_ == indent && at_entry())) return block();
  events_.push_back({Token::kPlain, line_});
  return true;
}

bool BlockItem::scalar(std::string_view text, std::size_t indent, std::string_view lead) {
  if (text.empty() || !is_visible(text[0]) || text[0] == '#') return false;
  const std::uint32_t line = line_;
  const char* const begin = &text.front();
  const char* end = begin + text.size();
  for (next_line(); !ended_ && (indent_ > indent || content_.empty()); next_line())
    end = content_.data() + content_.size();
  if (line_ == line + 1) {
    const std::size_t before = events_.size();
    if (is_trivially_plain(text)) {
      events_.push_back({Token::kPlain, line, text});
    } else if (is_trivially_quoted(text)) {
      events_.push_back({Token::kQuoted, line, text.substr(1, text.size() - 2)});
    } else if (text == "{}" || text == "[]") {
      events_.insert(events_.end(), {{text == "{}" ? Token::kMap : Token::kList, line}, {Token::kEnd, line}});
    }
    if (events_.size() > before) return true;
  }
  return ask_libyaml(std::string(indent, ' ').append(lead).append(begin, end).append("\n"), lead != "- ", line);
}

bool BlockItem::ask_libyaml(const std::string& snippet, bool in_map, std::uint32_t line) {
  SnippetParser parser(snippet);
  if (!parser.next_is(YAML_STREAM_START_EVENT) || !parser.next_is(YAML_DOCUMENT_START_EVENT) ||
      !parser.next_is(in_map ? YAML_MAPPING_START_EVENT : YAML_SEQUENCE_START_EVENT) ||
      (in_map && !parser.next_is(YAML_SCALAR_EVENT)) || !parser.next_is(YAML_SCALAR_EVENT)) {
    return false;
  }
  const auto& value = parser.event().data.scalar;
  if (value.anchor != nullptr || value.tag != nullptr) return false;
  const Token token = value.style == YAML_PLAIN_SCALAR_STYLE     ? Token::kPlain
                      : value.style == YAML_LITERAL_SCALAR_STYLE ? Token::kLiteral
                                                                 : Token::kQuoted;
  events_.push_back({token, line, scalars_.emplace_back(reinterpret_cast<const char*>(value.value), value.length)});
  // YAML has more line breaks than `\n`.
  return parser.next_is(in_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT) &&
         parser.next_is(YAML_DOCUMENT_END_EVENT) && parser.next_is(YAML_STREAM_END_EVENT) &&
         parser.event().start_mark.line == line_ - line;
}

}  // namespace allot::cli::detail
