// Storage by dense id. Structures link by id and not by pointer, so copying them needs no fix-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace allot::detail {

using Id = std::uint32_t;
inline constexpr Id kNone = ~Id{0};

template <class Container>
[[nodiscard]] Id size_of(const Container& container) {
  return static_cast<Id>(container.size());
}

/// An array that grows by chunks: elements never move, and there is no doubling to pay for in time or memory.
/// An element is made when it is first reached, just before it is filled. `T` must initialise itself.
template <class T>
class Column {
 public:
  Column() = default;
  Column(const Column& other) : Column() {
    chunks_.reserve(other.chunks_.size());
    for (; size_ < other.size_; ++size_) ::new (next_place()) T(other[size_]);
  }
  Column(Column&& other) noexcept : chunks_(std::move(other.chunks_)), size_(std::exchange(other.size_, 0)) {}
  Column& operator=(const Column& other) { return *this = Column(other); }
  Column& operator=(Column&& other) noexcept {
    chunks_.swap(other.chunks_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Column() {
    for (Id id = 0; id < size_; ++id) std::destroy_at(&(*this)[id]);
    for (T* chunk : chunks_) std::allocator<T>().deallocate(chunk, kChunkSize);
  }

  [[gnu::always_inline]] T& operator[](Id id) { return chunks_[id / kChunkSize][id % kChunkSize]; }
  [[gnu::always_inline]] const T& operator[](Id id) const { return chunks_[id / kChunkSize][id % kChunkSize]; }

  /// Element `id`, after growing to hold it.
  T& reach(Id id) {
    for (; size_ <= id; ++size_) ::new (next_place()) T;
    return (*this)[id];
  }

 private:
  static constexpr Id kChunkSize = 128;

  [[nodiscard]] void* next_place() {
    if (size_ % kChunkSize == 0) [[unlikely]] {
      grow();
    }
    return chunks_.back() + size_ % kChunkSize;
  }
  [[gnu::noinline]] void grow() { chunks_.push_back(std::allocator<T>().allocate(kChunkSize)); }

  std::vector<T*> chunks_;
  Id size_ = 0;
};

/// A `Column` in one piece, for what there are few of. It is quicker to index, but growing moves the elements.
template <class T>
class FlatColumn {
 public:
  [[gnu::always_inline]] T& operator[](Id id) { return items_[id]; }
  [[gnu::always_inline]] const T& operator[](Id id) const { return items_[id]; }

  [[gnu::noinline]] T& reach(Id id) {
    while (items_.size() <= id) items_.emplace_back();
    return items_[id];
  }

 private:
  std::vector<T> items_;
};

/// A column that hands out its ids. A reused element is as it was left, so its buffers serve again.
template <class T, template <class> class Storage = Column>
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
  Storage<T> items_;
  std::vector<Id> free_;
  Id end_ = 0;
};

}  // namespace allot::detail
