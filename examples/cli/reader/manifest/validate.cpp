#include "reader/manifest/validate.hpp"

#include <algorithm>

#include "allot/kube/validate/configuration.hpp"
#include "allot/kube/validate/core.hpp"
#include "allot/kube/validate/job.hpp"
#include "allot/kube/validate/queues.hpp"
#include "allot/kube/validate/topology.hpp"
#include "allot/kube/validate/workload.hpp"

namespace allot::cli::detail {
namespace {

template <class T>
std::vector<Error> validate_typed(const T& object, const Improvements& improvements) {
  if constexpr (requires { kube::validate(object, improvements); }) {
    return kube::validate(object, improvements);
  } else if constexpr (requires { kube::validate(object); }) {
    return kube::validate(object);
  } else {
    return {};
  }
}

}  // namespace

std::vector<Error> validate(const Object& object, const Improvements& improvements) {
  const kube::ObjectMeta* metadata = metadata_of(object);
  std::vector<Error> errors = metadata != nullptr ? kube::validate(*metadata) : std::vector<Error>();
  const auto of_metadata = static_cast<std::ptrdiff_t>(errors.size());
  for (Error& error : std::visit([&](const auto& typed) { return validate_typed(typed, improvements); }, object)) {
    const auto known = errors.begin() + of_metadata;
    if (std::ranges::find(errors.begin(), known, error.path, &Error::path) == known) errors.push_back(std::move(error));
  }
  return errors;
}

}  // namespace allot::cli::detail
