// A domain names the user's types: the one template parameter of the core.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include <absl/hash/hash.h>

namespace allot {

using Labels = std::map<std::string, std::string, std::less<>>;

enum class Eligibility : std::uint8_t {
  kEligible = 0,
  kIneligible = 1,
  kMalformed = 2,  ///< The constraints make no sense for this flavor: the pod set fails, whatever other flavors say.
};

/// For a domain that has no constraints, or no flavor traits.
struct Nothing {
  friend bool operator==(Nothing, Nothing) = default;
  template <class H>
  friend H AbslHashValue(H state, Nothing /*nothing*/) {
    return state;
  }
};

namespace detail {

template <class T>
concept Value = std::copyable<T> && std::default_initializable<T> && std::equality_comparable<T>;

template <class... T>
void construct_each() {
  (static_cast<void>(T{}), ...);
}

/// g++ 12 crashes on a designated initialiser if a class template has a field `T field{}` and it has not yet worked
/// out whether `T()` can throw. It may also forget to emit `T()`, so that the program does not link. Asserting
/// this before the template prevents both.
template <class... T>
inline constexpr bool kReadyForBraces = (noexcept(T{}) && ...) && (static_cast<void>(&construct_each<T...>), true);

/// By `AbslHashValue` or by `std::hash`.
template <class T>
concept Hashable = std::is_default_constructible_v<absl::Hash<T>>;

}  // namespace detail

/// - `Key` identifies a workload.
/// - `Constraints` say where a pod set may run. Pod sets with equal constraints can have the same shape.
/// - `Traits` describe a flavor.
/// - `judge` says whether a flavor suits a pod set. It depends on its arguments alone.
///
/// A domain may also have a `NamespaceSelector` type, with `static bool admits(const NamespaceSelector&,
/// std::string_view name, const Labels&)`. Without one, every queue serves every namespace.
template <class D>
concept Domain =
    detail::Value<typename D::Key> && detail::Hashable<typename D::Key> && detail::Value<typename D::Constraints> &&
    detail::Hashable<typename D::Constraints> && detail::Value<typename D::Traits> &&
    requires(const typename D::Constraints& constraints, const typename D::Traits& traits) {
      { D::judge(constraints, traits) } -> std::same_as<Eligibility>;
    };

/// Integer keys, and every flavor suits every pod set.
struct Simple {
  using Key = std::uint64_t;
  using Constraints = Nothing;
  using Traits = Nothing;
  static Eligibility judge(Nothing /*constraints*/, Nothing /*traits*/) { return Eligibility::kEligible; }
};
static_assert(Domain<Simple>);

namespace detail {

template <class D>
struct Namespaces {
  using Selector = Nothing;
  static bool admits(Nothing /*selector*/, std::string_view /*name*/, const Labels& /*labels*/) { return true; }
};

template <class D>
  requires requires { typename D::NamespaceSelector; }
struct Namespaces<D> {
  using Selector = typename D::NamespaceSelector;
  static bool admits(const Selector& selector, std::string_view name, const Labels& labels) {
    return D::admits(selector, name, labels);
  }
};

}  // namespace detail
}  // namespace allot
