#include "reader/manifest/kustomize.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include <absl/strings/str_format.h>

#include "reader/manifest/field.hpp"

namespace allot::cli::detail {
namespace {

constexpr auto kKustomizationFiles =
    std::to_array<std::string_view>({"kustomization.yaml", "kustomization.yml", "Kustomization"});
constexpr auto kPatchLists = std::to_array<std::string_view>({"patches", "patchesStrategicMerge", "patchesJson6902"});

// Empty for a patch that is written in place.
std::string_view patch_file(Node patch) {
  const std::string_view text = (patch.is_map() ? patch["path"] : patch).text();
  return text.find('\n') == std::string_view::npos ? text : "";
}

std::set<std::string> patches_listed_in(const std::filesystem::path& folder) {
  std::set<std::string> files;
  const auto collect = [&](Node root) {
    for (const std::string_view list : kPatchLists) {
      for (const Node patch : root[list]) files.insert((folder / patch_file(patch)).lexically_normal().string());
    }
  };
  for (const std::string_view name : kKustomizationFiles) {
    std::error_code absent;
    if (!is_regular_file(folder / name, absent)) continue;
    Diagnostics ignored;  // One that cannot be read lists nothing.
    report_failure("", ignored, [&] {
      Input input = Input::open((folder / name).string());
      parse_documents(input, {.on_document = collect});
    });
  }
  return files;
}

std::string render_advice(const std::filesystem::path& folder) {
  return absl::StrFormat("to have it count, render the folder and give the output of kubectl kustomize %s",
                         folder.empty() ? "." : folder.string());
}

}  // namespace

bool is_kustomization(Node document, const std::string& file) {
  if (document["apiVersion"].text().starts_with("kustomize.config.k8s.io/")) return true;
  const std::string_view kind = document["kind"].text();
  return (kind.empty() || kind == "Kustomization") &&
         std::ranges::find(kKustomizationFiles, std::filesystem::path(file).filename().string()) !=
             kKustomizationFiles.end();
}

void check_kustomization(const Field& kustomization, const std::string& file) {
  static constexpr auto kTransformers =
      std::to_array<std::string_view>({"namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations",
                                       "labels", "replacements", "transformers", "helmCharts"});
  for (const Node member : kustomization.node()) {
    const bool inline_patch = std::ranges::find(kPatchLists, member.key()) != kPatchLists.end() &&
                              std::ranges::any_of(member, [](Node patch) { return patch_file(patch).empty(); });
    if (!inline_patch && std::ranges::find(kTransformers, member.key()) == kTransformers.end()) continue;
    kustomization.at(member).warn(code::kUnapplied,
                                  "is not applied; " + render_advice(std::filesystem::path(file).parent_path()));
    return;
  }
}

bool Kustomizations::leaves_out(const std::string& file, Diagnostics& diagnostics) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(file, ignored).lexically_normal();
  for (std::filesystem::path folder = whole; file != "-" && folder.has_relative_path();) {
    folder = folder.parent_path();
    const auto [entry, fresh] = patches_by_folder_.try_emplace(folder.string());
    if (fresh) entry->second = patches_listed_in(folder);
    if (!entry->second.contains(whole.string())) continue;
    const bool relative = std::filesystem::path(file).is_relative();
    diagnostics.add({Severity::kWarning, code::kUnapplied, file, 0, "",
                     "is a patch of a Kustomization, and is left out; " +
                         render_advice(relative ? proximate(folder, ignored) : folder)});
    return true;
  }
  return false;
}

}  // namespace allot::cli::detail
