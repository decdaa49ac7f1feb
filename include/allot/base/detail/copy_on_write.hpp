// Changing what copies of a state share.
#pragma once

#include <memory>

namespace allot::detail {

/// The object, which is copied first if it has other owners. It must not have been made as a constant.
template <class T>
[[nodiscard]] T& edit_own(std::shared_ptr<const T>& object) {
  // Dropping the extra owner orders the reads of former ones before our writes.
  if (std::shared_ptr(object).use_count() > 2) object = std::make_shared<T>(*object);
  return *std::const_pointer_cast<T>(object);
}

}  // namespace allot::detail
