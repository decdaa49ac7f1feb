#include "reader/document/builder.hpp"

#include <algorithm>

#include <absl/strings/str_format.h>

#include "reader/text/diagnostics.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {

Document::Span Builder::store(std::string_view text) {
  const Document::Span span{static_cast<std::uint32_t>(document_.text.size()), static_cast<std::uint32_t>(text.size())};
  document_.text.append(text);
  return span;
}

void Builder::key(std::string_view text, std::uint32_t line, bool merges) {
  Frame& map = open_.back();
  map.ascending = map.ascending && document_.view(map.last_key) < text;
  map.merges = map.merges || merges;
  key_ = map.last_key = store(text);
  key_line_ = line;
  key_merges_ = merges;
  has_key_ = true;
}

void Builder::anchor_key(std::string_view text, std::uint32_t line, const char* anchor) {
  const Index index = add(NodeType::kString, line, anchor);
  document_.entries[index].value = store(text);
  document_.entries[index].hidden = true;
}

Builder::Index Builder::add(NodeType type, std::uint32_t line, const char* anchor) {
  const auto index = static_cast<Index>(document_.entries.size());
  if (!open_.empty() && open_.back().offers_items) before_item_ = {document_.text.size(), anchors_set_};
  Document::Entry& entry = document_.entries.emplace_back();
  entry.type = type;
  entry.line = line;
  if (std::exchange(has_key_, false)) {
    entry.key = key_;
    entry.line = key_line_;
    entry.hidden = key_merges_;
  }
  if (anchor != nullptr) {
    anchors_.insert_or_assign(anchor, index);
    ++anchors_set_;
  }
  return index;
}

void Builder::scalar(NodeType type, std::string_view text, std::uint32_t line, const char* anchor, bool literal) {
  const Index index = add(type, line, anchor);
  if (type != NodeType::kNull) document_.entries[index].value = store(text);
  document_.entries[index].block = literal;
  completed(index);
}

void Builder::open(NodeType type, std::uint32_t line, const char* anchor, bool block) {
  if (open_.size() == kMaxNesting) {
    input_.fail(code::kLimit, line, absl::StrFormat("nesting is deeper than the limit of %d levels", kMaxNesting));
  }
  const Index index = add(type, line, anchor);
  document_.entries[index].block = block;
  const bool holds_items = open_.empty() || (open_.size() == 1 && key_of(index) == "items");
  open_.push_back({.index = index,
                   .is_map = type == NodeType::kMap,
                   .offers_items = type == NodeType::kList && holds_items && anchor == nullptr && handler_.on_item});
}

void Builder::close() {
  const Frame frame = open_.back();
  open_.pop_back();
  const auto measure = [&] {
    document_.entries[frame.index].extent = static_cast<Index>(document_.entries.size()) - frame.index;
  };
  measure();
  if (!frame.ascending) hide_repeats(frame.index);
  if (frame.merges) {
    merge(frame.index);
    measure();
  }
  completed(frame.index);
}

void Builder::completed(Index index) {
  if (open_.empty()) {
    handler_.on_document(document_.root());
    count_delivery();
    reset();
  } else if (open_.back().offers_items) {
    offer(index);
  }
}

void Builder::offer(Index item) {
  if (!handler_.on_item(Node(document_, &document_.entries[item]))) {
    open_.back().offers_items = false;
    return;
  }
  count_delivery();
  if (anchors_set_ != before_item_.anchors_set) {
    document_.entries[item].hidden = true;
    return;
  }
  document_.entries.resize(item);
  document_.text.resize(before_item_.text_size);
}

void Builder::count_delivery() {
  ++delivered_;
  done_ = handler_.done && handler_.done();
}

void Builder::reset() {
  document_.entries.clear();
  document_.text.clear();
  open_.clear();
  anchors_.clear();
  has_key_ = false;
}

Builder::Index Builder::find_anchor(const char* anchor, std::uint32_t line) const {
  const auto found = anchors_.find(std::string_view(anchor));
  if (found == anchors_.end()) {
    input_.fail(code::kSyntax, line,
                absl::StrFormat("the alias %s has no anchor before it in its document", quote(anchor)));
  }
  if (std::ranges::find(open_, found->second, &Frame::index) != open_.end()) {
    input_.fail(code::kSyntax, line,
                absl::StrFormat("the alias %s is a cycle: it is inside its anchor", quote(anchor)));
  }
  return found->second;
}

void Builder::alias(const char* anchor, std::uint32_t line) {
  const Index source = find_anchor(anchor, line);
  if (expects_key()) {
    const Document::Entry entry = document_.entries[source];
    if (entry.type >= NodeType::kList) input_.fail(code::kSyntax, line, "a key is a list or a map; expected text");
    append_copy(source, line);  // Charges it to the limits.
    document_.entries.pop_back();
    key(std::string(document_.view(entry.value)), line);
    return;
  }
  const Index index = add(NodeType::kNull, line, nullptr);
  const Document::Entry place = document_.entries.back();
  document_.entries.pop_back();
  append_copy(source, line);
  Document::Entry& copy = document_.entries[index];
  copy = {.key = place.key,
          .value = copy.value,
          .extent = copy.extent,
          .line = place.line,
          .type = copy.type,
          .hidden = place.hidden};
  completed(index);
}

// A copy shares its text with the source, but whoever reads the tree pays for that text again.
void Builder::append_copy(Index source, std::uint32_t line) {
  std::vector<Document::Entry>& entries = document_.entries;
  const Index end = source + entries[source].extent;
  alias_nodes_ += end - source;
  if (alias_nodes_ > kMaxAliasNodes) {
    input_.fail(code::kLimit, line, "aliases expand to more than the limit of 1,000,000 nodes for one input");
  }
  std::vector<Index> ends;
  for (Index index = source; index < end; ++index) {
    const Document::Entry entry = entries[index];
    while (!ends.empty() && ends.back() == index) ends.pop_back();
    if (entry.type >= NodeType::kList) ends.push_back(index + entry.extent);
    if (open_.size() + ends.size() > kMaxNesting) {
      input_.fail(code::kLimit, line, absl::StrFormat("aliases nest deeper than the limit of %d levels", kMaxNesting));
    }
    alias_bytes_ += std::size_t{entry.key.size} + entry.value.size;
    entries.push_back(entry);
  }
  if (alias_bytes_ > kMaxAliasBytes) {
    input_.fail(code::kLimit, line, "aliases expand to more than the limit of 64 MiB for one input");
  }
}

std::vector<Builder::Index> Builder::children(Index parent) const {
  std::vector<Index> found;
  const Index end = parent + document_.entries[parent].extent;
  for (Index child = parent + 1; child < end; child += document_.entries[child].extent) found.push_back(child);
  return found;
}

void Builder::hide_repeats(Index map) {
  std::vector<Document::Entry>& entries = document_.entries;
  members_.clear();
  for (Index child = map + 1; child < entries.size(); child += entries[child].extent) {
    if (!entries[child].hidden) members_.push_back(child);
  }
  std::ranges::sort(members_, [&](Index a, Index b) { return std::pair(key_of(a), a) < std::pair(key_of(b), b); });
  for (std::size_t next = 1; next < members_.size(); ++next) {
    if (key_of(members_[next - 1]) != key_of(members_[next])) continue;
    entries[members_[next - 1]].hidden = true;
    entries[members_[next]].repeated = true;
  }
}

// As in kubectl, and against YAML's specification, a `<<` overrides the keys before it.
void Builder::merge(Index map) {
  std::set<std::string_view> taken;
  std::vector<Index> members = children(map);
  std::ranges::reverse(members);
  for (const Index member : members) {
    Document::Entry& entry = document_.entries[member];
    if (!entry.hidden) {
      entry.hidden = !taken.insert(key_of(member)).second;
    } else if (key_of(member) == "<<") {
      for (const Index source : entry.type == NodeType::kList ? children(member) : std::vector{member}) {
        append_members(source, taken);
      }
    }
  }
}

void Builder::append_members(Index source, std::set<std::string_view>& taken) {
  const std::uint32_t line = document_.entries[source].line;
  if (document_.entries[source].type != NodeType::kMap) {
    input_.fail(code::kSyntax, line, "<< merges something that is not a map; expected a map, or a list of maps");
  }
  for (const Index member : children(source)) {
    if (!document_.entries[member].hidden && taken.insert(key_of(member)).second) append_copy(member, line);
  }
}

}  // namespace allot::cli::detail
