// State that belongs to a call in progress, and not to the value that the call works on.
#pragma once

#include <utility>

namespace allot::detail {

/// A copy is in no call, so it starts afresh. An assignment leaves it alone, as the call goes on.
template <class T>
struct CallState {
  T value{};

  CallState() = default;
  CallState(const CallState& /*other*/) noexcept {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns nothing.
  CallState& operator=(const CallState& /*other*/) noexcept { return *this; }
  ~CallState() = default;
};

/// Gives a variable a value until the scope is left, by an exception too.
template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), earlier_(std::exchange(variable, value)) {}
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;
  ~ScopedValue() { variable_ = earlier_; }

 private:
  T& variable_;
  T earlier_;
};

}  // namespace allot::detail
