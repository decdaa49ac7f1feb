#include "reader/manifest/validate.hpp"

#include <algorithm>
#include <iterator>

#include "allot/kube/jobs/kinds/batch_job.hpp"
#include "allot/kube/jobs/kinds/job_set.hpp"
#include "allot/kube/validate/configuration.hpp"
#include "allot/kube/validate/core.hpp"
#include "allot/kube/validate/job.hpp"
#include "allot/kube/validate/queues.hpp"
#include "allot/kube/validate/topology.hpp"
#include "allot/kube/validate/workload.hpp"

namespace allot::cli::detail {
namespace {

// Without their adapters, jobs would pass below as kinds that have no rules.
static_assert(kube::JobAdapter<kube::Job> && kube::JobAdapter<kube::JobSet>);

kube::Catalog catalog_with(const Improvements& improvements) {
  return kube::Catalog(kube::Configuration{.improvements = improvements});
}

template <class T>
std::vector<Error> validate_typed(const T& object, const Improvements& improvements) {
  if constexpr (kube::JobAdapter<T>) {
    // A job that runs in a cluster is no new one: partial admission may have lowered its parallelism to the minimum.
    if (!object.metadata.uid.empty() && !object.spec.suspend) {
      return kube::validate_update(object, object, catalog_with(improvements));
    }
  }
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
  // What a server has stored has passed its rules, which a later Kubernetes may have widened.
  if (const auto* job = std::get_if<kube::Job>(&object); job != nullptr && job->metadata.uid.empty()) {
    std::ranges::move(kube::validate_core(*job), std::back_inserter(errors));
  }
  const auto of_metadata = static_cast<std::ptrdiff_t>(errors.size());
  for (Error& error : std::visit([&](const auto& typed) { return validate_typed(typed, improvements); }, object)) {
    const auto known = errors.begin() + of_metadata;
    if (std::ranges::find(errors.begin(), known, error.path, &Error::path) == known) errors.push_back(std::move(error));
  }
  return errors;
}

}  // namespace allot::cli::detail
