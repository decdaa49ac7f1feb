// Reading from text, for the reader's tests.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include "reader/manifest/manifest.hpp"

namespace allot::test {

/// What reading a text as the file `f` gave.
struct Reading {
  std::vector<cli::Manifest> manifests;
  cli::Diagnostics diagnostics;
  std::map<std::string, std::size_t> skipped;

  template <class T>
  [[nodiscard]] const T& only() const {
    INFO(to_string(diagnostics));
    REQUIRE(manifests.size() == 1);
    return std::get<T>(manifests[0].object);
  }
};

inline Reading read_text(std::string_view text, const cli::ManifestOptions& options = {}) {
  Reading reading;
  cli::ManifestReader reader(reading.diagnostics, options);
  reader.read(cli::Input::from_text("f", text),
              [&](cli::Manifest&& one) { reading.manifests.push_back(std::move(one)); });
  reading.skipped = reader.skipped();
  return reading;
}

/// `line code field` for each diagnostic, with a `?` after the code of a warning.
inline std::string summary(const cli::Diagnostics& diagnostics) {
  std::string text;
  for (const cli::Diagnostic& one : diagnostics.all()) {
    text += (text.empty() ? "" : "; ") + std::to_string(one.line) + ' ' + one.code;
    text += (one.severity == cli::Severity::kWarning ? "?" : "") + (one.field.empty() ? "" : ' ' + one.field);
  }
  return text;
}

inline bool mentions(const cli::Diagnostics& diagnostics, std::string_view words) {
  return to_string(diagnostics).find(words) != std::string::npos;
}

/// An object named `x` of one of Kueue's kinds. `rest` begins on line 4.
inline std::string kueue(const std::string& kind, const std::string& rest, const std::string& version = "v1beta2") {
  return "apiVersion: kueue.x-k8s.io/" + version + "\nkind: " + kind + "\nmetadata: {name: x}\n" + rest + '\n';
}

/// `rest` begins on line 3.
inline std::string configuration(const std::string& rest, const std::string& version = "v1beta2") {
  return "apiVersion: config.kueue.x-k8s.io/" + version + "\nkind: Configuration\n" + rest + '\n';
}

/// `part`, `times` over, with each `#` in it replaced by a running number.
inline std::string repeat(std::string_view part, std::size_t times) {
  std::string text;
  for (std::size_t index = 0; index < times; ++index) {
    for (const char c : part) text += c == '#' ? std::to_string(index) : std::string(1, c);
  }
  return text;
}

inline std::string utf16(std::u16string_view text, bool little_endian = true) {
  std::string bytes;
  for (const char16_t unit : u"\ufeff" + std::u16string(text)) {
    const auto low = static_cast<char>(unit & 0xff);
    const auto high = static_cast<char>(unit >> 8);
    bytes += little_endian ? std::string{low, high} : std::string{high, low};
  }
  return bytes;
}

class TemporaryFolder {
 public:
  TemporaryFolder() : path_((std::filesystem::temp_directory_path() / "allot-XXXXXX").string()) {
    REQUIRE(::mkdtemp(path_.data()) != nullptr);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string write(const std::string& name, std::string_view text) const {
    const std::filesystem::path file = std::filesystem::path(path_) / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
    return file.string();
  }

 private:
  std::string path_;
};

}  // namespace allot::test
