// In a large cluster most of the time goes to waiting for memory. Asking early lets the waits overlap.
#pragma once

#include <cstddef>

namespace allot::detail {

/// Starts loading the cache line in which each object begins.
template <class... T>
[[gnu::always_inline]] inline void prefetch(const T&... objects) {
  (__builtin_prefetch(&objects), ...);
  asm volatile("");  // or g++ may drop a loop or function that does nothing else
}

/// The same for all the lines of an object.
template <class T>
[[gnu::always_inline]] inline void prefetch_whole(const T& object) {
  const char* const bytes = reinterpret_cast<const char*>(&object);
#pragma GCC unroll 16
  for (std::size_t at = 0; at < sizeof(T); at += 64) prefetch(bytes[at]);
  prefetch(bytes[sizeof(T) - 1]);
}

}  // namespace allot::detail
