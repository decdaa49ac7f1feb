#include "reader/document/document.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>

#include "reader/document/builder.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {
namespace {

std::optional<std::int64_t> whole_float(const std::string& digits) {
  constexpr double kLargestExact = 0x1p53;
  double value = 0;
  if (!absl::SimpleAtod(digits, &value) || std::abs(value) > kLargestExact || value != std::trunc(value)) return {};
  return static_cast<std::int64_t>(value);
}

// YAML 1.1, which Kubernetes follows: `0x1f`, `0b11`, and octal as `0o17` or `017`.
std::optional<std::int64_t> whole_integer(std::string digits) {
  if (digits.starts_with('+')) digits.erase(0, 1);
  const std::size_t first = digits.starts_with('-') ? 1 : 0;
  int base = 10;
  if (digits.size() > first + 1 && digits[first] == '0') {
    const char mark = absl::ascii_tolower(static_cast<unsigned char>(digits[first + 1]));
    base = mark == 'x' ? 16 : mark == 'b' ? 2 : 8;
    if (mark > '9') digits.erase(first, 2);
  }
  std::int64_t value = 0;
  const char* const end = digits.data() + digits.size();
  const auto result = std::from_chars(digits.data(), end, value, base);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') json += '\\';
    if (static_cast<unsigned char>(byte) < 0x20) {
      absl::StrAppendFormat(&json, "\\u%04x", byte);
    } else {
      json += byte;
    }
  }
  json += '"';
}

void append_json_scalar(std::string& json, Node node) {
  double number = 0;
  if (!node) {
    json += "null";
  } else if (const auto truth = node.boolean()) {
    json += *truth ? "true" : "false";
  } else if (const auto whole = node.integer()) {
    json += std::to_string(*whole);
  } else if (!node.is_string() && absl::SimpleAtod(std::string(node.text()), &number) && std::isfinite(number)) {
    absl::StrAppendFormat(&json, "%.17g", number);
  } else {
    append_json_string(json, node.text());
  }
}

void append_json(std::string& json, Node node) {
  if (!node.is_map() && !node.is_list()) {
    append_json_scalar(json, node);
    return;
  }
  json += node.is_map() ? '{' : '[';
  const char* separator = "";
  for (const Node child : node) {
    json += std::exchange(separator, ",");
    if (node.is_map()) {
      append_json_string(json, child.key());
      json += ':';
    }
    append_json(json, child);
  }
  json += node.is_map() ? '}' : ']';
}

}  // namespace

std::optional<std::int64_t> Node::integer() const {
  if (type() != NodeType::kInteger && type() != NodeType::kFloat) return std::nullopt;
  std::string digits(text());
  std::erase(digits, '_');
  return type() == NodeType::kInteger ? whole_integer(std::move(digits)) : whole_float(digits);
}

std::optional<bool> Node::boolean() const {
  if (type() != NodeType::kBoolean) return std::nullopt;
  return text().find_first_of("tTyY") == 0 || text() == "on" || text() == "On" || text() == "ON";
}

std::size_t Node::size() const { return static_cast<std::size_t>(std::ranges::distance(begin(), end())); }

std::vector<Node> Node::repeated_keys(bool at_any_depth) const {
  std::vector<Node> found;
  if (entry_ == nullptr) return found;
  for (const Document::Entry* at = entry_ + 1; at < entry_ + entry_->extent;
       at += at->hidden || !at_any_depth ? at->extent : 1) {
    if (at->repeated && !at->hidden) found.emplace_back(*document_, at);
  }
  return found;
}

std::string Node::path_to(Node descendant) const {
  std::string path;
  for (Node parent = *this; parent.entry_ != descendant.entry_;) {
    std::size_t index = 0;
    Iterator child = parent.begin();
    const auto holds = [&](Node node) { return descendant.entry_ < node.entry_ + node.entry_->extent; };
    for (; child != parent.end() && !holds(*child); ++child) ++index;
    if (child == parent.end()) break;
    const std::string_view key = (*child).key();
    if (parent.is_list()) {
      absl::StrAppendFormat(&path, "[%d]", index);
    } else if (key.find_first_of("./") != std::string_view::npos) {
      absl::StrAppendFormat(&path, "[%s]", key);
    } else {
      path.append(path.empty() ? "" : ".").append(key);
    }
    parent = *child;
  }
  return path;
}

void parse_documents(Input& input, const DocumentHandler& handler) {
  detail::Builder builder(input, handler);
  detail::parse(input, builder);
}

Document parse_document(std::string_view text, const std::string& name) {
  Input input = Input::from_text(name, text);
  Document result;
  DocumentHandler handler;
  detail::Builder builder(input, handler);
  handler.on_document = [&](Node root) {
    if (!root) return;
    if (result.root()) input.fail(code::kSyntax, root.line(), "a second document begins here; expected only one");
    result = builder.take_document();
  };
  detail::parse(input, builder);
  return result;
}

std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string to_json(Node node) {
  std::string json;
  append_json(json, node);
  return json;
}

}  // namespace allot::cli
