// Collects the failures of a validation, with the rules that several kinds share.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "allot/kube/api/names.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/model/error.hpp"

namespace allot::kube::detail {

/// A user's text for a message, cut short if it is long.
[[nodiscard]] inline std::string quote(std::string_view text) {
  std::size_t kept = std::min<std::size_t>(text.size(), 80);
  while (kept > 0 && kept < text.size() && (text[kept] & 0xC0) == 0x80) --kept;  // Not inside a UTF-8 character.
  return concat("\"", text.substr(0, kept), kept < text.size() ? "...\"" : "\"");
}

/// A field's path. It refers to its parent, and is only spelled out for a failure.
class Path {
 public:
  Path(const char* root) : name_(root) {}

  [[nodiscard]] Path operator/(std::string_view field) const { return {this, Step::kField, field, 0}; }
  [[nodiscard]] Path operator[](std::string_view key) const { return {this, Step::kKey, key, 0}; }
  [[nodiscard]] Path operator[](std::size_t index) const { return {this, Step::kIndex, {}, index}; }

  [[nodiscard]] std::string text() const {
    if (parent_ == nullptr) return std::string(name_);
    if (step_ == Step::kField) return concat(parent_->text(), ".", name_);
    return step_ == Step::kKey ? concat(parent_->text(), "[", name_, "]") : concat(parent_->text(), "[", index_, "]");
  }

 private:
  enum class Step : std::uint8_t { kField, kKey, kIndex };
  Path(const Path* parent, Step step, std::string_view name, std::size_t index)
      : parent_(parent), step_(step), name_(name), index_(index) {}

  const Path* parent_ = nullptr;
  Step step_ = Step::kField;
  std::string_view name_;
  std::size_t index_ = 0;
};

class Report {
 public:
  template <class... Parts>
  void fail(const Path& path, const Parts&... message) {
    errors_.push_back({ErrorCode::kInvalid, path.text(), concat(message...)});
  }

  /// For a change that the object's present state does not allow.
  template <class... Parts>
  void forbid(const Path& path, const Parts&... message) {
    errors_.push_back({ErrorCode::kWrongState, path.text(), concat(message...)});
  }

  void dns_label(const Path& path, std::string_view text) { expect(is_dns_label(text), path, text, kDnsLabelRule); }
  void subdomain(const Path& path, std::string_view text) { expect(is_subdomain(text), path, text, kSubdomainRule); }
  void label_key(const Path& path, std::string_view text) { expect(is_label_key(text), path, text, kLabelKeyRule); }
  void label_value(const Path& path, std::string_view text) {
    expect(is_label_value(text), path, text, kLabelValueRule);
  }

  void expect(bool valid, const Path& path, std::string_view text, std::string_view rule) {
    if (!valid) fail(path, "is ", quote(text), "; expected ", rule);
  }

  void at_least(const Path& path, std::int64_t value, std::int64_t least) {
    if (value < least) fail(path, "is ", value, "; expected ", least, " or more");
  }

  void entries(const Path& path, std::size_t size, std::size_t least, std::size_t most) {
    if (size < least || size > most) fail(path, "has ", size, " entries; expected ", least, " to ", most);
  }

  void length(const Path& path, std::string_view text, std::size_t least, std::size_t most) {
    if (text.size() >= least && text.size() <= most) return;
    fail(path, "has ", text.size(), " characters; expected ", least, " to ", most);
  }

  /// No two items have the same name.
  template <class Items, class Name>
  void distinct(const Path& path, const Items& items, Name name_of) {
    if (items.size() < 2) return;
    std::set<std::string, std::less<>> seen;
    for (std::size_t index = 0; index < items.size(); ++index) {
      const auto& name = std::invoke(name_of, items[index]);
      if (!seen.emplace(name).second) fail(path[index], "repeats ", quote(name), "; expected each name once");
    }
  }

  void labels(const Path& path, const Labels& entries) {
    for (const auto& [key, value] : entries) {
      if (!is_label_key(key)) fail(path, "has the key ", quote(key), "; expected ", kLabelKeyRule);
      if (!is_label_value(value)) fail(path, "has the value ", quote(value), "; expected ", kLabelValueRule);
    }
  }

  void annotations(const Path& path, const Labels& entries) {
    std::size_t bytes = 0;
    for (const auto& [key, value] : entries) {
      if (!is_label_key(lower_case(key))) fail(path, "has the key ", quote(key), "; expected ", kLabelKeyRule);
      bytes += key.size() + value.size();
    }
    if (bytes > std::size_t{256} * 1024) fail(path, "has ", bytes, " bytes; expected at most 256 KiB");
  }

  void effect(const Path& path, std::string_view text) {
    expect(text == "NoSchedule" || text == "PreferNoSchedule" || text == "NoExecute", path, text,
           "NoSchedule, PreferNoSchedule or NoExecute");
  }

  /// docs/rules/validation.md 2.
  void tolerations(const Path& path, std::span<const Toleration> list) {
    entries(path, list.size(), 0, 8);
    for (std::size_t index = 0; index < list.size(); ++index) toleration(path[index], list[index]);
  }

  void toleration(const Path& path, const Toleration& item) {
    const bool exists = item.op == "Exists";
    if (item.key.empty()) {
      expect(exists, path / "operator", item.op, "Exists, as there is no key");
    } else {
      label_key(path / "key", item.key);
      expect(exists || item.op.empty() || item.op == "Equal", path / "operator", item.op, "Equal or Exists");
    }
    if (exists) expect(item.value.empty(), path / "value", item.value, "none with the operator Exists");
    if (!item.effect.empty()) effect(path / "effect", item.effect);
    if (item.toleration_seconds) {
      expect(item.effect == "NoExecute", path / "effect", item.effect, "NoExecute, as tolerationSeconds is set");
    }
  }

  void add(const std::vector<Error>& errors) { errors_.insert(errors_.end(), errors.begin(), errors.end()); }

  [[nodiscard]] bool empty() const { return errors_.empty(); }
  [[nodiscard]] std::vector<Error> errors() && { return std::move(errors_); }

 private:
  std::vector<Error> errors_;
};

}  // namespace allot::kube::detail
