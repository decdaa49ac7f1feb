// A pod set's topology request, from the annotations of its pod template: docs/rules/job-types.md 3.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <range/v3/algorithm/stable_sort.hpp>

#include "allot/kube/api/conditions.hpp"
#include "allot/kube/api/selectors.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/kube/validate/detail/report.hpp"
#include "allot/kube/workload.hpp"

namespace allot::kube::detail {

inline constexpr std::string_view kRequiredTopology = "kueue.x-k8s.io/podset-required-topology";
inline constexpr std::string_view kPreferredTopology = "kueue.x-k8s.io/podset-preferred-topology";
inline constexpr std::string_view kUnconstrainedTopology = "kueue.x-k8s.io/podset-unconstrained-topology";
inline constexpr std::string_view kPodSetGroup = "kueue.x-k8s.io/podset-group-name";
inline constexpr std::string_view kSliceTopology = "kueue.x-k8s.io/podset-slice-required-topology";
inline constexpr std::string_view kSliceSize = "kueue.x-k8s.io/podset-slice-size";
inline constexpr std::string_view kSliceLayers = "kueue.x-k8s.io/podset-slice-required-topology-constraints";
inline constexpr std::string_view kPodIndexOffset = "kueue.x-k8s.io/pod-index-offset";

/// What a kind adds to its pod sets: the label by which their pods are ranked.
[[nodiscard]] inline TopologyRequest indexed_by(std::string_view label) {
  return {.pod_index_label = std::string(label)};
}

/// Reads the JSON `[{"topology": "rack", "size": 4}, ...]`. Neither value has a use for escapes or nesting.
class SliceLayerParser {
 public:
  explicit SliceLayerParser(std::string_view text) : rest_(text) {}

  [[nodiscard]] std::optional<std::vector<SliceConstraint>> parse() && {
    std::vector<SliceConstraint> layers;
    const bool valid = sequence('[', ']', [&] {
      SliceConstraint& layer = layers.emplace_back();
      return sequence('{', '}', [&] { return member(layer); });
    });
    return valid && without_blanks(rest_).empty() ? std::optional(std::move(layers)) : std::nullopt;
  }

 private:
  bool take(char expected) {
    rest_ = without_blanks(rest_);
    const bool found = rest_.starts_with(expected);
    if (found) rest_.remove_prefix(1);
    return found;
  }

  std::string_view until(std::string_view ends) {
    const std::string_view text = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(text.size());
    return text;
  }

  template <class Item>
  bool sequence(char open, char close, Item item) {
    if (!take(open)) return false;
    if (take(close)) return true;
    do {
      if (!item()) return false;
    } while (take(','));
    return take(close);
  }

  bool member(SliceConstraint& layer) {
    if (!take('"')) return false;
    const std::string key = lower_case(until("\""));
    if (!take('"') || !take(':')) return false;
    if (take('"')) {
      const std::string_view text = until("\"");
      if (key == "topology") layer.topology = text;
      return key != "size" && take('"');
    }
    const std::optional<std::int64_t> number = parse_integer(without_blanks(until(",}")));
    if (key == "size" && number) layer.size = clamp32(*number);
    return key == "size" ? number == layer.size : key != "topology";
  }

  std::string_view rest_;
};

[[nodiscard]] inline bool names_a_topology(const TopologyRequest& request) {
  return !request.required.empty() || !request.preferred.empty() || request.unconstrained ||
         !request.pod_set_slice_required_topology.empty() || !request.slice_constraints.empty();
}

/// Adds to what the kind has put in `request`, unless that asks for something itself.
inline void read_topology(const Labels& annotations, std::optional<TopologyRequest>& request) {
  if (annotations.empty() || (request && names_a_topology(*request))) return;
  TopologyRequest read = request.value_or(TopologyRequest());
  read.required = value_of(annotations, kRequiredTopology);
  if (read.required.empty()) read.preferred = value_of(annotations, kPreferredTopology);
  if (read.required.empty() && read.preferred.empty()) {
    read.unconstrained = parse_boolean(value_of(annotations, kUnconstrainedTopology));
  } else {
    read.pod_set_group_name = value_of(annotations, kPodSetGroup);
  }
  const std::optional<std::int64_t> size = parse_integer(value_of(annotations, kSliceSize));
  if (const auto layers = label_of(annotations, kSliceLayers)) {
    read.slice_constraints = SliceLayerParser(*layers).parse().value_or(std::vector<SliceConstraint>());
  } else if (size && annotations.contains(kSliceTopology)) {
    read.pod_set_slice_required_topology = value_of(annotations, kSliceTopology);
    read.pod_set_slice_size = clamp32(*size);
  }
  if (read != TopologyRequest()) request = std::move(read);
}

/// Returns the size of the outermost slice, or 0.
inline std::int64_t check_slice_layers(Report& report, const Path& path, std::string_view text) {
  const std::optional<std::vector<SliceConstraint>> layers = SliceLayerParser(text).parse();
  report.expect(layers.has_value(), path, text, R"(a JSON list such as [{"topology": "rack", "size": 4}])");
  if (!layers) return 0;
  report.entries(path, layers->size(), 1, 3);
  report.distinct(path, *layers, &SliceConstraint::topology);
  std::int32_t outer = 0;
  for (const SliceConstraint& layer : *layers) {
    report.label_key(path, layer.topology);
    if (layer.size < 1 || outer % layer.size != 0) {
      report.fail(path, "has the size ", layer.size, "; expected one above 0 that divides the size before it");
    }
    outer = std::max(layer.size, 0);
  }
  return layers->empty() ? 0 : layers->front().size;
}

inline void check_slices(Report& report, const Path& path, const Labels& annotations,
                         std::optional<std::int32_t> pods) {
  const auto size = label_of(annotations, kSliceSize);
  const auto layers = label_of(annotations, kSliceLayers);
  const bool level = annotations.contains(kSliceTopology);
  if (size.has_value() != level) {
    report.fail(path[size ? kSliceSize : kSliceTopology], "needs ", size ? kSliceTopology : kSliceSize, " beside it");
  }
  std::int64_t outermost = 0;
  if (size) {
    outermost = parse_integer(*size).value_or(0);
    report.expect(outermost > 0 && outermost == clamp32(outermost), path[kSliceSize], *size, "a whole number above 0");
  }
  if (layers) {
    if (size || level) report.fail(path[kSliceLayers], "is set; expected either it, or a slice's topology and size");
    outermost = check_slice_layers(report, path[kSliceLayers], *layers);
  }
  if (pods && outermost > *pods) {
    report.fail(path[layers ? kSliceLayers : kSliceSize], "asks for slices of ", outermost,
                " pods; expected at most the number of pods (", *pods, ")");
  }
}

/// Check 1 and, with `pods`, check 2. `path` is that of the annotations.
inline void check_topology_annotations(Report& report, const Path& path, const Labels& annotations,
                                       std::optional<std::int32_t> pods) {
  if (annotations.empty()) return;
  const bool level = annotations.contains(kRequiredTopology) || annotations.contains(kPreferredTopology);
  if (annotations.count(kRequiredTopology) + annotations.count(kPreferredTopology) +
          annotations.count(kUnconstrainedTopology) >
      1) {
    report.fail(path, "asks for a topology in several ways; expected one of ", kRequiredTopology, ", ",
                kPreferredTopology, " and ", kUnconstrainedTopology);
  }
  for (const std::string_view key : {kRequiredTopology, kPreferredTopology, kSliceTopology}) {
    if (const auto value = label_of(annotations, key)) report.label_key(path[key], *value);
  }
  if (const auto value = label_of(annotations, kUnconstrainedTopology)) {
    report.expect(parse_boolean(*value).has_value(), path[kUnconstrainedTopology], *value, "true or false");
  }
  check_slices(report, path, annotations, pods);
  const auto group = label_of(annotations, kPodSetGroup);
  if (!group) return;
  report.expect(!parse_integer(*group), path[kPodSetGroup], *group, "a name that is not a number");
  if (!level) report.fail(path[kPodSetGroup], "needs ", kRequiredTopology, " or ", kPreferredTopology, " beside it");
  if (annotations.contains(kSliceTopology) || annotations.contains(kSliceSize) || annotations.contains(kSliceLayers)) {
    report.fail(path[kPodSetGroup], "is set; expected none on a pod set that is cut into slices");
  }
}

/// The three checks, over the pod templates of one job. It refers to their annotations.
class TopologyChecks {
 public:
  explicit TopologyChecks(Report& report) : report_(&report) {}

  void add(const Path& pod_template, const Labels& annotations, std::int32_t pods) {
    if (annotations.empty()) return;
    const Path path = pod_template / "metadata.annotations";
    check_topology_annotations(*report_, path, annotations, pods);
    if (annotations.contains(kPodSetGroup)) members_.push_back({path[kPodSetGroup].text(), &annotations, pods});
  }

  /// Check 3, which not every kind has.
  void check_groups() {
    const auto group = [](const Member& member) { return value_of(*member.annotations, kPodSetGroup); };
    ranges::stable_sort(members_, std::less(), group);
    for (const Member& member : members_) {
      const auto pair = std::ranges::equal_range(members_, group(member), {}, group);
      const auto same = [&pair](std::string_view key) {
        return value_of(*pair.front().annotations, key) == value_of(*pair.back().annotations, key);
      };
      const Path path(member.path.c_str());
      if (pair.size() != 2) {
        report_->fail(path, "names a group of ", pair.size(), " pod sets; expected exactly 2");
      } else if (pair.front().pods != 1 && pair.back().pods != 1) {
        report_->fail(path, "names a group without a leader; expected one of its pod sets to have exactly 1 pod");
      } else if (!same(kRequiredTopology) || !same(kPreferredTopology)) {
        report_->fail(path, "names a group whose pod sets ask for different topologies; expected the same");
      }
    }
  }

 private:
  struct Member {
    std::string path;
    const Labels* annotations;
    std::int32_t pods;
  };

  Report* report_;
  std::vector<Member> members_;
};

}  // namespace allot::kube::detail
