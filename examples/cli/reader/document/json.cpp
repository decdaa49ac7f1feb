// JSON, through nlohmann's SAX interface, and the choice between JSON and YAML.
#include <array>
#include <charconv>
#include <optional>
#include <string_view>
#include <utility>

#include <nlohmann/json.hpp>

#include "reader/document/builder.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {
namespace {

// A position in the input that counts lines. It can return to its mark until it has gone far past it.
class Cursor {
 public:
  explicit Cursor(Input& input) : input_(input) { mark(); }

  bool at_end() { return next_ == end_ && !refill(); }
  [[nodiscard]] char current() const { return *next_; }
  void advance() {
    if (*next_++ == '\n') ++line_;
  }
  [[nodiscard]] std::uint32_t line() const { return line_; }

  // The next character that is not a blank, or NUL.
  char skip_blanks() {
    while (!at_end() && (*next_ == ' ' || *next_ == '\n' || *next_ == '\r' || *next_ == '\t')) advance();
    return at_end() ? '\0' : *next_;
  }

  void mark() {
    input_.consume(offset());
    point_at(0);
    marked_line_ = line_;
    mark_kept_ = true;
  }

  // Leaves the input at the mark or, if that is gone, here.
  bool rewind() {
    if (!mark_kept_) {
      mark();
      return false;
    }
    point_at(0);
    line_ = marked_line_;
    return true;
  }

 private:
  [[nodiscard]] std::size_t offset() const { return static_cast<std::size_t>(next_ - begin_); }

  void point_at(std::size_t offset) {
    begin_ = input_.buffered().data();
    next_ = begin_ + offset;
    end_ = begin_ + input_.buffered().size();
  }

  bool refill() {
    constexpr std::size_t kFarthest = std::size_t{1} << 20;
    std::size_t at = offset();
    mark_kept_ = mark_kept_ && at <= kFarthest;
    if (!mark_kept_) input_.consume(std::exchange(at, 0));
    const bool filled = input_.fill();
    point_at(at);
    return filled;
  }

  Input& input_;
  const char* begin_ = nullptr;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  std::uint32_t line_ = 1;
  std::uint32_t marked_line_ = 1;
  bool mark_kept_ = true;
};

// Only the comparison with the end reads, so the parser never waits for what follows a value's last bracket.
struct CursorIterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = char;

  char operator*() const { return cursor->current(); }
  CursorIterator& operator++() {
    cursor->advance();
    return *this;
  }
  bool operator==(const CursorIterator& /*end*/) const { return cursor->at_end(); }

  Cursor* cursor = nullptr;
};

class JsonEvents {
 public:
  JsonEvents(const Input& input, Builder& builder, const Cursor& cursor)
      : input_(input), builder_(builder), cursor_(cursor) {}

  bool null() { return scalar(NodeType::kNull, ""); }
  bool boolean(bool value) { return scalar(NodeType::kBoolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) { return integer(value); }
  bool number_unsigned(std::uint64_t value) { return integer(value); }
  bool number_float(double /*value*/, const std::string& text) { return scalar(NodeType::kFloat, text); }
  bool string(const std::string& text) { return scalar(NodeType::kString, text); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_object(std::size_t /*size*/) { return open(NodeType::kMap); }
  bool start_array(std::size_t /*size*/) { return open(NodeType::kList); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& text) {
    builder_.key(text, cursor_.line());
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token, const std::exception& error) {
    // "[json.exception...] parse error at ...: syntax error while parsing value - unexpected ']'; last read: '...'"
    std::string_view problem = error.what();
    problem = problem.substr(0, problem.find("; last read"));
    const std::size_t dash = problem.find(" - ");
    problem.remove_prefix(dash != std::string_view::npos ? dash + 3 : problem.find("] ") + 2);
    const bool read_newline = token.ends_with("<U+000A>");
    fault_ = {.code = code::kSyntax,
              .file = input_.name(),
              .line = cursor_.line() - (read_newline && problem.starts_with("invalid") ? 1 : 0),
              .message = "invalid JSON: " + std::string(problem.substr(0, 200))};
    if (token.ends_with('$') || token.ends_with("{{")) {
      fault_->code = code::kUnrendered;
      fault_->message = "this is a placeholder that was not expanded; render it first";
    }
    return false;
  }

  [[nodiscard]] const std::optional<Diagnostic>& fault() const { return fault_; }

 private:
  bool integer(auto value) {
    std::array<char, 24> digits{};
    const char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr;
    return scalar(NodeType::kInteger, {digits.data(), end});
  }
  bool scalar(NodeType type, std::string_view text) {
    builder_.scalar(type, text, cursor_.line());
    return !builder_.done();
  }
  bool open(NodeType type) {
    builder_.open(type, cursor_.line());
    return true;
  }
  bool close() {
    builder_.close();
    return !builder_.done();
  }

  const Input& input_;
  Builder& builder_;
  const Cursor& cursor_;
  std::optional<Diagnostic> fault_;
};

// YAML's flow style begins as JSON does. If it is not that either, the parser that the text resembles says why.
void retry_as_yaml(Input& input, Builder& builder, Cursor& cursor, const Diagnostic& json_fault) {
  if (!cursor.rewind()) throw ReadError(json_fault);
  const std::string_view start = input.buffered();
  const std::size_t first_word = start.find_first_not_of("{[ \t\r\n");
  const bool resembles_json = first_word == std::string_view::npos || start[first_word] == '"';
  builder.reset();
  try {
    parse_yaml(input, builder, cursor.line());
  } catch (const ReadError& error) {
    const std::string& yaml_code = error.diagnostic().code;
    if (resembles_json && yaml_code == code::kSyntax) throw ReadError(json_fault);
    throw;
  }
}

}  // namespace

void parse(Input& input, Builder& builder) {
  Cursor cursor(input);
  while (!builder.done()) {
    cursor.mark();
    const char first = cursor.skip_blanks();
    if (cursor.at_end()) return;
    if (first != '{' && first != '[') {
      cursor.rewind();
      parse_yaml(input, builder, cursor.line());
      return;
    }
    const std::size_t delivered = builder.delivered();
    JsonEvents events(input, builder, cursor);
    nlohmann::json::sax_parse(CursorIterator{&cursor}, CursorIterator{&cursor}, &events,
                              nlohmann::json::input_format_t::json, /*strict=*/false);
    if (!events.fault()) continue;
    if (builder.delivered() != delivered || events.fault()->code != code::kSyntax) throw ReadError(*events.fault());
    retry_as_yaml(input, builder, cursor, *events.fault());
    return;
  }
}

}  // namespace allot::cli::detail
