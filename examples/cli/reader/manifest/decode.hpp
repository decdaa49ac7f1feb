// Trees into `kube` objects.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "allot/kube/jobs/kinds/job.hpp"
#include "allot/kube/object.hpp"

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli {

using kube::metadata_of;
using kube::Object;

/// As in a manifest's `kind`.
[[nodiscard]] std::string_view kind_of(const Object& object);

/// `node` as an object of that kind, whatever its own `kind` says, and in the newest API version unless it names
/// another. Absent fields take their defaults. Nothing is validated: an error means that a value does not fit its
/// field.
[[nodiscard]] std::optional<Object> decode_as(std::string_view kind, Node node, std::string_view file,
                                              Diagnostics& diagnostics);

/// The same for `T`, one of the types of `Object`. Throws `ReadError` with the first error, and drops warnings.
template <class T>
[[nodiscard]] T decode(Node node) {
  Diagnostics diagnostics;
  const bool several = std::same_as<T, kube::AnyJob> || std::same_as<T, kube::TrainingRuntime>;
  const std::string_view kind = several ? node["kind"].text() : kind_of(T{});
  if (auto object = decode_as(kind, node, "", diagnostics)) return std::get<T>(std::move(*object));
  throw ReadError(*std::ranges::find(diagnostics.all(), Severity::kError, &Diagnostic::severity));
}

/// These three also as their own types, and as they are written: without the defaults that follow from other fields.
template <>
kube::Job decode(Node node);
template <>
kube::JobSet decode(Node node);
template <>
kube::Pod decode(Node node);

}  // namespace allot::cli
