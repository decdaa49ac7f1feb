// Dense ids. Each kind is an enum of its own, so the compiler takes none for another.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

namespace allot::detail {

/// Declare one as `enum class ThingId : std::uint32_t {}`.
template <class I>
concept DenseId = std::is_enum_v<I> && std::same_as<std::underlying_type_t<I>, std::uint32_t>;

/// What `nullptr` is to pointers. It compares above every real id.
struct NoId {
  template <DenseId I>
  [[gnu::always_inline]] constexpr operator I() const {
    return I{~std::uint32_t{0}};
  }
  template <DenseId I>
  [[gnu::always_inline]] friend constexpr bool operator==(I id, NoId /*none*/) {
    return id == I{~std::uint32_t{0}};
  }
};
inline constexpr NoId kNone;

template <DenseId I>
[[nodiscard, gnu::always_inline]] constexpr std::uint32_t index_of(I id) {
  return static_cast<std::uint32_t>(id);
}
template <DenseId I>
[[nodiscard, gnu::always_inline]] constexpr I id_at(std::size_t index) {
  return static_cast<I>(index);
}
template <DenseId I>
[[nodiscard, gnu::always_inline]] constexpr I next_id(I id, std::uint32_t steps = 1) {
  return I{index_of(id) + steps};
}

template <class Container>
[[nodiscard, gnu::always_inline]] constexpr std::uint32_t size_of(const Container& container) {
  return static_cast<std::uint32_t>(container.size());
}

/// Consecutive ids, for a range-for.
template <DenseId I>
struct IdRange {
  struct Cursor {
    I id;

    [[gnu::always_inline]] I operator*() const { return id; }
    [[gnu::always_inline]] void operator++() { id = next_id(id); }
    bool operator==(const Cursor&) const = default;
  };

  I first{};
  std::uint32_t count = 0;

  [[nodiscard]] Cursor begin() const { return {first}; }
  [[nodiscard]] Cursor end() const { return {next_id(first, count)}; }
  [[nodiscard]] bool contains(I id) const { return index_of(id) - index_of(first) < count; }
};

/// Consecutive elements of an array that has no ids. Unlike a span, it outlasts the array's growth and copying.
struct Extent {
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  [[nodiscard]] std::uint32_t end() const { return first + count; }
  template <class Array>
  [[nodiscard]] auto of(Array& array) const {
    return std::span(std::to_address(array.begin()) + first, count);
  }
};

/// Returns where the added elements stand.
template <class List, class Elements>
Extent append(List& list, const Elements& more) {
  const Extent added{size_of(list), size_of(more)};
  for (const auto& each : more) list.push_back(each);
  return added;
}

/// A `std::vector` that only its own kind of id can index.
template <DenseId I, class T>
class IdVector : private std::vector<T> {
  using Base = std::vector<T>;

 public:
  using Base::assign, Base::back, Base::begin, Base::clear, Base::emplace_back, Base::empty, Base::end, Base::pop_back,
      Base::push_back, Base::reserve, Base::resize, Base::size;

  IdVector() = default;
  explicit IdVector(std::size_t count) : Base(count) {}
  IdVector(std::size_t count, const T& value) : Base(count, value) {}

  [[gnu::always_inline]] T& operator[](I id) { return Base::operator[](index_of(id)); }
  [[gnu::always_inline]] const T& operator[](I id) const { return Base::operator[](index_of(id)); }

  [[nodiscard]] IdRange<I> ids() const { return {I{}, size_of(*this)}; }
  /// The id that the next element will get.
  [[nodiscard]] I end_id() const { return id_at<I>(size()); }
  [[nodiscard]] bool has(I id) const { return index_of(id) < size(); }

  /// Element `id`, after growing to hold it.
  T& reach(I id) {
    if (!has(id)) resize(std::size_t{index_of(id)} + 1);
    return (*this)[id];
  }
};

}  // namespace allot::detail
