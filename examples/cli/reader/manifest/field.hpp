// Typed access to a tree. A value that will not do is reported and reads as absent, so that decoding goes on.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "allot/kube/quantity.hpp"
#include "allot/model/domain.hpp"
#include "allot/model/time.hpp"

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"
#include "reader/text/source.hpp"

namespace allot::cli::detail {

using Words = std::initializer_list<std::string_view>;

/// Where an object's text stands.
struct Origin {
  std::string_view file{};
  /// For text within a scalar of `file`: what to add to its lines, or the one line that stands for them all.
  std::uint32_t lines_before = 0;
  std::uint32_t only_line = 0;
  bool stored = false;  ///< That scalar is in an object that a server has stored.

  [[nodiscard]] std::uint32_t line(std::uint32_t own) const { return only_line != 0 ? only_line : lines_before + own; }
};

/// What is found in one object. Paths start at its root.
class Findings {
 public:
  Findings(Node root, Origin origin, Diagnostics& diagnostics)
      : root_(root), origin_(origin), diagnostics_(diagnostics) {}

  /// `below` extends the path of `node`, for a field that is absent.
  void add(Severity severity, const char* code, Node node, std::string_view below, std::string message);
  /// Adds the failures of a validation, but for those that may only follow from a field that could not be read.
  /// `prefix` is the path of the part that `source` and `errors` are about, with a dot at its end.
  void add_invalid(const std::vector<Error>& errors, const Source& source, std::string_view prefix = "");

  /// From now on, what a cluster refuses is an error even where it can be read past.
  void be_strict() { strict_ = true; }

  [[nodiscard]] bool strict() const { return strict_; }
  [[nodiscard]] bool ok() const { return ok_; }
  [[nodiscard]] bool full() const { return diagnostics_.full(); }

 private:
  [[nodiscard]] bool explained(std::string_view path) const;

  Node root_;
  Origin origin_;
  Diagnostics& diagnostics_;
  std::set<std::string, std::less<>> unreadable_;
  std::size_t warnings_ = 0;
  bool ok_ = true;
  bool strict_ = false;
};

class Field {
 public:
  Field(Node node, Findings& findings) : node_(node), place_(node), findings_(&findings) {}

  explicit operator bool() const { return static_cast<bool>(node_); }
  [[nodiscard]] Node node() const { return node_; }

  [[nodiscard]] Field at(Node descendant) const { return {descendant, *findings_}; }
  [[nodiscard]] Field operator[](std::string_view key) const;
  [[nodiscard]] Field required(std::string_view key, std::string_view expected) const;

  /// Rejects every other key.
  const Field& only(Words keys) const;
  /// Warns of a key that is nearly one of these: for maps that gain fields with every release.
  const Field& mostly(Words keys) const;
  /// The same. `unread` are all its other keys in the Kubernetes of today: a strict reading rejects any further one.
  const Field& mostly(Words keys, Words unread) const;

  /// For a list that Kueue allows `most` entries. One that is far longer is refused here, before memory is spent on
  /// it; the rest is left to validation.
  [[nodiscard]] Field capped(std::size_t most) const;

  [[nodiscard]] std::string text() const;
  /// Text that cannot rightly hold `${VAR}` or `{{ }}`.
  [[nodiscard]] std::string name(std::string_view otherwise = "") const;
  [[nodiscard]] std::optional<bool> boolean() const;
  [[nodiscard]] std::optional<std::int32_t> int32() const;
  [[nodiscard]] std::optional<std::int64_t> int64() const;
  [[nodiscard]] std::optional<kube::Quantity> quantity() const;
  /// In a custom resource, whose schema takes integers and strings only.
  [[nodiscard]] std::optional<kube::Quantity> schema_quantity() const;
  [[nodiscard]] std::optional<Time> time() const;
  [[nodiscard]] std::optional<Seconds> duration() const;
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Labels labels() const;
  [[nodiscard]] Labels annotations() const;

  template <class Value>
  [[nodiscard]] std::optional<Value> choice(std::initializer_list<std::pair<std::string_view, Value>> choices) const {
    if (!node_) return std::nullopt;
    for (const auto& [word, value] : choices) {
      if (node_.text() == word && (node_.is_string() || node_.boolean())) return value;
    }
    std::vector<std::string_view> words;
    for (const auto& entry : choices) words.push_back(entry.first);
    refuse_choice(words);
    return std::nullopt;
  }

  template <class Visit>
  void for_items(const Visit& visit) const {
    if (!expect(NodeType::kList)) return;
    for (const Node item : node_) visit(Field(item, *findings_));
  }

  template <class Visit>
  void for_members(const Visit& visit) const {
    if (!expect(NodeType::kMap)) return;
    for (const Node member : node_) visit(member.key(), Field(member, *findings_));
  }

  template <class Decode>
  [[nodiscard]] auto list(const Decode& decode) const {
    std::vector<std::invoke_result_t<Decode, Field>> items;
    if (node_.is_list()) items.reserve(std::min<std::size_t>(node_.size(), 1024));
    for_items([&](const Field& item) { items.push_back(decode(item)); });
    return items;
  }

  template <class Decode>
  [[nodiscard]] auto optional(const Decode& decode) const {
    return node_ ? std::optional(decode(*this)) : std::nullopt;
  }

  void fail(const char* code, std::string message) const;
  void warn(const char* code, std::string message) const;
  /// For what a cluster refuses, though it can be read past: an error in a strict reading, and else a warning.
  void reject(const char* code, std::string message) const;
  /// "is <its value>; expected <expected>".
  void refuse(const char* code, std::string_view expected) const;
  /// Warns, if the field is present, that `feature` would change Kueue's decisions and does not change ours.
  void not_modelled(std::string_view feature) const;
  void refuse_repeated_keys(bool at_any_depth = true) const;
  /// For where the last of them counts, as in `kubectl apply`.
  void warn_of_repeated_keys(bool at_any_depth = true) const;

 private:
  /// Whether it is present and of that type. Another type is an error.
  [[nodiscard]] bool expect(NodeType type) const {
    if (node_ && node_.type() != type) refuse_type(type);
    return node_.type() == type;
  }
  void refuse_type(NodeType type) const;
  void refuse_choice(const std::vector<std::string_view>& words) const;
  void check_keys(Words keys, Words unread, bool complete) const;

  Node node_;
  Node place_;               // The node itself or, if that is absent, its nearest ancestor that is not.
  std::string_view absent_;  // The key that `place_` lacks.
  Findings* findings_;
};

/// Whether `text` holds `${VAR}`, `$VAR` or `{{ }}`.
[[nodiscard]] bool has_placeholder(std::string_view text);

}  // namespace allot::cli::detail
