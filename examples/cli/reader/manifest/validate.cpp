#include "reader/manifest/validate.hpp"

#include <algorithm>
#include <map>
#include <string>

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

std::vector<Error> validate_pods(const Object& object) {
  static const std::map<std::string, std::string> kTemplates{{"Pod", ""},
                                                             {"Deployment", "spec.template."},
                                                             {"StatefulSet", "spec.template."},
                                                             {"CronJob", "spec.jobTemplate.spec.template."}};
  const auto* const job = std::get_if<kube::AnyJob>(&object);
  if (job == nullptr || !kTemplates.contains(job->kind)) return {};
  const std::vector<kube::PodSet>& pod_sets = (job->child.empty() ? *job : job->child.front()).pod_sets;
  if (pod_sets.empty()) return {};
  std::vector<Error> errors =
      kube::validate_core(kube::Job{.spec = {.pod_template = {.spec = pod_sets.front().pod_template.spec}}});
  for (Error& error : errors)
    error.path.replace(0, std::string_view("spec.template.").size(), kTemplates.at(job->kind));
  return errors;
}

}  // namespace allot::cli::detail
