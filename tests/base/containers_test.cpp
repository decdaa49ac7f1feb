// Each container of our own against a standard one, under random operations.
#include <algorithm>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include "allot/base/detail/index.hpp"
#include "allot/base/detail/ordered_list.hpp"
#include "allot/base/detail/pairing_heap.hpp"
#include "allot/base/detail/slab.hpp"
#include "allot/base/detail/small_vector.hpp"

namespace allot::detail {
namespace {

enum class ThingId : std::uint32_t {};
enum class OtherId : std::uint32_t {};

constexpr std::uint32_t kThings = 200;
constexpr int kOperations = 4000;

template <class Container, class I>
concept IndexedBy = requires(Container container, I id) { container[id]; };
static_assert(IndexedBy<IdVector<ThingId, int>, ThingId> && !IndexedBy<IdVector<ThingId, int>, OtherId>);
static_assert(IndexedBy<Slab<ThingId, int>, ThingId> && !IndexedBy<Slab<ThingId, int>, std::uint32_t>);

using Keyed = std::set<std::pair<std::uint32_t, ThingId>>;

TEST_CASE("containers: an OrderedList reads as a std::set does") {
  std::mt19937 random(1);
  IdVector<ThingId, ListLinks<ThingId>> nodes(kThings);
  IdVector<ThingId, std::uint32_t> keys(kThings);
  const auto links = [&](ThingId id) -> ListLinks<ThingId>& { return nodes[id]; };
  OrderedList<ThingId> list;
  Keyed plain;
  for (int step = 0; step < kOperations; ++step) {
    const auto id = id_at<ThingId>(random() % kThings);
    if (plain.erase({keys[id], id}) > 0) {
      list.erase(id, links);
    } else {
      keys[id] = static_cast<std::uint32_t>(random() % 50);
      plain.emplace(keys[id], id);
      list.insert(id, links, [&](ThingId other) { return std::pair(keys[id], id) < std::pair(keys[other], other); });
    }
    ThingId at = list.first();
    const bool same = std::ranges::all_of(
        plain, [&](const auto& entry) { return at == entry.second && (at = nodes[at].next, true); });
    REQUIRE((same && at == kNone));
  }
}

TEST_CASE("containers: a PairingHeap has the top of a std::set, through erasures and melds") {
  struct Order {
    IdVector<ThingId, HeapLinks<ThingId>>* nodes;
    const IdVector<ThingId, std::uint32_t>* keys;
    [[nodiscard]] HeapLinks<ThingId>& links(ThingId id) const { return (*nodes)[id]; }
    [[nodiscard]] bool less(ThingId a, ThingId b) const { return std::pair((*keys)[a], a) < std::pair((*keys)[b], b); }
  };
  std::mt19937 random(2);
  IdVector<ThingId, HeapLinks<ThingId>> nodes(kThings);
  IdVector<ThingId, std::uint32_t> keys(kThings);
  const Order order{&nodes, &keys};
  std::vector<PairingHeap<ThingId>> heaps(2);
  std::vector<Keyed> plain(2);
  for (int step = 0; step < kOperations; ++step) {
    const std::size_t own = random() % 2;
    const ThingId id = random() % 4 == 0 && !heaps[own].empty() ? heaps[own].top() : id_at<ThingId>(random() % kThings);
    if (random() % 100 == 0) {
      heaps[own].absorb(heaps[1 - own], order);
      plain[own].merge(plain[1 - own]);
    } else if (plain[own].erase({keys[id], id}) > 0) {
      heaps[own].erase(id, order);
    } else if (!plain[1 - own].contains({keys[id], id})) {
      keys[id] = static_cast<std::uint32_t>(random() % 50);
      plain[own].emplace(keys[id], id);
      heaps[own].push(id, order);
    }
    std::vector<ThingId> listed;
    heaps[own].list(listed, [&](ThingId each) { return nodes[each]; });
    REQUIRE(listed.size() == plain[own].size());
    REQUIRE(heaps[own].top() == (plain[own].empty() ? kNone : plain[own].begin()->second));
  }
}

TEST_CASE("containers: an Index finds what a std::set has, however the hashes collide") {
  for (const std::uint32_t hashes : {1U, 7U, 1000U}) {
    std::mt19937 random(hashes);
    const auto hash = [&](ThingId id) {
      return ~std::size_t{index_of(id) * 31 % hashes};
    };  // near the end, so runs wrap
    Index<ThingId> index;
    std::set<ThingId> plain;
    for (int step = 0; step < kOperations; ++step) {
      const auto id = id_at<ThingId>(random() % kThings);
      REQUIRE(index.find(hash(id), [&](ThingId other) { return other == id; }) == (plain.contains(id) ? id : kNone));
      const bool known = std::ranges::any_of(plain, [&](ThingId other) { return hash(other) == hash(id); });
      const ThingId guess = index.guess(hash(id));
      REQUIRE((known ? plain.contains(guess) && hash(guess) == hash(id) : guess == kNone));
      if (plain.insert(id).second) {
        index.insert(hash(id), id);
      } else {
        plain.erase(id);
        index.erase(hash(id), id);
      }
    }
  }
}

TEST_CASE("containers: Names numbers as a std::map would, by first use") {
  std::mt19937 random(3);
  Names<ThingId> names;
  std::map<std::string, ThingId> plain;
  for (int step = 0; step < kOperations; ++step) {
    const std::string name = std::to_string(random() % 1000);
    REQUIRE((names.find(name) != kNone) == plain.contains(name));
    const ThingId id = plain.emplace(name, id_at<ThingId>(plain.size())).first->second;
    REQUIRE(names.intern(name) == id);
    REQUIRE(names[id] == name);
  }
}

TEST_CASE_TEMPLATE("containers: a Slab holds what a std::map does, and so do its copies", T, Slab<ThingId, std::string>,
                   Slab<ThingId, std::string, IdVector>) {
  std::mt19937 random(4);
  T slab;
  std::map<ThingId, std::string> plain;
  std::size_t most = 0;
  for (int step = 0; step < kOperations; ++step) {
    if (const auto id = id_at<ThingId>(random() % 600); plain.erase(id) > 0) {
      slab.release(id);
    } else {
      const ThingId added = slab.acquire();
      REQUIRE(plain.emplace(added, slab[added] = std::string(20, 'x') + std::to_string(step)).second);
    }
    most = std::max(most, plain.size());
    if (step % 500 != 0) continue;
    const T copy = slab;
    slab = copy;
    CHECK(slab.size() == plain.size());
    CHECK(slab.ids().count == most);
    CHECK(std::ranges::all_of(plain, [&](const auto& entry) { return slab[entry.first] == entry.second; }));
  }
}

TEST_CASE("containers: a SmallVector holds what a std::vector does, inline or not") {
  std::mt19937 random(5);
  SmallVector<int, 3> small;
  std::vector<int> plain;
  for (int step = 0; step < kOperations; ++step) {
    if (random() % 8 == 0) {
      plain.resize(random() % (plain.size() + 1));
      small.shrink_to(plain.size());
    } else {
      small.push_back(plain.emplace_back(step));
    }
    const SmallVector<int, 3> copy = small;
    if (random() % 8 == 0) small = copy;
    REQUIRE((std::ranges::equal(small, plain) && std::ranges::equal(copy, plain)));
  }
}

}  // namespace
}  // namespace allot::detail
