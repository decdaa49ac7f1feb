#include "reader/text/source.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace allot::cli {
namespace {

constexpr std::uint32_t kNameMask = 0xffffff;

// Only siblings need to differ, and a collision costs no more than a wrong line.
std::uint32_t hash_name(std::string_view name) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(name)) & kNameMask;
}

bool is_bulk(std::string_view key) {
  static constexpr auto kBulk = std::to_array<std::string_view>(
      {"managedFields", "env", "args", "command", "volumes", "volumeMounts", "securityContext", "topologyAssignment"});
  return std::ranges::find(kBulk, key) != kBulk.end();
}

}  // namespace

Source::Source(std::shared_ptr<const std::string> file, Node object, std::uint32_t lines_before,
               std::uint32_t only_line)
    : file_(std::move(file)) {
  marks_.reserve(128);
  marks_.push_back({.line = object.line()});
  outline(object, 1, marks_);
  marks_.shrink_to_fit();
  for (Mark& mark : marks_) mark.line = only_line != 0 ? only_line : lines_before + mark.line;
}

void Source::outline(Node node, std::uint32_t depth, std::vector<Mark>& marks) {
  std::size_t index = 0;
  for (const Node part : node) {
    const std::uint32_t name = node.is_map() ? hash_name(part.key()) : hash_name(std::to_string(index++));
    marks.push_back({.line = part.line(), .name = name & kNameMask, .depth = depth & 0xff});
    if ((part.is_map() || part.is_list()) && !is_bulk(part.key())) outline(part, depth + 1, marks);
  }
}

std::size_t Source::child(std::size_t parent, std::string_view name) const {
  const std::uint32_t hash = hash_name(name);
  const std::uint32_t depth = marks_[parent].depth + 1U;
  for (std::size_t index = parent + 1; index < marks_.size() && marks_[index].depth >= depth; ++index) {
    if (marks_[index].depth == depth && marks_[index].name == hash) return index;
  }
  return 0;
}

Source::Found Source::find(std::string_view path) const {
  if (marks_.empty()) return {};
  std::size_t mark = 0;
  while (!path.empty()) {
    const bool bracketed = path.starts_with('[');
    if (bracketed || path.starts_with('.')) path.remove_prefix(1);
    const std::size_t end = std::min(path.find_first_of(bracketed ? "]" : ".["), path.size());
    const std::size_t next = child(mark, path.substr(0, end));
    if (next == 0) {
      // Kueue puts some keys that hold dots after a dot.
      const std::size_t whole = child(mark, path);
      return {whole != 0 ? whole : mark, whole != 0};
    }
    mark = next;
    path.remove_prefix(std::min(end + (bracketed ? 1 : 0), path.size()));
  }
  return {mark, true};
}

std::string Source::as_written(std::string_view path) const {
  static constexpr auto kOlderNames = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"spec.cohortName", "spec.cohort"},
       {"spec.parentName", "spec.parent"},
       {"spec.admissionChecksStrategy.admissionChecks", "spec.admissionChecks"},
       {"spec.priorityClassRef.name", "spec.priorityClassName"},
       {"spec.priorityClassRef", "spec.priorityClassName"}});
  for (const auto& [newer, older] : kOlderNames) {
    if (path.starts_with(newer) && !find(newer).exact && find(older).exact) {
      return std::string(older).append(path.substr(newer.size()));
    }
  }
  return std::string(path);
}

std::uint32_t Source::line_of(std::string_view path) const {
  return marks_.empty() ? 0 : marks_[find(as_written(path)).mark].line;
}

Diagnostic Source::diagnose(Severity severity, std::string code, std::string_view path, std::string message) const {
  return {severity, std::move(code), file(), line_of(path), as_written(path), std::move(message)};
}

}  // namespace allot::cli
