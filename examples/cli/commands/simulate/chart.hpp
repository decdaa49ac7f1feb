// A level over time, as an SVG picture.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "allot/analysis/simulation.hpp"

namespace allot::cli {

struct Curve {
  const char* style = "a";
  const Simulation* simulation = nullptr;
  const std::vector<double>* means = nullptr;
  double nominal = 0;
};

struct TimeAxis {
  Time start{};
  Seconds period{};
  bool dated = false;  ///< If not, its labels are the time since the start.
};

enum class ChartSize : std::uint8_t { kSmall, kWide };

/// With no resource, the curves count jobs.
void write_chart(const std::vector<Curve>& curves, std::string_view resource, const TimeAxis& axis, ChartSize size,
                 std::ostream& out);

[[nodiscard]] std::string html_text(std::string_view text);

}  // namespace allot::cli
