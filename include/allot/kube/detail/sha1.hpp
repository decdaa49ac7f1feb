// SHA-1 (RFC 3174), for the names of Workloads and roles and nothing else. Abseil has none.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace allot::kube::detail {

inline void sha1_block(std::array<std::uint32_t, 5>& state, std::string_view block) {
  std::array<std::uint32_t, 80> words{};
  for (std::size_t i = 0; i < block.size(); ++i)
    words[i / 4] = words[i / 4] << 8U | static_cast<unsigned char>(block[i]);
  for (std::size_t i = 16; i < words.size(); ++i) {
    words[i] = std::rotl(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
  }
  constexpr std::array<std::uint32_t, 4> kRounds{0x5A827999, 0x6ED9EBA1, 0x8F1BBCDC, 0xCA62C1D6};
  std::array<std::uint32_t, 5> mixed = state;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto [a, b, c, d, e] = mixed;
    const std::array<std::uint32_t, 4> choices{(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d};
    mixed = {std::rotl(a, 5) + choices[i / 20] + e + kRounds[i / 20] + words[i], a, std::rotl(b, 30), c, d};
  }
  for (std::size_t i = 0; i < state.size(); ++i) state[i] += mixed[i];
}

/// The first hexadecimal digits of the digest, eight at most.
[[nodiscard]] inline std::string sha1_prefix(std::string message, int count = 5) {
  const std::uint64_t bits = message.size() * 8;
  message.push_back('\x80');
  while (message.size() % 64 != 56) message.push_back('\0');
  for (int shift = 56; shift >= 0; shift -= 8) message.push_back(static_cast<char>(bits >> shift));
  std::array<std::uint32_t, 5> state{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0};
  for (std::size_t at = 0; at < message.size(); at += 64) sha1_block(state, std::string_view(message).substr(at, 64));
  std::string digits;
  for (int shift = 28; shift > 28 - 4 * count; shift -= 4)
    digits.push_back("0123456789abcdef"[state[0] >> shift & 0xFU]);
  return digits;
}

}  // namespace allot::kube::detail
