// In a large cluster most of the time goes to waiting for memory. Asking early lets the waits overlap.
#pragma once

namespace allot::detail {

/// Starts loading the cache line in which each object begins.
template <class... T>
[[gnu::always_inline]] inline void prefetch(const T&... objects) {
  (__builtin_prefetch(&objects), ...);
  asm volatile("");  // or g++ may drop a loop or function that does nothing else
}

template <class T>
[[gnu::always_inline]] inline void prefetch_end(const T& object) {
  prefetch(reinterpret_cast<const char*>(&object)[sizeof(T) - 1]);
}

}  // namespace allot::detail
