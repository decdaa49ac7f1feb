// The expected starts of a run's waiting workloads, as `queue` and `explain` both give them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "allot/analysis/expected_start.hpp"

#include "output/json_writer.hpp"
#include "waves/wave_runner.hpp"

namespace allot::cli {

using KubeStart = ExpectedStart<kube::Domain>;

/// It refers to the runner, which must outlive it and stay as it is.
class Starts {
 public:
  Starts(const WaveRunner& runner, const StartForecastOptions& options);

  [[nodiscard]] const std::vector<KubeStart>& all() const { return forecast_.workloads; }
  [[nodiscard]] Rest rest() const { return forecast_.rest; }
  /// Null unless the workload waits.
  [[nodiscard]] const KubeStart* find(const std::string& key) const;

  /// For a table: `2026-03-02 12:00 (in 9h)`, `unknown` or `never`.
  [[nodiscard]] std::string when(const KubeStart& start) const;
  /// For a table: what it waits for.
  [[nodiscard]] std::string why(const KubeStart& start) const;
  /// Both, with all whose ends lead up to it. Requires a known start.
  [[nodiscard]] std::string sentence(const KubeStart& start) const;

  /// `outlook`, `waitsFor` and, where they apply, `start`, `startsInSeconds`, `otherHolders` and `behind`.
  void write_fields(JsonWriter& json, const KubeStart& start) const;

 private:
  [[nodiscard]] std::string names(const KubeStart& start, const std::vector<std::string>& keys, std::size_t more) const;
  [[nodiscard]] std::vector<std::string> ends_before(const KubeStart& start) const;

  const WaveRunner& runner_;
  StartForecast<kube::Domain> forecast_;
  absl::flat_hash_map<std::string_view, const KubeStart*> by_key_;
};

}  // namespace allot::cli
