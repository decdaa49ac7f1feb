// The last tie-break between workloads.
#pragma once

#include <algorithm>
#include <compare>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>

namespace allot::detail {

/// Text that compares bytewise, in half the room of a `std::string`. Its first eight bytes are one integer, which
/// nearly always decides; hot structures keep a copy of that.
class Uid {
 public:
  Uid() = default;
  explicit Uid(std::uint64_t number) : prefix_(number) {}
  explicit Uid(std::string_view text) {
    const std::size_t head = std::min(text.size(), kPrefixBytes);
    for (std::size_t i = 0; i < head; ++i)
      prefix_ |= std::uint64_t{static_cast<unsigned char>(text[i])} << (8 * (kPrefixBytes - 1 - i));
    if (head < text.size()) keep_tail(text.substr(head));
  }
  Uid(const Uid& other) : prefix_(other.prefix_) { keep_tail(other.tail()); }
  Uid(Uid&&) noexcept = default;
  Uid& operator=(const Uid& other) { return *this = Uid(other); }
  Uid& operator=(Uid&&) noexcept = default;
  ~Uid() = default;

  [[nodiscard]] std::uint64_t prefix() const { return prefix_; }

  /// Text that compares as this does.
  [[nodiscard]] std::string text() const {
    std::string result;
    for (std::uint64_t rest = prefix_; rest != 0 || result.empty(); rest <<= 8U)
      result += static_cast<char>(rest >> 56U);
    return result.append(tail());
  }

  friend std::strong_ordering operator<=>(const Uid& a, const Uid& b) {
    return a.prefix_ != b.prefix_ ? a.prefix_ <=> b.prefix_ : std::strcmp(a.tail(), b.tail()) <=> 0;
  }

 private:
  static constexpr std::size_t kPrefixBytes = 8;

  [[nodiscard]] const char* tail() const { return tail_ ? tail_.get() : ""; }

  [[gnu::noinline]] void keep_tail(std::string_view text) {
    if (text.empty()) return;
    tail_ = std::make_unique<char[]>(text.size() + 1);
    std::memcpy(tail_.get(), text.data(), text.size());
  }

  std::uint64_t prefix_ = 0;
  std::unique_ptr<char[]> tail_;
};

/// See `Workload::uid`.
template <class Key>
[[nodiscard]] Uid make_uid(std::string_view uid, const Key& key, std::uint64_t arrival) {
  if (!uid.empty()) return Uid(uid);
  if constexpr (std::signed_integral<Key>) {
    return Uid(static_cast<std::uint64_t>(key) ^ (std::uint64_t{1} << 63U));
  } else if constexpr (std::unsigned_integral<Key>) {
    return Uid(std::uint64_t{key});
  } else if constexpr (std::convertible_to<const Key&, std::string_view>) {
    return Uid(std::string_view(key));
  } else {
    return Uid(arrival);
  }
}

}  // namespace allot::detail
