// The decoders of the kinds of job, of what their pods are made from, and of the settings that bear on them.
#pragma once

#include "allot/kube/api/configuration.hpp"
#include "allot/kube/api/devices.hpp"
#include "allot/kube/api/job_kinds.hpp"
#include "allot/kube/api/training.hpp"
#include "allot/kube/jobs/any_job.hpp"
#include "allot/kube/jobs/kinds/job.hpp"

#include "reader/manifest/field.hpp"
#include "reader/manifest/kinds.hpp"

namespace allot::cli::detail {

/// An object of one of the `kube::kJobKinds`, with the defaults of its kind. The improvements widen what is valid.
[[nodiscard]] kube::AnyJob decode_any_job(const Field& object, const kube::JobKind& kind,
                                          const Improvements& improvements);

/// These three as they are written, without the defaults that Kubernetes derives from other fields.
[[nodiscard]] kube::Job decode_job(const Field& object, Version version);
[[nodiscard]] kube::JobSet decode_job_set(const Field& object, Version version);
[[nodiscard]] kube::Pod decode_pod(const Field& object, Version version);

[[nodiscard]] kube::TrainingRuntime decode_training_runtime(const Field& object, Version version);
[[nodiscard]] kube::TrainingRuntime decode_cluster_training_runtime(const Field& object, Version version);
[[nodiscard]] kube::DeviceClass decode_device_class(const Field& object, Version version);
[[nodiscard]] kube::ResourceClaimTemplate decode_resource_claim_template(const Field& object, Version version);

/// Adds the kinds that are queued and the classes of devices. Call it last: a gate can undo other settings.
void decode_job_settings(const Field& object, kube::Configuration& configuration);

}  // namespace allot::cli::detail
