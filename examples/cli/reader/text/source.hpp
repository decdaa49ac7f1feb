// Where an object was read, for messages that come after its tree is gone.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {

/// A file, and the lines of an object's fields in it. It takes 8 bytes a field, and leaves out the bulk of a dump that
/// no message is about, such as `managedFields` and `env`.
class Source {
 public:
  Source() = default;
  /// For text within a scalar: `lines_before` is added to its lines, or `only_line`, unless 0, stands for them all.
  Source(std::shared_ptr<const std::string> file, Node object, std::uint32_t lines_before = 0,
         std::uint32_t only_line = 0);

  [[nodiscard]] std::string file() const { return file_ ? *file_ : ""; }
  [[nodiscard]] std::uint32_t line() const { return marks_.empty() ? 0 : marks_[0].line; }

  /// The line of a path such as `spec.podSets[0].count`, or of as much of it as the object has.
  [[nodiscard]] std::uint32_t line_of(std::string_view path) const;
  /// Whether the object has that very field, even as null. `path` is in the words of v1beta2.
  [[nodiscard]] bool has(std::string_view path) const { return find(as_written(path)).exact; }
  /// A path of v1beta2 in the words of the object's own API version: `spec.cohort` for `spec.cohortName`.
  [[nodiscard]] std::string as_written(std::string_view path) const;
  /// A diagnostic about the field at `path`, given in the words of v1beta2.
  [[nodiscard]] Diagnostic diagnose(Severity severity, std::string code, std::string_view path,
                                    std::string message) const;

 private:
  struct Mark {
    std::uint32_t line = 0;
    std::uint32_t name : 24 = 0;  // A hash of the key, or of the index in decimal.
    std::uint32_t depth : 8 = 0;
  };
  struct Found {
    std::size_t mark = 0;
    bool exact = false;
  };

  static void outline(Node node, std::uint32_t depth, std::vector<Mark>& marks);
  /// Zero if there is none.
  [[nodiscard]] std::size_t child(std::size_t parent, std::string_view name) const;
  [[nodiscard]] Found find(std::string_view path) const;

  std::shared_ptr<const std::string> file_;
  std::vector<Mark> marks_;  // In preorder.
};

}  // namespace allot::cli
