// Turns the events of either parser into a `Document`, within the limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reader/document/document.hpp"
#include "reader/text/input.hpp"

namespace allot::cli::detail {

class Builder {
 public:
  Builder(const Input& input, const DocumentHandler& handler) : input_(input), handler_(handler) {}

  /// `merges`: it is YAML's `<<`.
  void key(std::string_view text, std::uint32_t line, bool merges = false);
  /// Before `key`, for one that has an anchor.
  void anchor_key(std::string_view text, std::uint32_t line, const char* anchor);
  void scalar(NodeType type, std::string_view text, std::uint32_t line, const char* anchor = nullptr,
              bool literal = false);
  void open(NodeType type, std::uint32_t line, const char* anchor = nullptr, bool block = false);
  void close();
  void alias(const char* anchor, std::uint32_t line);

  /// Forgets a document that was begun.
  void reset();
  /// For a handler that keeps the document it is called with.
  [[nodiscard]] Document take_document() { return std::move(document_); }

  [[nodiscard]] bool expects_key() const { return !open_.empty() && open_.back().is_map && !has_key_; }
  /// How many items and documents the handler has taken.
  [[nodiscard]] std::size_t delivered() const { return delivered_; }
  [[nodiscard]] bool done() const { return done_; }

 private:
  using Index = std::uint32_t;
  struct Frame {
    Index index = 0;
    bool is_map = false;
    bool offers_items = false;
    bool merges = false;
    bool ascending = true;  // Its keys so far, as kubectl writes them: no two can be the same.
    Document::Span last_key{};
  };
  // What the tree looked like before the item that is being read.
  struct Checkpoint {
    std::size_t text_size = 0;
    std::size_t anchors_set = 0;
  };

  Document::Span store(std::string_view text);
  Index add(NodeType type, std::uint32_t line, const char* anchor);
  void completed(Index index);
  void offer(Index item);
  void count_delivery();
  Index find_anchor(const char* anchor, std::uint32_t line) const;
  void append_copy(Index source, std::uint32_t line);
  [[nodiscard]] std::vector<Index> children(Index parent) const;
  [[nodiscard]] std::string_view key_of(Index index) const { return document_.view(document_.entries[index].key); }
  void hide_repeats(Index map);
  void merge(Index map);
  void append_members(Index source, std::set<std::string_view>& taken);

  const Input& input_;
  const DocumentHandler& handler_;
  Document document_;
  std::vector<Frame> open_;
  std::map<std::string, Index, std::less<>> anchors_;
  std::vector<Index> members_;
  Checkpoint before_item_;
  Document::Span key_;
  std::uint32_t key_line_ = 0;
  bool has_key_ = false;
  bool key_merges_ = false;
  bool done_ = false;
  std::size_t anchors_set_ = 0;
  std::size_t alias_nodes_ = 0;
  std::size_t alias_bytes_ = 0;
  std::size_t delivered_ = 0;
};

/// JSON for as long as the input looks like it, then YAML.
void parse(Input& input, Builder& builder);
/// The rest of the input, which begins on `first_line`.
void parse_yaml(Input& input, Builder& builder, std::uint32_t first_line);

inline constexpr const char* kTemplateAdvice =
    "this is a template ({{ }}) that was not expanded; render it first, for example with helm template";

}  // namespace allot::cli::detail
