// Making errors, and the checks that all lists share.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "allot/base/detail/index.hpp"
#include "allot/model/error.hpp"

namespace allot::detail {

[[nodiscard, gnu::cold, gnu::noinline]] inline Error invalid(std::string_view path, std::string_view message) {
  return {ErrorCode::kInvalid, std::string(path), std::string(message)};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline Error past_limit(std::string_view path, std::string_view what,
                                                                std::size_t limit) {
  return {ErrorCode::kLimit, std::string(path),
          "is past the limit of " + std::to_string(limit) + " " + std::string(what)};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline std::string in_quotes(std::string_view name) {
  return "\"" + std::string(name) + "\"";
}

[[nodiscard, gnu::cold, gnu::noinline]] inline std::string item(std::string_view list, std::size_t index) {
  return std::string(list) + "[" + std::to_string(index) + "]";
}

[[nodiscard, gnu::cold, gnu::noinline]] inline Error in_item(std::string_view list, std::size_t index,
                                                             const Error& error) {
  return {error.code, item(list, index) + "." + error.path, error.message};
}

[[nodiscard, gnu::cold, gnu::noinline]] inline Error repeated(std::string_view path, std::string_view name) {
  return invalid(path, "repeats " + in_quotes(name) + "; each name may stand once");
}

/// Checks each element, and puts its position before the path of the first error.
template <class List, class Check>
Result<> check_each(std::string_view name, const List& list, const Check& check) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (const Result<> result = check(list[index]); !result) return in_item(name, index, result.error());
  }
  return {};
}

enum class Position : std::uint32_t {};

template <class List, class NameOf>
[[nodiscard, gnu::noinline]] std::size_t find_repeat_by_hashing(const List& list, const NameOf& name_of) {
  Names<Position> seen;
  for (std::size_t later = 0; later < list.size(); ++later) {
    if (index_of(seen.intern(name_of(list[later]))) != later) return later;
  }
  return list.size();
}

/// The position of an element that repeats the name of an earlier one, or the size of the list.
template <class List, class NameOf>
[[nodiscard]] std::size_t find_repeat(const List& list, const NameOf& name_of) {
  constexpr std::size_t kFew = 8;  // comparing these pairwise is quicker than allocating
  if (list.size() > kFew) return find_repeat_by_hashing(list, name_of);
  for (std::size_t later = 1; later < list.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      if (name_of(list[earlier]) == name_of(list[later])) return later;
    }
  }
  return list.size();
}

template <class List, class NameOf>
Result<> check_names(std::string_view path, const List& list, const NameOf& name_of) {
  for (std::size_t index = 0; index < list.size(); ++index) {
    if (name_of(list[index]).empty()) return invalid(item(path, index), "has no name");
  }
  const std::size_t repeat = find_repeat(list, name_of);
  if (repeat == list.size()) return {};
  return repeated(item(path, repeat), name_of(list[repeat]));
}

template <class List>
Result<> check_names(std::string_view path, const List& list) {
  return check_names(path, list, [](const auto& element) -> std::string_view { return element.name; });
}

}  // namespace allot::detail
