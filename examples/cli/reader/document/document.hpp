// One small tree for YAML and JSON, with the line of every node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reader/text/input.hpp"

namespace allot::cli {

inline constexpr std::size_t kMaxNesting = 200;
inline constexpr std::size_t kMaxAliasNodes = 1'000'000;
inline constexpr std::size_t kMaxAliasBytes = std::size_t{64} << 20;

enum class NodeType : std::uint8_t { kNull, kBoolean, kInteger, kFloat, kString, kList, kMap };

class Node;

/// A tree, laid out in preorder. Aliases and merge keys are resolved.
struct Document {
  struct Span {
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
  };
  struct Entry {
    Span key{};
    Span value{};
    std::uint32_t extent = 1;  ///< The entries of its subtree, itself included.
    std::uint32_t line = 0;
    NodeType type = NodeType::kNull;
    bool hidden = false;    ///< No longer part of the tree, but an alias may still name it.
    bool repeated = false;  ///< An earlier member of its map had the same key.
    bool block = false;     ///< In YAML's block style: a map without braces, or a scalar after `|`.
  };

  /// Valid while the document stays where it is.
  [[nodiscard]] Node root() const;
  [[nodiscard]] std::string_view view(Span span) const { return {text.data() + span.offset, span.size}; }

  std::vector<Entry> entries{};
  std::string text{};
};

/// A place in a `Document`, or nothing. Nothing behaves as null does, so lookups chain: `node["spec"]["count"]`.
class Node {
 public:
  class Iterator;

  Node() = default;
  Node(const Document& document, const Document::Entry* entry) : document_(&document), entry_(entry) {}

  /// Present and not null. Kubernetes makes no difference between the two.
  explicit operator bool() const { return type() != NodeType::kNull; }
  [[nodiscard]] NodeType type() const { return entry_ != nullptr ? entry_->type : NodeType::kNull; }
  [[nodiscard]] bool is_map() const { return type() == NodeType::kMap; }
  [[nodiscard]] bool is_list() const { return type() == NodeType::kList; }
  [[nodiscard]] bool is_string() const { return type() == NodeType::kString; }
  /// A scalar whose lines are those of the file.
  [[nodiscard]] bool is_literal_block() const { return is_string() && entry_->block; }
  /// A map that no brace closes, so that it still parses when its end is lost.
  [[nodiscard]] bool is_block_map() const { return is_map() && entry_->block; }

  /// From 1. For a member of a map, the line of its key.
  [[nodiscard]] std::uint32_t line() const { return entry_ != nullptr ? entry_->line : 0; }
  /// Its key, if it is a member of a map.
  [[nodiscard]] std::string_view key() const { return entry_ != nullptr ? document_->view(entry_->key) : ""; }
  /// A scalar as it was written, without quotes. Empty for anything else.
  [[nodiscard]] std::string_view text() const { return entry_ != nullptr ? document_->view(entry_->value) : ""; }
  /// Nothing unless it is a whole number (`3`, `0x1f`, `3.0`) within 64 bits.
  [[nodiscard]] std::optional<std::int64_t> integer() const;
  [[nodiscard]] std::optional<bool> boolean() const;

  /// The items of a list, or the members of a map, in the order written.
  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] Iterator end() const;
  [[nodiscard]] std::size_t size() const;
  [[nodiscard]] Node operator[](std::string_view key) const;

  /// The members whose key was given before in their map. The tree keeps the last of each.
  [[nodiscard]] std::vector<Node> repeated_keys(bool at_any_depth) const;
  /// As Kubernetes writes it: `spec.podSets[0].template.metadata.labels[example.com/team]`.
  [[nodiscard]] std::string path_to(Node descendant) const;

 private:
  const Document* document_ = nullptr;
  const Document::Entry* entry_ = nullptr;
};

class Node::Iterator {
 public:
  using value_type = Node;
  using difference_type = std::ptrdiff_t;

  Iterator() = default;
  Iterator(const Document* document, const Document::Entry* at, const Document::Entry* end)
      : document_(document), at_(at), end_(end) {
    skip_hidden();
  }

  Node operator*() const { return {*document_, at_}; }
  Iterator& operator++() {
    at_ += at_->extent;
    skip_hidden();
    return *this;
  }
  Iterator operator++(int) {
    const Iterator before = *this;
    ++*this;
    return before;
  }
  friend bool operator==(const Iterator& a, const Iterator& b) { return a.at_ == b.at_; }

 private:
  void skip_hidden() {
    while (at_ != end_ && at_->hidden) at_ += at_->extent;
  }

  const Document* document_ = nullptr;
  const Document::Entry* at_ = nullptr;
  const Document::Entry* end_ = nullptr;
};

inline Node Document::root() const { return entries.empty() ? Node() : Node(*this, entries.data()); }

inline Node::Iterator Node::begin() const {
  return entry_ != nullptr ? Iterator(document_, entry_ + 1, entry_ + entry_->extent) : Iterator();
}

inline Node::Iterator Node::end() const {
  return entry_ != nullptr ? Iterator(document_, entry_ + entry_->extent, entry_ + entry_->extent) : Iterator();
}

inline Node Node::operator[](std::string_view key) const {
  if (!is_map()) return {};
  for (const Document::Entry *at = entry_ + 1, *end = entry_ + entry_->extent; at != end; at += at->extent) {
    if (document_->view(at->key) == key && !at->hidden) return {*document_, at};
  }
  return {};
}

/// Receives what is parsed, as soon as it is complete. The nodes are valid during the call only.
struct DocumentHandler {
  std::function<void(Node document)> on_document{};
  /// Optional. Is offered each item of a document that is a list, or of a document's `items`. An item that it takes
  /// (true) is dropped from the tree, so that a long list needs no more memory than one item. After one that it leaves,
  /// the rest of that list is not offered.
  std::function<bool(Node item)> on_item{};
  /// Optional. Asked after each call above; true ends the parsing.
  std::function<bool()> done{};
};

/// Parses YAML documents or JSON values, one after another. Throws `ReadError`.
void parse_documents(Input& input, const DocumentHandler& handler);

/// Parses text that holds one document, such as a line of JSON. Throws `ReadError`.
[[nodiscard]] Document parse_document(std::string_view text, const std::string& name = "<text>");

/// Compact JSON, with the members of a map in the order written.
[[nodiscard]] std::string to_json(Node node);
[[nodiscard]] std::string json_string(std::string_view text);

}  // namespace allot::cli
