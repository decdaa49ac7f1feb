// YAML, through libyaml's events.
#include <algorithm>
#include <array>
#include <exception>
#include <utility>
#include <vector>

#include <absl/strings/str_format.h>
#include <yaml.h>

#include "reader/document/builder.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kDecimalDigits = "0123456789_";

bool consists_of(std::string_view text, std::string_view allowed) {
  return text.find_first_not_of(allowed) == std::string_view::npos;
}

bool is_digits(std::string_view text, std::string_view allowed = kDecimalDigits) {
  return consists_of(text, allowed) && !consists_of(text, "_");
}

std::string_view without_sign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

NodeType type_of_number(std::string_view text) {
  text = without_sign(text);
  if (text.starts_with("0x"))
    return is_digits(text.substr(2), "0123456789abcdefABCDEF_") ? NodeType::kInteger : NodeType::kString;
  if (text.starts_with("0o")) return is_digits(text.substr(2), "01234567_") ? NodeType::kInteger : NodeType::kString;
  if (text.starts_with("0b")) return is_digits(text.substr(2), "01_") ? NodeType::kInteger : NodeType::kString;
  const std::size_t exponent = text.find_first_not_of("0123456789_.");
  if (exponent != std::string_view::npos) {
    const bool marked = text[exponent] == 'e' || text[exponent] == 'E';
    if (!marked || !is_digits(without_sign(text.substr(exponent + 1)))) return NodeType::kString;
  } else if (is_digits(text)) {
    // `08` is no octal number, and Kubernetes reads it as the float 8.
    return text.starts_with('0') && !consists_of(text, "01234567_") ? NodeType::kFloat : NodeType::kInteger;
  }
  const std::string_view mantissa = text.substr(0, exponent);
  return std::ranges::count(mantissa, '.') <= 1 && !consists_of(mantissa, "._") ? NodeType::kFloat : NodeType::kString;
}

// By YAML 1.1, as Kubernetes does it.
NodeType type_of_plain(std::string_view text) {
  static constexpr std::array kNulls{"~"sv, "null"sv, "Null"sv, "NULL"sv};
  static constexpr std::array kBooleans{"true"sv, "false"sv, "True"sv, "False"sv, "TRUE"sv, "FALSE"sv, "yes"sv, "no"sv,
                                        "Yes"sv,  "No"sv,    "YES"sv,  "NO"sv,    "on"sv,   "off"sv,   "On"sv,  "Off"sv,
                                        "ON"sv,   "OFF"sv,   "y"sv,    "n"sv,     "Y"sv,    "N"sv};
  if (text.empty()) return NodeType::kNull;
  const char first = text[0];
  if ((first >= '0' && first <= '9') || first == '-' || first == '+' || first == '.') return type_of_number(text);
  if (text.size() > 5 || "tTfFyYnNoO~"sv.find(first) == std::string_view::npos) return NodeType::kString;
  if (std::ranges::find(kBooleans, text) != kBooleans.end()) return NodeType::kBoolean;
  return std::ranges::find(kNulls, text) != kNulls.end() ? NodeType::kNull : NodeType::kString;
}

const char* chars(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

std::uint32_t count_lines(std::string_view text) {
  std::uint32_t lines = 0;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1)) ++lines;
  return lines;
}

// `nearby` is the line at fault and the one before it.
std::string_view advice(std::string_view problem, std::string_view nearby) {
  const auto holds = [](std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
  };
  if (holds(nearby, "```")) return "; remove the ``` lines of Markdown";
  if (holds(nearby, "\u00a0")) return "; replace the no-break spaces (U+00A0) here with plain ones";
  if (holds(nearby, "\ufeff")) return "; remove the byte order mark that joining files has left here";
  if (holds(nearby, "// ")) return "; neither YAML nor JSON has // comments";
  if (holds(problem, "tab character") || holds(nearby, "\t")) return "; indent with spaces, not tabs";
  if (holds(problem, "cannot start any token")) return "; quote text that begins with @, % or `";
  if (holds(problem, "mapping values") || holds(problem, "expected key")) {
    return "; check the indentation, and quote text that holds \": \"";
  }
  return "";
}

class YamlParser {
 public:
  YamlParser(Input& input, Builder& builder, std::uint32_t first_line)
      : input_(input), builder_(builder), first_line_(first_line), chunk_line_(first_line) {
    if (yaml_parser_initialize(&parser_) == 0) throw std::bad_alloc();
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input(&parser_, &YamlParser::read, this);
  }
  YamlParser(const YamlParser&) = delete;
  YamlParser& operator=(const YamlParser&) = delete;
  ~YamlParser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void run() {
    while (event_.type != YAML_STREAM_END_EVENT && !builder_.done()) {
      yaml_event_delete(&event_);
      if (yaml_parser_parse(&parser_, &event_) == 0) fail();
      dispatch();
    }
  }

 private:
  // No exception may pass through libyaml's frames.
  static int read(void* data, unsigned char* bytes, std::size_t size, std::size_t* count) {
    auto& self = *static_cast<YamlParser*>(data);
    try {
      *count = self.next_chunk(size).copy(reinterpret_cast<char*>(bytes), size);
      return 1;
    } catch (...) {
      self.read_failure_ = std::current_exception();
      return 0;
    }
  }

  [[nodiscard]] std::string_view chunk() const { return chunk_; }

  std::string_view next_chunk(std::size_t size) {
    if (input_.buffered().empty() && !input_.fill()) return {};
    chunk_line_ += count_lines(chunk_);
    chunk_offset_ += chunk_.size();
    const bool after_brace = chunk_.ends_with('{');
    chunk_ = input_.buffered().substr(0, size);
    if (after_brace && chunk_.find_first_of("{%") == 0) template_lines_.push_back(chunk_line_);
    input_.consume(chunk_.size());
    note_templates();
    return chunk_;
  }

  // A template's marks break YAML in many ways, none of which libyaml's message would explain.
  void note_templates() {
    std::uint32_t line = chunk_line_;
    std::size_t counted = 0;
    for (std::size_t at = chunk_.find('{'); at < chunk_.size(); at = chunk_.find('{', at + 1)) {
      if (chunk().substr(at, 2) != "{{" && chunk().substr(at, 2) != "{%") continue;
      line += count_lines(chunk().substr(counted, at - counted));
      counted = at;
      if (template_lines_.empty() || template_lines_.back() != line) template_lines_.push_back(line);
    }
  }

  void fail_if_template(std::uint32_t first, std::uint32_t last) const {
    const auto found = std::ranges::lower_bound(template_lines_, first);
    if (found != template_lines_.end() && *found <= last) input_.fail(code::kUnrendered, *found, kTemplateAdvice);
  }

  [[nodiscard]] std::uint32_t line_of(const yaml_mark_t& mark) const {
    return first_line_ + static_cast<std::uint32_t>(mark.line);
  }

  // A line and the one before it, as far as they are still at hand.
  [[nodiscard]] std::string_view lines_up_to(std::uint32_t last) const {
    std::size_t begin = 0;
    std::size_t end = 0;
    for (std::uint32_t line = chunk_line_; line <= last && end < chunk_.size(); ++line) {
      if (line < last) begin = end;
      end = std::min(chunk_.find('\n', end), chunk_.size() - 1) + 1;
    }
    return chunk().substr(begin, end - begin);
  }

  [[noreturn]] void fail() const {
    if (read_failure_) std::rethrow_exception(read_failure_);
    if (parser_.error == YAML_MEMORY_ERROR) throw std::bad_alloc();
    const std::string_view problem = parser_.problem != nullptr ? parser_.problem : "cannot be parsed";
    if (parser_.error == YAML_READER_ERROR) {
      const std::size_t within = parser_.problem_offset - std::min(parser_.problem_offset, chunk_offset_);
      input_.fail(code::kEncoding, chunk_line_ + count_lines(chunk().substr(0, within)),
                  absl::StrFormat("%s; save the file as plain UTF-8 text", problem));
    }
    const std::uint32_t line = line_of(parser_.problem_mark);
    fail_if_template(line - 1, line);
    std::string message = absl::StrFormat("invalid YAML: %s", problem);
    if (parser_.context != nullptr) {
      absl::StrAppendFormat(&message, " (%s, from line %d)", parser_.context, line_of(parser_.context_mark));
    }
    message += advice(problem, lines_up_to(line));
    input_.fail(code::kSyntax, line, std::move(message));
  }

  void dispatch() {
    const std::uint32_t line = line_of(event_.start_mark);
    switch (event_.type) {
      case YAML_SCALAR_EVENT:
        scalar(line);
        break;
      case YAML_MAPPING_START_EVENT:
        open(NodeType::kMap, line, event_.data.mapping_start.anchor,
             event_.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE);
        break;
      case YAML_SEQUENCE_START_EVENT:
        open(NodeType::kList, line, event_.data.sequence_start.anchor);
        break;
      case YAML_MAPPING_END_EVENT:
      case YAML_SEQUENCE_END_EVENT:
        builder_.close();
        break;
      case YAML_ALIAS_EVENT:
        builder_.alias(chars(event_.data.alias.anchor), line);
        break;
      default:
        break;
    }
  }

  void open(NodeType type, std::uint32_t line, const yaml_char_t* anchor, bool block = false) {
    if (builder_.expects_key()) {
      fail_if_template(line, line);
      input_.fail(code::kSyntax, line, "a key is a list or a map; expected text");
    }
    builder_.open(type, line, chars(anchor), block);
  }

  void scalar(std::uint32_t line) {
    const auto& scalar = event_.data.scalar;
    const std::string_view text(chars(scalar.value), scalar.length);
    const bool plain = scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (builder_.expects_key()) {
      if (scalar.anchor != nullptr) builder_.anchor_key(text, line, chars(scalar.anchor));
      builder_.key(text, line, plain && text == "<<");
      return;
    }
    const std::string_view tag = scalar.tag != nullptr ? chars(scalar.tag) : "";
    const bool typed =
        tag.empty() ? plain
                    : tag == YAML_INT_TAG || tag == YAML_FLOAT_TAG || tag == YAML_BOOL_TAG || tag == YAML_NULL_TAG;
    builder_.scalar(typed ? type_of_plain(text) : NodeType::kString, text, line, chars(scalar.anchor),
                    scalar.style == YAML_LITERAL_SCALAR_STYLE);
  }

  Input& input_;
  Builder& builder_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  std::exception_ptr read_failure_;
  std::uint32_t first_line_;
  std::string chunk_;  // What libyaml was given last. Encoding errors come with an offset into it, and no line.
  std::uint32_t chunk_line_;
  std::size_t chunk_offset_ = 0;
  std::vector<std::uint32_t> template_lines_;
};

}  // namespace

void parse_yaml(Input& input, Builder& builder, std::uint32_t first_line) {
  YamlParser(input, builder, first_line).run();
}

}  // namespace allot::cli::detail
