#include "reader/manifest/field.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <absl/strings/str_format.h>
#include <absl/time/time.h>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

std::string describe(Node node) {
  switch (node.type()) {
    case NodeType::kNull:
      return "empty";
    case NodeType::kBoolean:
      return "the boolean " + std::string(node.text());
    case NodeType::kInteger:
    case NodeType::kFloat:
      return "the number " + std::string(node.text().substr(0, 80));
    case NodeType::kString:
      return quote(node.text());
    case NodeType::kList:
      return "a list";
    case NodeType::kMap:
      break;
  }
  return "a map";
}

// What another API version calls the same field.
std::optional<std::string_view> renamed(std::string_view key, Words known) {
  static constexpr auto kPairs = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"cohort", "cohortName"},
       {"parent", "parentName"},
       {"admissionChecks", "admissionChecksStrategy"},
       {"priorityClassName", "priorityClassRef"},
       {"priorityClassSource", "priorityClassRef"},
       {"accumulatedPastExexcutionTimeSeconds", "accumulatedPastExecutionTimeSeconds"}});
  for (const auto& [older, newer] : kPairs) {
    const std::string_view other = key == older ? newer : older;
    if ((key == older || key == newer) && std::ranges::find(known, other) != known.end()) return other;
  }
  return std::nullopt;
}

bool within(std::string_view path, std::string_view ancestor) {
  return path.starts_with(ancestor) &&
         (path.size() == ancestor.size() || path[ancestor.size()] == '.' || path[ancestor.size()] == '[');
}

std::string repeated_key_message(Node member) {
  return member.key() == "apiVersion" || member.key() == "kind"
             ? "is given twice; is a line --- or a dash missing between two objects?"
             : "is given twice in one map; keep one of them";
}

}  // namespace

bool has_placeholder(std::string_view text) {
  char last = 0;
  return std::ranges::any_of(
      text, [&](char byte) { return (std::exchange(last, byte) == '{' && byte == '{') || byte == '$'; });
}

bool Findings::explained(std::string_view path) const {
  return std::ranges::any_of(unreadable_, [&](const std::string& other) { return within(path, other); });
}

void Findings::add(Severity severity, const char* code, Node node, std::string_view below, std::string message) {
  const bool is_error = severity == Severity::kError;
  ok_ = ok_ && !is_error;
  if (is_error ? diagnostics_.full() : ++warnings_ > Diagnostics::kMostKept) return;
  std::string path = root_.path_to(node);
  path.append(path.empty() || below.empty() ? "" : ".").append(below);
  if (is_error ? explained(path) : unreadable_.contains(path)) return;
  if (is_error) unreadable_.insert(path);
  diagnostics_.add({severity, code, std::string(origin_.file), origin_.line(node.line()), path, std::move(message)});
}

void Findings::add_invalid(const std::vector<Error>& errors, const Source& source, std::string_view prefix) {
  for (const Error& error : errors) {
    ok_ = false;
    if (full()) return;
    std::string path = std::string(prefix) + source.as_written(error.path);
    if (explained(path)) continue;
    diagnostics_.add({Severity::kError, error.code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue,
                      std::string(origin_.file), source.line_of(error.path), std::move(path), error.message});
  }
}

void Field::fail(const char* code, std::string message) const {
  findings_->add(Severity::kError, code, place_, absent_, std::move(message));
}

void Field::warn(const char* code, std::string message) const {
  findings_->add(Severity::kWarning, code, place_, absent_, std::move(message));
}

void Field::reject(const char* code, std::string message) const {
  findings_->add(findings_->strict() ? Severity::kError : Severity::kWarning, code, place_, absent_,
                 std::move(message));
}

void Field::refuse(const char* code, std::string_view expected) const {
  if (has_placeholder(node_.text())) {
    fail(code::kUnrendered,
         absl::StrFormat(
             "is %s, a placeholder that was not expanded; render it first, for example with envsubst or helm template",
             describe(node_)));
  } else {
    fail(code, absl::StrFormat("is %s; expected %s", describe(node_), expected));
  }
}

void Field::refuse_choice(const std::vector<std::string_view>& words) const {
  const auto meant = near_miss(node_.text(), words);
  refuse(code::kInvalidValue, one_of(words) + (meant ? absl::StrFormat(" (did you mean %s?)", *meant) : ""));
}

void Field::not_modelled(std::string_view feature) const {
  if (!node_ || (node_.is_list() && node_.begin() == node_.end())) return;
  warn(code::kNotModelled, absl::StrFormat("%s is not modelled; Kueue may decide otherwise", feature));
}

void Field::refuse_repeated_keys(bool at_any_depth) const {
  for (const Node member : node_.repeated_keys(at_any_depth)) {
    at(member).fail(code::kDuplicateKey, repeated_key_message(member));
  }
}

void Field::warn_of_repeated_keys(bool at_any_depth) const {
  for (const Node member : node_.repeated_keys(at_any_depth)) {
    at(member).warn(code::kDuplicateKey, repeated_key_message(member) + " (the last counts)");
  }
}

void Field::refuse_type(NodeType type) const {
  const bool scalar = !node_.is_map() && !node_.is_list();
  const char* text = scalar ? "text, so put it in quotes" : "text";
  refuse(code::kWrongType, type == NodeType::kMap ? "a map" : type == NodeType::kList ? "a list" : text);
}

Field Field::operator[](std::string_view key) const {
  const Node child = expect(NodeType::kMap) ? node_[key] : Node();
  if (child.line() != 0) return {child, *findings_};
  Field missing = *this;
  missing.node_ = {};
  if (absent_.empty()) missing.absent_ = key;
  return missing;
}

Field Field::required(std::string_view key, std::string_view expected) const {
  const Field child = (*this)[key];
  if (!child) {
    const std::string below = absent_.empty() ? std::string(key) : absl::StrFormat("%s.%s", absent_, key);
    findings_->add(Severity::kError, code::kMissingField, place_, below,
                   absl::StrFormat("is missing; expected %s", expected));
  }
  return child;
}

void Field::check_keys(Words keys, Words unread, bool complete) const {
  for_members([&](std::string_view key, const Field& member) {
    if (std::ranges::find(keys, key) != keys.end() || std::ranges::find(unread, key) != unread.end()) return;
    const bool refused = complete && findings_->strict();
    const std::string_view fate = refused ? ", so a cluster refuses it" : " and ignored";
    std::string message;
    if (const auto other = renamed(key, keys)) {
      message = absl::StrFormat("belongs to another API version%s; this one has %s", refused ? fate : " and is ignored",
                                *other);
    } else if (const auto meant = near_miss(key, keys)) {
      message = absl::StrFormat("is unknown%s; did you mean %s?", fate, *meant);
    } else if (complete) {
      message = absl::StrFormat("is unknown%s; expected %s", fate,
                                unread.size() == 0 ? one_of(keys) : "a field of Kubernetes; check its indentation");
    } else {
      return;
    }
    findings_->add(refused ? Severity::kError : Severity::kWarning, code::kUnknownField, member.node(), "",
                   std::move(message));
  });
}

const Field& Field::only(Words keys) const {
  check_keys(keys, {}, true);
  return *this;
}

const Field& Field::mostly(Words keys) const {
  check_keys(keys, {}, false);
  return *this;
}

const Field& Field::mostly(Words keys, Words unread) const {
  check_keys(keys, unread, findings_->strict());
  return *this;
}

Field Field::capped(std::size_t most) const {
  constexpr std::size_t kFarTooMany = 1024;
  if (!node_.is_list() || node_.size() <= kFarTooMany) return *this;
  fail(code::kLimit, absl::StrFormat("has %d entries; Kueue's limit is %d", node_.size(), most));
  Field refused = *this;
  refused.node_ = {};
  return refused;
}

std::string Field::text() const { return expect(NodeType::kString) ? std::string(node_.text()) : std::string(); }

std::string Field::name(std::string_view otherwise) const {
  if (!expect(NodeType::kString) || node_.text().empty()) return std::string(otherwise);
  if (!has_placeholder(node_.text())) return std::string(node_.text());
  refuse(code::kUnrendered, "");
  return std::string(otherwise);
}

std::optional<bool> Field::boolean() const {
  const auto value = node_.boolean();
  if (node_ && !value) refuse(code::kWrongType, "true or false, without quotes");
  return value;
}

std::optional<std::int64_t> Field::int64() const {
  const auto value = node_.integer();
  if (node_ && !value)
    refuse(code::kWrongType, node_.is_string() ? "a whole number, without quotes" : "a whole number within 64 bits");
  return value;
}

std::optional<std::int32_t> Field::int32() const {
  const auto value = int64();
  if (!value) return std::nullopt;
  if (std::in_range<std::int32_t>(*value)) return static_cast<std::int32_t>(*value);
  refuse(code::kInvalidValue, "-2147483648 to 2147483647");
  return std::nullopt;
}

std::optional<kube::Quantity> Field::quantity() const {
  if (!node_) return std::nullopt;
  if (const auto whole = node_.integer()) return kube::Quantity(*whole);
  if (node_.is_map() || node_.is_list() || node_.boolean() || has_placeholder(node_.text())) {
    refuse(code::kWrongType, "a quantity such as 4, 500m or 16Gi");
    return std::nullopt;
  }
  std::string text(trim(node_.text()));
  if (!node_.is_string()) std::erase(text, '_');
  const auto parsed = kube::Quantity::parse(text);
  if (parsed) return *parsed;
  fail(parsed.error().code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue, parsed.error().message);
  return std::nullopt;
}

std::optional<kube::Quantity> Field::schema_quantity() const {
  const auto value = quantity();
  if (value && node_.type() == NodeType::kFloat && !node_.integer()) {
    reject(code::kWrongType, "is a bare fraction, which a cluster refuses here; put it in quotes");
  }
  return value;
}

std::optional<Time> Field::time() const {
  if (!node_) return std::nullopt;
  std::string text(node_.text());
  if (text.size() > 10 && text[10] == ' ') text[10] = 'T';  // As YAML libraries write a time back.
  absl::Time parsed;
  // The year's four digits keep out "infinite-future", and times that no arithmetic could survive.
  if (text.find('-') == 4 && absl::ParseTime(absl::RFC3339_full, text, &parsed, nullptr)) {
    return Time{Seconds{absl::ToUnixSeconds(parsed)}};
  }
  refuse(code::kInvalidValue, "a time with its zone, such as 2026-01-31T08:00:00Z");
  return std::nullopt;
}

std::optional<Seconds> Field::duration() const {
  if (!node_) return std::nullopt;
  constexpr absl::Duration kLongest = absl::Nanoseconds(std::numeric_limits<std::int64_t>::max());
  absl::Duration parsed;
  if (absl::ParseDuration(std::string(node_.text()), &parsed) && absl::AbsDuration(parsed) <= kLongest) {
    // Away from zero, which has a meaning of its own.
    const std::int64_t seconds = absl::ToInt64Seconds(absl::Ceil(absl::AbsDuration(parsed), absl::Seconds(1)));
    return Seconds{parsed < absl::ZeroDuration() ? -seconds : seconds};
  }
  refuse(code::kInvalidValue, "a duration such as 90s, 5m or 1h30m");
  return std::nullopt;
}

std::vector<std::string> Field::names() const {
  return list([](const Field& item) { return item.name(); });
}

Labels Field::labels() const {
  Labels result;
  for_members([&](std::string_view key, const Field& value) {
    if (has_placeholder(key)) {
      value.fail(code::kUnrendered, "the key is a placeholder that was not expanded; render it first");
    } else {
      result.emplace_hint(result.end(), key, value.name());
    }
  });
  return result;
}

Labels Field::annotations() const {
  Labels result;
  for_members([&](std::string_view key, const Field& value) {
    result.emplace_hint(result.end(), key, key.starts_with("kueue.x-k8s.io/") ? value.name() : value.text());
  });
  return result;
}

}  // namespace allot::cli::detail
