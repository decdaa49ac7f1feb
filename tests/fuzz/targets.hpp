// What the fuzzers run. Besides crashing, a target fails by throwing `std::logic_error` for a broken promise.
#pragma once

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <string_view>

#include "allot/kube/quantity.hpp"

#include "reader/manifest/manifest.hpp"
#include "reader/scenario/scenario.hpp"
#include "reader/text/text.hpp"
#include "reader/trace/trace.hpp"

namespace allot::fuzz {

inline void require(bool kept, const char* promise) {
  if (!kept) throw std::logic_error(promise);
}

inline void check_diagnostics(const cli::Diagnostics& diagnostics) {
  for (const cli::Diagnostic& diagnostic : diagnostics.all()) {
    const std::string text = diagnostic.field + diagnostic.message;
    require(!diagnostic.code.empty() && !diagnostic.message.empty(), "a diagnostic has a code and a message");
    require(cli::printable(text) == text, "a diagnostic is printable");
  }
}

// Each target returns whether its input was accepted.

inline bool manifests(std::string_view text) {
  cli::Diagnostics diagnostics;
  cli::ManifestReader(diagnostics).read(cli::Input::from_text("input", text), [](cli::Manifest&& manifest) {
    const kube::ObjectMeta* metadata = cli::metadata_of(manifest.object);
    require(metadata == nullptr || !metadata->name.empty() || !metadata->generate_name.empty(), "an object has a name");
    require(manifest.source.line_of("spec.podSets[0].count") > 0, "every path has a line");
  });
  check_diagnostics(diagnostics);
  return diagnostics.ok();
}

inline bool scenarios(std::string_view text) {
  cli::Diagnostics diagnostics;
  const auto check = [](cli::Scenario&& scenario) {
    require(std::ranges::is_sorted(scenario.steps, {}, &cli::Step::at), "time never goes back");
  };
  cli::read_scenarios(cli::Input::from_text("input", text), check, diagnostics);
  check_diagnostics(diagnostics);
  return diagnostics.ok();
}

/// Leading lines that begin with `!` are mappings.
inline bool traces(std::string_view text) {
  cli::TraceOptions options;
  for (std::size_t end = text.find('\n'); text.starts_with('!') && end != std::string_view::npos;
       end = text.find('\n')) {
    options.mappings.emplace_back(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
  }
  cli::Diagnostics diagnostics;
  const cli::Trace trace = cli::read_trace(cli::Input::from_text("input", text), options, diagnostics);
  check_diagnostics(diagnostics);
  require(trace.rows.empty() != diagnostics.ok(), "there are rows or errors, and not both");
  for (const cli::TraceRow& row : trace.rows) {
    const cli::TraceShape& shape = trace.shapes.at(row.shape);
    require(!row.name.empty() && shape.count > 0 && row.runtime >= Seconds{0}, "a row can be run");
    require(std::ranges::all_of(shape.requests, [](const auto& request) { return request.amount > 0; }),
            "requests are positive");
  }
  return diagnostics.ok();
}

inline bool quantity(std::string_view text) {
  const auto parsed = kube::Quantity::parse(text);
  if (!parsed) return false;
  const kube::Quantity value = *parsed;
  require(value + kube::Quantity() == value && value * kube::Quantity(1) == value, "0 and 1 are neutral");
  require(value.sign() <= 0 || (value.to_amount("memory") > 0 && value.to_amount("cpu") >= value.to_amount("memory")),
          "amounts round up");
  require((value + value).sign() == value.sign() && (value * value).sign() >= 0, "arithmetic keeps the sign");
  // Past 64 bits the canonical text may be capped, or longer than `parse` allows.
  if (value < kube::Quantity(kUnlimited) && value > kube::Quantity(-kUnlimited)) {
    const auto again = kube::Quantity::parse(to_string(value));
    require(again && *again == value, "the canonical text reads back");
  }
  return true;
}

struct Target {
  std::string_view name;
  bool (*run)(std::string_view text);
};

inline constexpr std::array kTargets{Target{"manifests", manifests}, Target{"scenarios", scenarios},
                                     Target{"traces", traces}, Target{"quantity", quantity}};

}  // namespace allot::fuzz
