#include "reader/trace/placement.hpp"

#include <utility>

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "allot/kube/api/names.hpp"

#include "reader/text/text.hpp"
#include "reader/trace/cells.hpp"
#include "reader/trace/trace.hpp"

namespace allot::cli {
namespace {

std::vector<std::string> entries_of(std::string_view cell) {
  return absl::StrSplit(absl::StrReplaceAll(std::string(cell), {{" = ", "="}}), absl::ByAnyChar(",;| \t\r\n"),
                        absl::SkipEmpty());
}

}  // namespace

std::optional<kube::Toleration> parse_toleration(std::string_view text) {
  const std::pair<std::string, std::string> taint = absl::StrSplit(std::string(text), absl::MaxSplits(':', 1));
  const std::pair<std::string, std::string> label = absl::StrSplit(taint.first, absl::MaxSplits('=', 1));
  const std::string& effect = taint.second;
  if (!kube::is_label_key(label.first) || !kube::is_label_value(label.second) ||
      !(effect.empty() || effect == "NoSchedule" || effect == "PreferNoSchedule" || effect == "NoExecute")) {
    return std::nullopt;
  }
  return kube::Toleration{
      .key = label.first, .op = label.second.empty() ? "Exists" : "Equal", .value = label.second, .effect = effect};
}

std::vector<std::string> detail::parse_flavors(std::string_view cell) { return entries_of(lower_case(cell)); }

Labels detail::parse_node_selector(std::string_view cell) {
  Labels labels;
  for (const std::string& entry : entries_of(cell)) {
    const std::pair<std::string, std::string> label = absl::StrSplit(entry, absl::MaxSplits('=', 1));
    if (label.first == entry || !kube::is_label_key(label.first) || !kube::is_label_value(label.second) ||
        labels.insert(label).first->second != label.second) {
      throw CellError("expected labels, each once, such as example.com/model=h100");
    }
  }
  return labels;
}

std::vector<kube::Toleration> detail::parse_tolerations(std::string_view cell) {
  const std::vector<std::string> entries = entries_of(cell);
  std::vector<kube::Toleration> tolerations;
  tolerations.reserve(entries.size());
  for (const std::string& entry : entries) {
    std::optional<kube::Toleration> toleration = parse_toleration(entry);
    if (!toleration) throw CellError("expected taints as KEY[=VALUE][:EFFECT], such as spot=true:NoSchedule");
    tolerations.push_back(std::move(*toleration));
  }
  return tolerations;
}

std::string detail::parse_topology_level(std::string_view cell) {
  if (!kube::is_label_key(cell)) throw CellError("expected the node label of a level, such as example.com/rack");
  return std::string(cell);
}

}  // namespace allot::cli
