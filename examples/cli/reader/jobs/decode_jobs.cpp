// The decoder of each kind of job.
#include "reader/jobs/decode_jobs.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <absl/strings/str_format.h>

#include "allot/kube/api/names.hpp"

#include "reader/jobs/parts.hpp"
#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

using NamedDecoder = std::pair<std::string_view, JobDecoder*>;

constexpr auto kJobDecoders = std::to_array<NamedDecoder>({
    {"Job", decode_batch_job},        {"JobSet", decode_any_job_set},     {"Pod", decode_any_pod},
    {"Deployment", decode_apps_kind}, {"StatefulSet", decode_apps_kind},  {"LeaderWorkerSet", decode_leader_worker_set},
    {"RayJob", decode_ray},           {"RayCluster", decode_ray},         {"RayService", decode_ray},
    {"MPIJob", decode_kubeflow},      {"PyTorchJob", decode_kubeflow},    {"TFJob", decode_kubeflow},
    {"XGBoostJob", decode_kubeflow},  {"PaddleJob", decode_kubeflow},     {"JAXJob", decode_kubeflow},
    {"TrainJob", decode_train_job},   {"AppWrapper", decode_app_wrapper}, {"SparkApplication", decode_spark},
    {"CronJob", decode_cron_job},     {"ReplicaSet", decode_apps_kind},
});
static_assert(std::ranges::equal(kJobDecoders, kube::kJobKinds, {}, &NamedDecoder::first, &kube::JobKind::kind));

constexpr std::array kJobLabels{kube::kQueueNameLabel, kube::kPriorityClassLabel, kube::kMaxExecTimeLabel};
constexpr std::array kJobAnnotations{kube::kAdmissionGatesAnnotation, kube::kMinParallelismAnnotation,
                                     kube::kEqualCompletionsAnnotation, kube::kElasticAnnotation,
                                     kube::kPodGroupCountAnnotation};

// Kueue passes over a key that is misspelt or misplaced, and the job then runs unqueued or at the wrong priority.
void check_kueue_keys(const Field& metadata, std::string_view part, std::span<const std::string_view> own,
                      std::string_view other_part, std::span<const std::string_view> others) {
  metadata[part].for_members([&](std::string_view key, const Field& value) {
    if (const auto meant = near_miss(key, own)) {
      value.warn(code::kUnknownField, absl::StrFormat("means nothing to Kueue; did you mean %s?", *meant));
    } else if (std::ranges::find(others, key) != others.end() && !metadata[other_part][key]) {
      value.warn(code::kIgnored, absl::StrFormat("is ignored here; Kueue reads it from metadata.%s", other_part));
    }
  });
}

}  // namespace

kube::ObjectMeta decode_job_metadata(const Field& object) {
  check_kueue_keys(object["metadata"], "labels", kJobLabels, "annotations", kJobAnnotations);
  check_kueue_keys(object["metadata"], "annotations", kJobAnnotations, "labels", kJobLabels);
  return decode_envelope(object, Scope::kNamespace);
}

std::int32_t decode_count(const Field& field, std::int32_t otherwise) {
  const std::int32_t count = field.int32().value_or(otherwise);
  if (count < 0) field.refuse(code::kInvalidValue, "0 or more");
  return std::max(count, 0);
}

kube::AnyJob decode_any_job(const Field& object, const kube::JobKind& kind, const Improvements& improvements) {
  return std::ranges::find(kJobDecoders, kind.kind, &NamedDecoder::first)->second(object, kind, improvements);
}

}  // namespace allot::cli::detail
