// Finding ids by value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/hash/hash.h>
#include <absl/strings/string_view.h>

#include "allot/base/detail/ids.hpp"
#include "allot/base/detail/prefetch.hpp"

namespace allot::detail {

/// Abseil hashes its own view far faster than the standard one, where the two are different types.
template <class... Texts>
[[nodiscard, gnu::flatten]] std::size_t hash_text(const Texts&... texts) {
  return absl::HashOf(absl::string_view(texts.data(), texts.size())...);
}

/// A hash table of ids whose values are stored elsewhere, once. It cannot be iterated, so the order of hashes, which
/// differs from run to run, never reaches a decision.
/// It probes linearly and leaves no tombstones, so that a steady flow of ids never rehashes, as Abseil's tables do.
template <DenseId I>
class Index {
 public:
  template <class Matches>
  [[nodiscard]] I find(std::size_t hash, const Matches& matches) const {
    if (size_ == 0) return kNone;
    for (std::size_t place = wrap(hash);; place = wrap(place + 1)) {
      const Entry& entry = entries_[place];
      if (entry.id == kNone || (entry.hash == shorten(hash) && matches(entry.id))) return entry.id;
    }
  }

  /// What `find` will most likely give, without reading any value.
  [[nodiscard]] I guess(std::size_t hash) const {
    return find(hash, [](I /*id*/) { return true; });
  }

  /// Starts loading what `find` will read first.
  void expect(std::size_t hash) const {
    if (size_ != 0) prefetch(entries_[wrap(hash)]);
  }

  /// Requires that `id` is absent.
  void insert(std::size_t hash, I id) {
    if (2 * ++size_ > mask_) grow();
    put({shorten(hash), id});
  }

  /// Requires that `id` is present.
  void erase(std::size_t hash, I id) {
    std::size_t hole = wrap(hash);
    while (entries_[hole].id != id) hole = wrap(hole + 1);
    // A later entry moves into the hole if that lies on its way from its first choice.
    for (std::size_t place = wrap(hole + 1); entries_[place].id != kNone; place = wrap(place + 1)) {
      if (wrap(place - entries_[place].hash) < wrap(place - hole)) continue;
      entries_[hole] = entries_[place];
      hole = place;
    }
    entries_[hole] = {};
    --size_;
  }

 private:
  struct Entry {
    std::uint32_t hash = 0;
    I id = kNone;
  };

  static std::uint32_t shorten(std::size_t hash) { return static_cast<std::uint32_t>(hash); }
  [[nodiscard]] std::size_t wrap(std::size_t place) const { return place & mask_; }

  void put(Entry entry) {
    std::size_t place = wrap(entry.hash);
    while (entries_[place].id != kNone) place = wrap(place + 1);
    entries_[place] = entry;
  }

  [[gnu::noinline]] void grow() {
    std::vector<Entry> old(entries_.empty() ? 8 : 2 * entries_.size());
    old.swap(entries_);
    mask_ = entries_.size() - 1;
    for (const Entry& entry : old) {
      if (entry.id != kNone) put(entry);
    }
  }

  std::vector<Entry> entries_;  // a power of two, at most half full
  std::size_t mask_ = 0;
  std::size_t size_ = 0;
};

/// Names, numbered in the order of their first use.
template <DenseId I>
class Names {
 public:
  [[nodiscard, gnu::flatten]] I find(std::string_view name) const {
    return index_.find(hash_text(name), [&](I id) { return names_[id] == name; });
  }
  I intern(std::string_view name) {
    if (const I known = find(name); known != kNone) return known;
    index_.insert(hash_text(name), names_.end_id());
    names_.emplace_back(name);
    return id_at<I>(names_.size() - 1);
  }
  const std::string& operator[](I id) const { return names_[id]; }
  [[nodiscard]] std::uint32_t size() const { return size_of(names_); }
  [[nodiscard]] IdRange<I> ids() const { return names_.ids(); }

 private:
  IdVector<I, std::string> names_;
  Index<I> index_;
};

}  // namespace allot::detail
