// Storage by dense id. Structures link by id and not by pointer, so copying them needs no fix-up.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace allot::detail {

using Id = std::uint32_t;
inline constexpr Id kNone = ~Id{0};

template <class Container>
[[nodiscard]] Id size_of(const Container& container) {
  return static_cast<Id>(container.size());
}

/// Starts loading the cache line in which each object begins.
template <class... T>
[[gnu::always_inline]] inline void prefetch(const T&... objects) {
  (__builtin_prefetch(&objects), ...);
  asm volatile("");  // or g++ drops a loop or function that does nothing else
}

template <class T>
[[gnu::always_inline]] inline void prefetch_end(const T& object) {
  prefetch(static_cast<const char*>(static_cast<const void*>(&object))[sizeof(T) - 1]);
}

/// An array that grows by chunks: elements never move, and there is no doubling to pay for in time or memory.
/// `T` must initialise itself.
template <class T>
class Column {
 public:
  Column() = default;
  Column(const Column& other) {
    chunks_.reserve(other.chunks_.size());
    for (const auto& chunk : other.chunks_) chunks_.push_back(std::make_unique<Chunk>(*chunk));
  }
  Column(Column&&) noexcept = default;
  Column& operator=(const Column& other) { return *this = Column(other); }
  Column& operator=(Column&&) noexcept = default;
  ~Column() = default;

  [[gnu::always_inline]] T& operator[](Id id) { return (*chunks_[id / kChunkSize])[id % kChunkSize]; }
  [[gnu::always_inline]] const T& operator[](Id id) const { return (*chunks_[id / kChunkSize])[id % kChunkSize]; }

  /// Element `id`, after growing to hold it.
  T& reach(Id id) {
    while (id / kChunkSize >= chunks_.size()) [[unlikely]] {
      grow();
    }
    return (*this)[id];
  }

 private:
  static constexpr Id kChunkSize = 64;
  using Chunk = std::array<T, kChunkSize>;

  [[gnu::noinline]] void grow() { chunks_.push_back(std::make_unique_for_overwrite<Chunk>()); }

  std::vector<std::unique_ptr<Chunk>> chunks_;
};

/// A `Column` that hands out its ids. A reused element is as it was left, so its buffers serve again.
template <class T>
class Slab {
 public:
  [[gnu::always_inline]] T& operator[](Id id) { return items_[id]; }
  [[gnu::always_inline]] const T& operator[](Id id) const { return items_[id]; }

  [[nodiscard]] Id acquire() {
    if (free_.empty()) {
      items_.reach(end_);
      // Room for every id to come back, so that `release` never allocates.
      if (free_.capacity() <= end_) free_.reserve(std::size_t{end_} * 2 + 16);
      return end_++;
    }
    const Id id = free_.back();
    free_.pop_back();
    return id;
  }
  [[gnu::noinline]] void release(Id id) { free_.push_back(id); }

  /// One past the highest id ever acquired.
  [[nodiscard]] Id end() const { return end_; }
  [[nodiscard]] Id size() const { return end_ - size_of(free_); }

 private:
  Column<T> items_;
  std::vector<Id> free_;
  Id end_ = 0;
};

}  // namespace allot::detail
