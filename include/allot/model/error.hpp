// Refusals are values: the library never throws.
#pragma once

#include <cassert>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace allot {

/// Like every enum of the library, this one is open: values keep their numbers, and later releases may add more.
enum class ErrorCode : std::uint8_t {
  kInvalid = 0,        ///< A field has a value that is not allowed.
  kNotFound = 1,       ///< No workload, queue or other object has that name.
  kAlreadyExists = 2,  ///< The key is taken.
  kWrongState = 3,     ///< The change is not allowed in the object's present state.
  kStale = 4,          ///< The decision was made on a state that has changed since. Decide again.
  kLimit = 5,          ///< The input is past a documented limit.
};

struct Error {
  ErrorCode code = ErrorCode::kInvalid;
  std::string path{};     ///< The field at fault, such as `queues[2].resource_groups[0].flavors`.
  std::string message{};  ///< What is wrong, and what would do.

  bool operator==(const Error&) const = default;
};

/// A value, or the reason why there is none. Reading the side that is absent is undefined, as with `std::optional`.
template <class T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : content_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : content_(std::in_place_index<1>, std::move(error)) {}

  [[nodiscard]] bool ok() const { return content_.index() == 0; }
  explicit operator bool() const { return ok(); }

  [[nodiscard]] const Error& error() const { return side<1>(content_); }
  const T& operator*() const& { return side<0>(content_); }
  T& operator*() & { return side<0>(content_); }
  T operator*() && { return std::move(side<0>(content_)); }
  const T* operator->() const { return &side<0>(content_); }
  T* operator->() { return &side<0>(content_); }

 private:
  template <std::size_t kIndex>
  static auto& side(auto& content) {
    assert(content.index() == kIndex);
    if (content.index() != kIndex) __builtin_unreachable();
    return *std::get_if<kIndex>(&content);
  }

  std::variant<T, Error> content_;
};

/// Success, or the reason why nothing was changed.
template <>
class [[nodiscard]] Result<void> {
 public:
  // Not defaulted: `return {}` would then zero the whole of the absent error.
  Result() : error_(std::nullopt) {}
  Result(Error error) : error_(std::move(error)) {}

  [[nodiscard]] bool ok() const { return !error_.has_value(); }
  explicit operator bool() const { return ok(); }

  [[nodiscard]] const Error& error() const {
    assert(!ok());
    return *error_;
  }

 private:
  std::optional<Error> error_;
};

}  // namespace allot
