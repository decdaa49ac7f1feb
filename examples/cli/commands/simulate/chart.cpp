#include "commands/simulate/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ostream>
#include <utility>

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "commands/simulate/study.hpp"
#include "output/format.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t kHour = 3600;
constexpr std::int64_t kDay = 24 * kHour;

// A round number at or above `value`, whose half is round too.
double round_ceiling(double value) {
  if (value <= 0) return 1;
  const double power = std::pow(10, std::floor(std::log10(value)));
  for (const double factor : {1.0, 2.0, 3.0, 4.0, 6.0, 8.0}) {
    if (factor * power >= value) return factor * power;
  }
  return 10 * power;
}

// The shortest round step of which `most` cover the period.
std::int64_t tick_step(Seconds period, std::int64_t most) {
  static constexpr auto kSteps =
      std::to_array<std::int64_t>({1, 5, 15, 60, 300, 900, kHour / 2, kHour, 2 * kHour, 3 * kHour, 6 * kHour,
                                   12 * kHour, kDay, 2 * kDay, 4 * kDay});
  for (const std::int64_t step : kSteps) {
    if (period.count() / step < most) return step;
  }
  std::int64_t step = 7 * kDay;
  while (period.count() / step >= most) step *= 2;
  return step;
}

std::string date_label(std::int64_t time, std::int64_t step) {
  const char* format = step < 60 ? "%H:%M:%S" : "%H:%M";
  if (time % kDay == 0) format = step > 50 * kDay ? "%b %E4Y" : "%b %e";
  return absl::FormatTime(format, absl::FromUnixSeconds(time), absl::UTCTimeZone());
}

class Chart {
 public:
  Chart(const std::vector<Curve>& curves, std::string_view resource, const TimeAxis& axis, ChartSize size)
      : axis_(axis), width_(size == ChartSize::kWide ? 1100 : 400), height_(size == ChartSize::kWide ? 280 : 170) {
    double peak = 0;
    double nominal = 0;
    for (const Curve& curve : curves) {
      for (const double mean : *curve.means) peak = std::max(peak, mean);
      nominal = std::max(nominal, curve.nominal);
    }
    // A quota far above all use would flatten the curves.
    const double highest = nominal <= 10 * peak ? std::max(peak, nominal) : peak;
    choose_unit(resource, highest);
    top_ = round_ceiling(highest / unit_) * unit_;
  }

  void open(std::string_view title, std::ostream& out) const {
    out << absl::StreamFormat(R"(<figure><figcaption>%1$s</figcaption><svg viewBox="0 0 %2$g %3$g" role="img" )"
                              R"(aria-label="%1$s over time">)",
                              html_text(title), width_, height_);
    for (const double part : {0.0, 0.5, 1.0}) {
      const double level = y(top_ * part);
      out << absl::StreamFormat(R"(<line x1="%g" x2="%g" y1="%.1f" y2="%.1f"/>)", kLeft, width_ - kRight, level, level);
      out << absl::StreamFormat(R"(<text x="%g" y="%.1f" text-anchor="end">%s%s</text>)", kLeft - 5, level + 4,
                                format_rounded(top_ * part / unit_), part == 0 ? "" : suffix_);
    }
    const std::int64_t step = tick_step(axis_.period, static_cast<std::int64_t>(width_ / 70));
    const std::int64_t origin = axis_.dated ? axis_.start.time_since_epoch().count() : 0;
    for (std::int64_t at = (step - origin % step) % step; at <= axis_.period.count(); at += step) {
      out << absl::StreamFormat(R"(<line x1="%1$.1f" x2="%1$.1f" y1="%2$g" y2="%3$g"/>)"
                                R"(<text x="%1$.1f" y="%4$g" text-anchor="middle">%5$s</text>)",
                                x(static_cast<double>(at)), kTop, y(0) + 4, y(0) + 16,
                                axis_.dated ? date_label(origin + at, step) : format_duration(Seconds{at}));
    }
  }

  void draw(const Curve& curve, std::ostream& out) const {
    const auto step = static_cast<double>(curve.simulation->step.count());
    const auto end = static_cast<double>((curve.simulation->end - curve.simulation->start).count());
    out << absl::StreamFormat(R"(<path class="%s" d="M%g %g)", curve.style, kLeft, y(0));
    double reached = 0;
    for (const double mean : *curve.means) {
      reached = std::min(reached + step, end);
      out << absl::StreamFormat("V%.1fH%.1f", y(mean), x(reached));
    }
    out << absl::StreamFormat(R"(V%g"/>)", y(0));
    if (curve.nominal <= 0 || curve.nominal > top_) return;
    out << absl::StreamFormat(R"(<path class="%s nominal" d="M%g %.1fH%g"/>)", curve.style, kLeft, y(curve.nominal),
                              width_ - kRight);
  }

 private:
  // The margins around the plot.
  static constexpr double kLeft = 56;
  static constexpr double kRight = 24;
  static constexpr double kTop = 10;
  static constexpr double kBottom = 22;

  void choose_unit(std::string_view resource, double highest) {
    static constexpr std::array kOfBytes{" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    static constexpr std::array kOfPieces{"", "k", "M", "G", "T", "P", "E"};
    const DisplayUnit display = display_unit(resource);
    const bool bytes = !display.suffix.empty();
    unit_ = bytes ? 1 : display.size;
    std::size_t power = 0;
    for (; power + 1 < kOfBytes.size() && highest / unit_ >= (bytes ? 1024 : 10'000); ++power)
      unit_ *= bytes ? 1024 : 1000;
    suffix_ = (bytes ? kOfBytes : kOfPieces)[power];
  }

  [[nodiscard]] double x(double seconds) const {
    return kLeft +
           (width_ - kLeft - kRight) * seconds / static_cast<double>(std::max(axis_.period, Seconds{1}).count());
  }
  [[nodiscard]] double y(double value) const { return height_ - kBottom - (height_ - kTop - kBottom) * value / top_; }

  TimeAxis axis_;
  double width_;
  double height_;
  double unit_ = 1;
  const char* suffix_ = "";
  double top_ = 1;
};

}  // namespace

std::string html_text(std::string_view text) {
  return absl::StrReplaceAll(printable(text),
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

void write_chart(const std::vector<Curve>& curves, std::string_view resource, const TimeAxis& axis, ChartSize size,
                 std::ostream& out) {
  const Chart chart(curves, resource, axis, size);
  chart.open(resource.empty() ? "Jobs waiting" : resource_title(resource) + " in use", out);
  for (const Curve& curve : curves) chart.draw(curve, out);
  out << "</svg></figure>\n";
}

}  // namespace allot::cli
