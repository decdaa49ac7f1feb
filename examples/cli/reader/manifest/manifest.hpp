// Manifests, dumps and watch streams, as `kubectl` reads and writes them: docs/input.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/options.hpp"

#include "reader/manifest/decode.hpp"
#include "reader/manifest/kustomize.hpp"
#include "reader/text/diagnostics.hpp"
#include "reader/text/input.hpp"
#include "reader/text/source.hpp"

namespace allot::cli {

/// The `type` of the watch event that brought an object.
enum class Change : std::uint8_t { kNone, kAdded, kModified, kDeleted };

/// A valid object, with the defaults of the API server. Its name is empty if it has a `generateName` only.
struct Manifest {
  Object object{};
  Source source{};
  Change change = Change::kNone;
  std::string json{};  ///< With `ManifestOptions::keep_json`: all of it as it was given, with its kind and API version.
  bool embedded = false;  ///< A Configuration within another object, or within Helm values.
};

/// An object that was reported instead of being handed over. Its names are the file's bytes, and may be invalid.
struct RefusedObject {
  std::string kind{};
  std::string ns{};  ///< Empty for a kind that has no namespace.
  std::string name{};

  friend bool operator==(const RefusedObject&, const RefusedObject&) = default;
};

struct ManifestOptions {
  std::string default_namespace = "default";
  Improvements improvements{};  ///< Some widen what is valid.
  bool endless = false;         ///< For a watch: the limit on an input's size holds for each document instead.
  /// As `kubectl apply`: an unknown field is an error, and not a warning. Objects that a server has stored are exempt.
  bool strict = false;
  bool keep_json = false;
  /// Is offered the feature gates that are set outside a Configuration, for `flip_gate`. Those not taken draw a
  /// warning.
  std::function<bool(std::string_view)> take_gate{};
};

using ManifestHandler = std::function<void(Manifest&&)>;

/// Reads any number of inputs. Each object goes to the handler as soon as it has been read, in the order of the input;
/// one with an error is reported instead. Reading goes on after an error where it can, so check `diagnostics.ok()`
/// before showing a result.
class ManifestReader {
 public:
  explicit ManifestReader(Diagnostics& diagnostics, ManifestOptions options = {})
      : diagnostics_(diagnostics), options_(std::move(options)) {}

  /// `path` is a file, a folder or `-`.
  void read(const std::string& path, const ManifestHandler& handler);
  void read(Input input, const ManifestHandler& handler);

  /// How many objects of each unrelated kind were passed over. The kinds are printable.
  [[nodiscard]] const std::map<std::string, std::size_t>& skipped() const { return skipped_; }

  /// So that a reference to one of these need not be reported as well.
  [[nodiscard]] const std::vector<RefusedObject>& refused() const { return refused_; }

 private:
  void read_input(Input input, bool found, Diagnostics& diagnostics, const ManifestHandler& handler);
  void read_found(const std::string& file, const ManifestHandler& handler);

  Diagnostics& diagnostics_;
  ManifestOptions options_;
  std::map<std::string, std::size_t> skipped_;
  std::vector<RefusedObject> refused_;
  detail::Kustomizations kustomizations_;
};

}  // namespace allot::cli
