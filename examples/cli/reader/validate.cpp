#include "reader/validate.hpp"

#include <algorithm>

#include "allot/kube/batch_job.hpp"
#include "allot/kube/job_set.hpp"
#include "allot/kube/validate_configuration.hpp"
#include "allot/kube/validate_job.hpp"
#include "allot/kube/validate_queues.hpp"
#include "allot/kube/validate_workload.hpp"

namespace allot::cli::detail {
namespace {

// Without their adapters, jobs would pass below as kinds that have no rules.
static_assert(kube::JobAdapter<kube::Job> && kube::JobAdapter<kube::JobSet>);

std::vector<Error> validate_typed(const auto& object, const Improvements& improvements) {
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
