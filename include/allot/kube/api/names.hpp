// The formats of names (docs/rules/validation.md 1), and the names that mean something to Kueue.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace allot::kube {

/// `kueue.x-k8s.io/multikueue`: the `controllerName` of a MultiKueue check, and the `managedBy` of its jobs.
inline constexpr std::string_view kMultiKueue = "kueue.x-k8s.io/multikueue";

inline constexpr std::string_view kQueueNameLabel = "kueue.x-k8s.io/queue-name";
inline constexpr std::string_view kPriorityClassLabel = "kueue.x-k8s.io/priority-class";
inline constexpr std::string_view kMaxExecTimeLabel = "kueue.x-k8s.io/max-exec-time-seconds";
inline constexpr std::string_view kJobUidLabel = "kueue.x-k8s.io/job-uid";
inline constexpr std::string_view kOriginLabel = "kueue.x-k8s.io/multikueue-origin";

inline constexpr std::string_view kAdmissionGatesAnnotation = "kueue.x-k8s.io/admission-gated-by";
inline constexpr std::string_view kMinParallelismAnnotation = "kueue.x-k8s.io/job-min-parallelism";
inline constexpr std::string_view kEqualCompletionsAnnotation = "kueue.x-k8s.io/job-completions-equal-parallelism";
inline constexpr std::string_view kPrebuiltWorkloadAnnotation = "kueue.x-k8s.io/prebuilt-workload-name";
inline constexpr std::string_view kElasticAnnotation = "kueue.x-k8s.io/elastic-job";
inline constexpr std::string_view kReplacementForAnnotation = "kueue.x-k8s.io/workload-slice-replacement-for";
inline constexpr std::string_view kSliceNameAnnotation = "kueue.x-k8s.io/workload-slice-name";
inline constexpr std::string_view kPodGroupNameLabel = "kueue.x-k8s.io/pod-group-name";  ///< Or an annotation.
inline constexpr std::string_view kPodGroupCountAnnotation = "kueue.x-k8s.io/pod-group-total-count";
inline constexpr std::string_view kRoleHashAnnotation = "kueue.x-k8s.io/role-hash";

namespace detail {

[[nodiscard]] constexpr bool is_lower_or_digit(char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); }
[[nodiscard]] constexpr bool is_letter_or_digit(char c) { return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z'); }

[[nodiscard]] constexpr bool is_dns_part(std::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) { return is_lower_or_digit(c) || c == '-'; });
}

// What each format expects, for messages.
inline constexpr std::string_view kDnsLabelRule =
    "1 to 63 lower-case letters, digits and '-', with a letter or digit at each end";
inline constexpr std::string_view kSubdomainRule =
    "at most 253 lower-case letters, digits, '-' and '.', with a letter or digit at each end of each part";
inline constexpr std::string_view kLabelValueRule =
    "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at each end";
inline constexpr std::string_view kLabelKeyRule =
    "an optional DNS subdomain and '/', then 1 to 63 letters, digits, '-', '_' and '.', with a letter or digit at each "
    "end";

}  // namespace detail

[[nodiscard]] constexpr bool is_dns_label(std::string_view text) {
  return text.size() <= 63 && detail::is_dns_part(text);
}

[[nodiscard]] constexpr bool is_subdomain(std::string_view text) {
  if (text.size() > 253) return false;
  for (std::size_t dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.')) {
    if (!detail::is_dns_part(text.substr(0, dot))) return false;
    text.remove_prefix(dot + 1);
  }
  return detail::is_dns_part(text);
}

[[nodiscard]] constexpr bool is_label_value(std::string_view text) {
  if (text.empty()) return true;
  return text.size() <= 63 && detail::is_letter_or_digit(text.front()) && detail::is_letter_or_digit(text.back()) &&
         std::ranges::all_of(text,
                             [](char c) { return detail::is_letter_or_digit(c) || c == '-' || c == '_' || c == '.'; });
}

/// Resource names have this format too.
[[nodiscard]] constexpr bool is_label_key(std::string_view text) {
  if (const std::size_t slash = text.find('/'); slash != std::string_view::npos) {
    if (!is_subdomain(text.substr(0, slash))) return false;
    text.remove_prefix(slash + 1);
  }
  return !text.empty() && is_label_value(text);
}

}  // namespace allot::kube
