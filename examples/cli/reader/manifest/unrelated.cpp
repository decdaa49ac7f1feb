#include "reader/manifest/unrelated.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "reader/text/input.hpp"

namespace allot::cli::detail {
namespace {

// What the text of a file shows, since it could not be parsed.
struct Signs {
  bool kueue = false;
  bool core_kind = false;  // One that bears on queues without naming Kueue.
  bool templated = false;
};

bool declares_core_kind(std::string_view text) {
  static constexpr auto kCoreKinds =
      std::to_array<std::string_view>({"Job", "LimitRange", "Namespace", "Node", "PriorityClass", "RuntimeClass"});
  for (std::size_t at = text.find("kind"); at != std::string_view::npos; at = text.find("kind", at + 1)) {
    std::string_view word = text.substr(at + 4, 32);
    word.remove_prefix(std::min(word.find_first_not_of("\"': \t"), word.size()));
    word = word.substr(0, word.find_first_of("\"', \t\r\n}"));
    if (std::ranges::find(kCoreKinds, word) != kCoreKinds.end()) return true;
  }
  return false;
}

Signs signs_in(const std::string& file) {
  constexpr std::size_t kOverlap = 64;
  Signs signs;
  for (Input input = Input::open(file); input.fill();) {
    const std::string_view text = input.buffered();
    const auto holds = [text](std::string_view part) { return text.find(part) != std::string_view::npos; };
    signs.kueue = signs.kueue || holds("kueue.x-k8s.io") || holds("kueue.openshift.io") || holds("ClusterQueue") ||
                  holds("LocalQueue") || holds("ResourceFlavor");
    signs.core_kind = signs.core_kind || declares_core_kind(text);
    signs.templated = signs.templated || holds("{{");
    input.consume(text.size() - std::min(text.size(), kOverlap));
  }
  return signs;
}

bool is_chart_template(const std::string& file) {
  std::error_code ignored;
  for (auto folder = std::filesystem::absolute(file, ignored).lexically_normal().parent_path();
       folder.has_relative_path(); folder = folder.parent_path()) {
    if (folder.filename() == "templates" && exists(folder.parent_path() / "Chart.yaml", ignored)) return true;
  }
  return false;
}

}  // namespace

bool report_if_related(const std::string& file, const Diagnostics& faults, Diagnostics& diagnostics) {
  const auto error = std::ranges::find(faults.all(), Severity::kError, &Diagnostic::severity);
  if (error != faults.all().end() && error->line != 0) {  // Without a line, its text is not to be had.
    const Signs signs = signs_in(file);
    const bool in_chart = signs.templated && is_chart_template(file);
    if (in_chart || (signs.templated && !signs.kueue && error->code == code::kUnrendered)) {
      if (signs.kueue || (signs.core_kind && !in_chart)) {
        diagnostics.add({Severity::kWarning, signs.kueue ? code::kUnrendered : code::kIgnored, file, error->line, "",
                         "is a template, and is left out; to have it count, give the output of helm template"});
      }
      return false;
    }
    if (!signs.kueue && !signs.core_kind) return false;
  }
  diagnostics.add_all(faults);
  return true;
}

}  // namespace allot::cli::detail
