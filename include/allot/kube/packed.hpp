// Objects that are kept for long. As structs, those of a large cluster would take several times the size of its dump.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "allot/kube/detail/pack.hpp"
#include "allot/kube/object.hpp"

namespace allot::kube {

/// An object as bytes, which its copies share. It is a template only so that a program can compile it once.
template <class = void>
class BasicPackedObject {
 public:
  /// Holds nothing. Only `empty` may be asked of it.
  BasicPackedObject() = default;
  explicit BasicPackedObject(const Object& object);

  [[nodiscard]] bool empty() const { return bytes_ == nullptr; }
  /// As `Object::index`.
  [[nodiscard]] std::size_t index() const { return index_; }

  [[nodiscard]] Object unpack() const;
  /// Unpacks no more than that. Empty for a Configuration.
  [[nodiscard]] ObjectMeta metadata() const;
  /// Requires that it holds a `T`.
  template <class T>
  [[nodiscard]] T as() const {
    Object object = unpack();
    return std::move(*std::get_if<T>(&object));
  }

 private:
  [[nodiscard]] detail::Unpacker unpacker() const { return detail::Unpacker({bytes_.get(), size_}); }

  std::shared_ptr<const char[]> bytes_;
  std::uint32_t size_ = 0;
  std::uint32_t index_ = 0;
};

using PackedObject = BasicPackedObject<>;

template <class T>
BasicPackedObject<T>::BasicPackedObject(const Object& object) : index_(static_cast<std::uint32_t>(object.index())) {
  std::string bytes;
  bytes.reserve(1024);
  detail::Packer packer(bytes);
  std::visit(packer, object);
  packer.flush();
  auto copy = std::make_shared<char[]>(bytes.size());
  size_ = static_cast<std::uint32_t>(bytes.copy(copy.get(), bytes.size()));
  bytes_ = std::move(copy);
}

template <class T>
Object BasicPackedObject<T>::unpack() const {
  Object object(std::in_place_type<Namespace>);
  detail::Unpacker reader = unpacker();
  [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
    ((index_ == kIndex ? reader(object.emplace<kIndex>()) : void()), ...);
  }(std::make_index_sequence<std::variant_size_v<Object>>());
  return object;
}

// Every other kind begins with its metadata.
template <class T>
ObjectMeta BasicPackedObject<T>::metadata() const {
  ObjectMeta result;
  if (index_ != kIndexOf<Configuration>) unpacker()(result);
  return result;
}

}  // namespace allot::kube
