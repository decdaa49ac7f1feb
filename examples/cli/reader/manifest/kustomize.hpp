// Folders that are kept for kustomize. Nothing is rendered here, but a patch must not pass for a whole object.
#pragma once

#include <map>
#include <set>
#include <string>

#include "reader/document/document.hpp"
#include "reader/text/diagnostics.hpp"

namespace allot::cli::detail {

class Field;

/// Its `kind` may be left out, so the file's name counts too.
[[nodiscard]] bool is_kustomization(Node document, const std::string& file);

/// Warns if it would change the objects in ways that no patch file shows.
void check_kustomization(const Field& kustomization, const std::string& file);

class Kustomizations {
 public:
  /// Whether a Kustomization in or above its folder lists `file` as a patch. If so, it warns.
  [[nodiscard]] bool leaves_out(const std::string& file, Diagnostics& diagnostics);

 private:
  std::map<std::string, std::set<std::string>> patches_by_folder_;
};

}  // namespace allot::cli::detail
