// Storage by dense id. Structures link by id and not by pointer, so copying them needs no fix-up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "allot/base/detail/ids.hpp"
#include "allot/base/detail/prefetch.hpp"

namespace allot::detail {

/// An array that grows by chunks: elements never move, and there is no doubling to pay for in time or memory.
/// An element is made when it is first reached, just before it is filled. `T` must initialise itself.
template <DenseId I, class T>
class Column {
 public:
  Column() = default;
  Column(const Column& other) : Column() {
    chunks_.reserve(other.chunks_.size());
    for (; size_ < other.size_; ++size_) ::new (next_place()) T(other[I{size_}]);
  }
  Column(Column&& other) noexcept : chunks_(std::move(other.chunks_)), size_(std::exchange(other.size_, 0)) {}
  Column& operator=(const Column& other) { return *this = Column(other); }
  Column& operator=(Column&& other) noexcept {
    chunks_.swap(other.chunks_);
    std::swap(size_, other.size_);
    return *this;
  }
  ~Column() {
    for (const I id : ids()) std::destroy_at(&(*this)[id]);
    for (T* chunk : chunks_) std::allocator<T>().deallocate(chunk, kChunkSize);
  }

  [[gnu::always_inline]] T& operator[](I id) { return chunks_[index_of(id) / kChunkSize][index_of(id) % kChunkSize]; }
  [[gnu::always_inline]] const T& operator[](I id) const {
    return chunks_[index_of(id) / kChunkSize][index_of(id) % kChunkSize];
  }

  /// All up to the highest that was reached.
  [[nodiscard, gnu::always_inline]] IdRange<I> ids() const { return {I{}, size_}; }

  /// Element `id`, after growing to hold it.
  T& reach(I id) {
    for (; size_ <= index_of(id); ++size_) ::new (next_place()) T;
    return (*this)[id];
  }

 private:
  static constexpr std::uint32_t kChunkSize = 128;

  [[nodiscard]] void* next_place() {
    if (size_ % kChunkSize == 0) [[unlikely]] {
      grow();
    }
    prefetch_whole(chunks_.back()[(size_ + 4) % kChunkSize]);  // memory that nothing has touched lately
    return chunks_.back() + size_ % kChunkSize;
  }
  [[gnu::noinline]] void grow() { chunks_.push_back(std::allocator<T>().allocate(kChunkSize)); }

  std::vector<T*> chunks_;
  std::uint32_t size_ = 0;
};

/// A column that hands out its ids. A reused element is as it was left, so its buffers serve again.
/// For what there are few of, an `IdVector` is quicker to index, but growing moves the elements.
template <DenseId I, class T, template <class, class> class Storage = Column>
class Slab {
 public:
  [[gnu::always_inline]] T& operator[](I id) { return items_[id]; }
  [[gnu::always_inline]] const T& operator[](I id) const { return items_[id]; }

  [[nodiscard]] I acquire() {
    if (free_.empty()) {
      items_.reach(I{end_});
      // Room for every id to come back, so that `release` never allocates.
      if (free_.capacity() <= end_) free_.reserve(std::size_t{end_} * 2 + 16);
      return I{end_++};
    }
    const I id = free_.back();
    free_.pop_back();
    return id;
  }
  [[gnu::noinline]] void release(I id) { free_.push_back(id); }

  /// All that were ever acquired, the free ones too.
  [[nodiscard]] IdRange<I> ids() const { return {I{}, end_}; }
  [[nodiscard]] std::uint32_t size() const { return end_ - size_of(free_); }

 private:
  Storage<I, T> items_;
  std::vector<I> free_;
  std::uint32_t end_ = 0;
};

}  // namespace allot::detail
