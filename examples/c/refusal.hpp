// How the parts of the C interface refuse a call.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "allot/model/error.hpp"

namespace allot::c {

/// Thrown only while nothing has been changed.
struct Refusal {
  Error error;
};

[[noreturn]] inline void refuse(std::string_view path, std::string message, ErrorCode code = ErrorCode::kInvalid) {
  throw Refusal{{code, std::string(path), std::move(message)}};
}

template <class T>
void must(const Result<T>& result) {
  if (!result) throw Refusal{result.error()};
}

template <class T>
T& non_null(T* pointer, std::string_view name) {
  if (pointer == nullptr) refuse(name, "is null");
  return *pointer;
}

}  // namespace allot::c
