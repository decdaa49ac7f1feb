// Label selectors, taints and node affinity: docs/rules/flavors.md 4 and docs/rules/cycle.md 3.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/kube/api/meta.hpp"
#include "allot/kube/api/names.hpp"
#include "allot/kube/api/pod.hpp"
#include "allot/kube/detail/text.hpp"
#include "allot/model/domain.hpp"

namespace allot::kube {
namespace detail {

[[nodiscard]] inline std::optional<std::string_view> label_of(const Labels& labels, std::string_view key) {
  const auto found = labels.find(key);
  return found == labels.end() ? std::nullopt : std::optional<std::string_view>(found->second);
}

[[nodiscard]] inline bool well_formed(const Requirement& rule) {
  if (!std::ranges::all_of(rule.values, is_label_value)) return false;
  if (rule.op == "In" || rule.op == "NotIn") return !rule.values.empty();
  if (rule.op == "Exists" || rule.op == "DoesNotExist") return rule.values.empty();
  return (rule.op == "Gt" || rule.op == "Lt") && rule.values.size() == 1 && parse_integer(rule.values.front());
}

/// `op` is `Gt` or `Lt`.
[[nodiscard]] inline bool compares(std::optional<std::int64_t> a, std::string_view op, std::optional<std::int64_t> b) {
  return a && b && (op == "Gt" ? *a > *b : *a < *b);
}

[[nodiscard]] inline bool holds(const Requirement& rule, std::optional<std::string_view> label) {
  if (rule.op == "Exists") return label.has_value();
  if (rule.op == "DoesNotExist") return !label;
  if (rule.op == "In" || rule.op == "NotIn") {
    return (label && std::ranges::find(rule.values, *label) != rule.values.end()) == (rule.op == "In");
  }
  return label && well_formed(rule) && compares(parse_integer(*label), rule.op, parse_integer(rule.values.front()));
}

template <class Lookup>
[[nodiscard]] bool selects(const LabelSelector& selector, Lookup label) {
  return std::ranges::all_of(selector.match_labels,
                             [&](const auto& wanted) { return label(wanted.first) == wanted.second; }) &&
         std::ranges::all_of(selector.match_expressions,
                             [&](const Requirement& rule) { return holds(rule, label(rule.key)); });
}

/// Kubernetes gives every namespace its name as a label.
[[nodiscard]] inline bool selects_namespace(const LabelSelector& selector, std::string_view name,
                                            const Labels& labels) {
  return selects(selector, [&](std::string_view key) {
    return key == "kubernetes.io/metadata.name" ? std::optional(name) : label_of(labels, key);
  });
}

/// Only the keys that the flavor has count.
[[nodiscard]] inline Eligibility judge_affinity(const std::vector<NodeSelectorTerm>& terms, const Labels& labels) {
  bool malformed = false;
  for (const NodeSelectorTerm& term : terms) {
    bool matches = true;
    for (const Requirement& rule : term.match_expressions) {
      const std::optional<std::string_view> label = label_of(labels, rule.key);
      if (!label) continue;
      const bool usable = well_formed(rule);
      malformed |= !usable;
      matches &= usable && holds(rule, label);
    }
    if (matches) return Eligibility::kEligible;
  }
  if (terms.empty()) return Eligibility::kEligible;
  return malformed ? Eligibility::kMalformed : Eligibility::kIneligible;
}

}  // namespace detail

[[nodiscard]] inline bool matches(const LabelSelector& selector, const Labels& labels) {
  return detail::selects(selector, [&labels](std::string_view key) { return detail::label_of(labels, key); });
}

[[nodiscard]] inline bool tolerates(const Toleration& toleration, const Taint& taint) {
  if (!toleration.effect.empty() && toleration.effect != taint.effect) return false;
  if (!toleration.key.empty() && toleration.key != taint.key) return false;
  if (toleration.op.empty() || toleration.op == "Equal") return toleration.value == taint.value;
  if (toleration.op != "Gt" && toleration.op != "Lt") return toleration.op == "Exists";
  const auto canonical = [](const std::string& text) {
    const std::optional<std::int64_t> value = detail::parse_integer(text);
    return value && std::to_string(*value) == text ? value : std::nullopt;
  };
  return detail::compares(canonical(taint.value), toleration.op, canonical(toleration.value));
}

}  // namespace allot::kube
