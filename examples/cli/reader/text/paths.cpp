#include "reader/text/paths.hpp"

#include <algorithm>
#include <filesystem>
#include <vector>

#include "reader/text/text.hpp"

namespace allot::cli::detail {
namespace {

namespace fs = std::filesystem;

bool has_known_ending(const fs::path& path) {
  std::string name = lower_case(path.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json") || name.ends_with(".jsonl");
}

}  // namespace

bool is_folder(const std::string& path) {
  std::error_code ignored;  // Opening the path will say what is wrong with it.
  return path != "-" && fs::is_directory(path, ignored);
}

std::vector<std::string> files_below(const std::string& folder) {
  std::vector<std::string> files;
  try {
    for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
      if (entry->path().filename().string().starts_with('.')) {
        entry.disable_recursion_pending();
      } else if (has_known_ending(entry->path()) && !entry->is_directory() && !entry->is_other()) {
        files.push_back(entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw ReadError(
        {.code = code::kUnreadable, .file = folder, .message = "cannot be listed: " + error.code().message()});
  }
  if (files.empty()) {
    throw ReadError({.code = code::kUnreadable,
                     .file = folder,
                     .message = "is a folder without any .yaml, .yml, .json or .jsonl file"});
  }
  std::ranges::sort(files);
  return files;
}

void for_each_input(const std::string& path, Diagnostics& diagnostics, const std::function<void(Input)>& read) {
  report_failure(path, diagnostics, [&] {
    for (const std::string& file : is_folder(path) ? files_below(path) : std::vector{path}) {
      if (!diagnostics.full()) report_failure(file, diagnostics, [&] { read(Input::open(file)); });
    }
  });
}

}  // namespace allot::cli::detail
