// Objects as bytes. A dump's objects cannot be converted until all of the input is known, since a Configuration or a
// LimitRange may come last, and as structs they would take several times the size of the file.
#pragma once

#include <memory_resource>
#include <string_view>

#include "reader/manifest/decode.hpp"

namespace allot::cli {

/// Of any kind but Configuration. The bytes mean nothing outside this process.
[[nodiscard]] std::string_view pack(const Object& object, std::pmr::memory_resource& arena);
[[nodiscard]] Object unpack(std::string_view bytes);

/// Moving an object costs as much as unpacking it, so the numerous kinds can be unpacked in place.
void unpack(std::string_view bytes, kube::Workload& fresh);
void unpack(std::string_view bytes, kube::Job& fresh);
void unpack(std::string_view bytes, kube::JobSet& fresh);
/// Every kind begins with its metadata.
void unpack(std::string_view bytes, kube::ObjectMeta& fresh);

}  // namespace allot::cli
