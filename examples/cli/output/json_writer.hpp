// JSON that is written as it is made, so that a large answer is never held whole.
#pragma once

#include <concepts>
#include <cstddef>
#include <iosfwd>
#include <ranges>
#include <string>
#include <string_view>

namespace allot::cli {

/// The output is ASCII: whatever bytes a string has, it cannot steer a terminal, and invalid UTF-8 becomes U+FFFD.
/// The outer `broken_levels` of nesting have a line for each member, and deeper ones stay on their line.
///
///     json.object([&] { json.field("a", 1).key("b").array([&] { json.value("x"); }); });
class JsonWriter {
 public:
  explicit JsonWriter(std::ostream& out, std::size_t broken_levels = 2) : out_(out), broken_levels_(broken_levels) {}

  JsonWriter& object(const std::invocable auto& write_members) { return nest('{', write_members, '}'); }
  JsonWriter& array(const std::invocable auto& write_items) { return nest('[', write_items, ']'); }

  JsonWriter& key(std::string_view name);
  JsonWriter& null() { return literal("null"); }
  JsonWriter& value(std::string_view text);
  /// Null unless it is finite.
  JsonWriter& value(double number);
  JsonWriter& value(std::integral auto number) {
    if constexpr (std::same_as<decltype(number), bool>) {
      return literal(number ? "true" : "false");
    } else {
      return literal(std::to_string(number));
    }
  }
  /// A map becomes an object, and any other range an array.
  template <std::ranges::range Range>
    requires(!std::convertible_to<const Range&, std::string_view>)
  JsonWriter& value(const Range& range) {
    if constexpr (requires { typename Range::mapped_type; }) {
      return object([&] {
        for (const auto& [name, item] : range) field(name, item);
      });
    } else {
      return array([&] {
        for (const auto& item : range) value(item);
      });
    }
  }

  JsonWriter& field(std::string_view name, const auto& content) { return key(name).value(content); }
  JsonWriter& field_unless_empty(std::string_view name, const auto& content) {
    return std::ranges::empty(content) ? *this : field(name, content);
  }

  /// A field that holds an object for each item, with the members that `write(item)` gives it.
  JsonWriter& objects(std::string_view name, const auto& items, const auto& write) {
    return key(name).array([&] {
      for (const auto& item : items) object([&] { write(item); });
    });
  }

  /// Text that is JSON already.
  JsonWriter& literal(std::string_view json);

 private:
  JsonWriter& nest(char opening, const auto& write, char closing) {
    open(opening);
    write();
    return close(closing);
  }
  void open(char bracket);
  JsonWriter& close(char bracket);
  void separate();
  JsonWriter& end_value();
  void write_string(std::string_view text);

  std::ostream& out_;
  std::size_t broken_levels_;
  std::string buffer_;
  std::size_t depth_ = 0;
  bool first_ = true;
  bool after_key_ = false;
};

}  // namespace allot::cli
