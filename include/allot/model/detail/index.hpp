// Finding ids by value.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_set.h>
#include <absl/hash/hash.h>

#include "allot/model/detail/slab.hpp"

namespace allot::detail {

/// A hash table of ids whose values are stored elsewhere, once. It cannot be iterated, so the order of hashes, which
/// differs from run to run, never reaches a decision.
class Index {
 public:
  template <class Matches>
  [[nodiscard]] Id find(std::size_t hash, const Matches& matches) const {
    const auto found = entries_.find(Probe<Matches>{shorten(hash), &matches});
    return found == entries_.end() ? kNone : found->id;
  }
  void insert(std::size_t hash, Id id) { entries_.insert(Entry{shorten(hash), id}); }
  void erase(std::size_t hash, Id id) { entries_.erase(Entry{shorten(hash), id}); }

 private:
  struct Entry {
    std::uint32_t hash;
    Id id;
  };
  template <class Matches>
  struct Probe {
    std::uint32_t hash;
    const Matches* matches;
  };
  struct Hash {
    using is_transparent = void;
    // The table takes seven bits as a tag and the rest as a position, so 32 bits serve 2^25 places.
    std::size_t operator()(const auto& entry) const { return entry.hash; }
  };
  struct Equal {
    using is_transparent = void;
    bool operator()(const Entry& a, const Entry& b) const { return a.id == b.id; }
    template <class Matches>
    bool operator()(const Entry& entry, const Probe<Matches>& probe) const {
      return entry.hash == probe.hash && (*probe.matches)(entry.id);
    }
  };

  static std::uint32_t shorten(std::size_t hash) { return static_cast<std::uint32_t>(hash); }

  absl::flat_hash_set<Entry, Hash, Equal> entries_;
};

/// Names, numbered in the order of their first use.
class Names {
 public:
  [[nodiscard]] Id find(std::string_view name) const {
    return index_.find(absl::HashOf(name), [&](Id id) { return names_[id] == name; });
  }
  Id intern(std::string_view name) {
    if (const Id known = find(name); known != kNone) return known;
    index_.insert(absl::HashOf(name), size());
    names_.emplace_back(name);
    return size() - 1;
  }
  const std::string& operator[](Id id) const { return names_[id]; }
  [[nodiscard]] Id size() const { return size_of(names_); }

 private:
  std::vector<std::string> names_;
  Index index_;
};

}  // namespace allot::detail
