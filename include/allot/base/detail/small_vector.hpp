// A vector of plain values whose first few need no allocation.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <span>
#include <type_traits>

namespace allot::detail {

/// `absl::InlinedVector` gives its capacity away when cleared, so a steady state would allocate, and it tests where
/// its elements are on every access.
template <class T, std::uint32_t kInline>
class SmallVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  SmallVector() : data_(inline_) {}
  SmallVector(const SmallVector& other) : SmallVector() { assign(other); }
  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) assign(other);
    return *this;
  }
  ~SmallVector() { free_heap(); }

  [[nodiscard]] T* begin() { return data_; }
  [[nodiscard]] T* end() { return data_ + size_; }
  [[nodiscard]] const T* begin() const { return data_; }
  [[nodiscard]] const T* end() const { return data_ + size_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  /// Where the first element is unless it has outgrown that. It is for prefetching, and reads nothing.
  [[nodiscard]] const T& first_inline() const { return inline_[0]; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }

  [[gnu::always_inline]] void push_back(T value) { emplace_back(value); }

  /// Builds in place. A struct that is written by fields and then copied whole stalls the processor.
  template <class... Fields>
  [[gnu::always_inline]] T& emplace_back(Fields... fields) {
    if (size_ == capacity_) [[unlikely]] {
      grow();
    }
    return *::new (data_ + size_++) T{fields...};
  }
  /// The end, with room for `more` elements there. Write them, and then pass the new end to `extend_to`.
  [[nodiscard, gnu::always_inline]] T* end_with_room(std::uint32_t more) {
    while (size_ + more > capacity_) [[unlikely]] {
      grow();
    }
    return end();
  }
  void extend_to(const T* new_end) { size_ = static_cast<std::uint32_t>(new_end - data_); }

  void assign(std::span<const T> values) {
    clear();
    T* to = end_with_room(static_cast<std::uint32_t>(values.size()));
    for (const T& value : values) ::new (to++) T(value);
    extend_to(to);
  }
  void shrink_to(std::size_t size) { size_ = static_cast<std::uint32_t>(size); }
  void clear() { size_ = 0; }

 private:
  [[gnu::noinline]] void grow() {
    T* larger = std::allocator<T>().allocate(std::size_t{capacity_} * 2);
    std::uninitialized_copy_n(data_, size_, larger);
    free_heap();
    data_ = larger;
    capacity_ *= 2;
  }
  void free_heap() {
    if (capacity_ > kInline) std::allocator<T>().deallocate(data_, capacity_);
  }

  T* data_;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = kInline;
  union {
    T inline_[kInline];  // in a union, so that it is not initialised
  };
};

}  // namespace allot::detail
