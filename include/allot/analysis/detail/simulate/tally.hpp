// The figures of a simulation as it runs. These are templates so that only their users pay to compile them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "allot/analysis/simulation.hpp"
#include "allot/model/cohort_tree.hpp"

namespace allot::detail {

/// The shortest step, of a power of two seconds, of which `samples` cover `span`.
[[nodiscard]] constexpr Seconds step_for(Seconds span, std::size_t samples, Seconds step = Seconds{1}) {
  while (span > step && static_cast<std::size_t>((span - Seconds{1}) / step) >= samples) step *= 2;
  return step;
}

/// A level over time, as its integral in each step. The end is not known ahead, so steps merge as time goes on.
template <class Number>
class Series {
 public:
  /// Times count from the start of the simulation.
  void change(Seconds at, Amount by, std::size_t samples) {
    if (at <= step_end_ && !areas_.empty()) {  // As it nearly always is.
      areas_.back() += static_cast<Number>(level_) * static_cast<Number>((at - std::exchange(reached_, at)).count());
    } else {
      extend(at, samples);
    }
    level_ = plus(level_, by);
  }

  void extend(Seconds to, std::size_t samples) {
    for (const Seconds wanted = step_for(to, samples, step_); step_ < wanted;) merge_steps();
    while (reached_ < to) {
      const auto index = static_cast<std::size_t>(reached_ / step_);
      const Seconds length = std::min(to - reached_, step_ - reached_ % step_);
      if (index == areas_.size()) areas_.push_back(0);
      areas_[index] += static_cast<Number>(level_) * static_cast<Number>(length.count());
      reached_ += length;
    }
    step_end_ =
        reached_ % step_ == Seconds{} ? reached_ : after(Time{reached_}, step_ - reached_ % step_).time_since_epoch();
  }

  [[nodiscard]] Number area() const {
    Number sum = 0;
    for (const Number part : areas_) sum += part;
    return sum;
  }

  [[nodiscard]] std::vector<Number> means() const {
    std::vector<Number> result = areas_;
    for (std::size_t i = 0; i < result.size(); ++i) {
      result[i] /= static_cast<Number>(std::min(step_, reached_ - step_ * static_cast<std::int64_t>(i)).count());
    }
    return result;
  }

 private:
  void merge_steps() {
    for (std::size_t i = 0; i < areas_.size(); i += 2) {
      areas_[i / 2] = areas_[i] + (i + 1 < areas_.size() ? areas_[i + 1] : 0);
    }
    areas_.resize((areas_.size() + 1) / 2);
    step_ *= 2;
  }

  std::vector<Number> areas_;
  Seconds step_{1};
  Seconds reached_{};
  Seconds step_end_{};  // Of the last of the areas.
  Amount level_ = 0;
};

/// Of one queue, or of all.
template <class Number>
struct Tally {
  struct Resource {
    Amount nominal = 0;
    Number lost = 0;
    Series<Number> usage{};
  };

  void add_quota(const std::vector<ResourceGroup>& groups) {
    for (const ResourceGroup& group : groups) {
      for (const FlavorQuotas& flavor : group.flavors) {
        for (const Quota& quota : flavor.quotas) {
          Amount& nominal = resources[quota.resource].nominal;
          nominal = plus(nominal, quota.nominal);
        }
      }
    }
  }

  void count(const JobReport& job) {
    ++report.jobs;
    report.finished += job.outcome == JobOutcome::kFinished ? 1 : 0;
    report.timed_out += job.outcome == JobOutcome::kTimedOut ? 1 : 0;
    report.evictions += job.evictions;
    report.loop_evictions += job.loop_evictions;
    if (job.start) waits.push_back(job.wait);
  }

  /// It leaves the utilisation to `measure_over`.
  [[nodiscard]] QueueReport close(Seconds span, std::size_t samples) {
    const Seconds recorded = report.jobs > 0 ? span : Seconds{};
    std::sort(waits.begin(), waits.end());
    report.never_started = report.jobs - waits.size();
    report.unfinished = waits.size() - report.finished - report.timed_out;
    report.median_wait = percentile(50);
    report.p95_wait = percentile(95);
    report.max_wait = percentile(100);
    backlog.extend(recorded, samples);
    report.backlog = backlog.means();
    for (auto& [name, resource] : resources) {
      resource.usage.extend(recorded, samples);
      report.resources.push_back(
          {name, resource.nominal, resource.usage.area(), resource.lost, std::nullopt, resource.usage.means()});
    }
    return std::move(report);
  }

  [[nodiscard]] Seconds percentile(std::size_t percent) const {
    return waits.empty() ? Seconds{} : waits[(waits.size() * percent + 99) / 100 - 1];
  }

  QueueReport report{};
  std::vector<Seconds> waits{};
  Series<Number> backlog{};
  std::map<std::string, Resource, std::less<>> resources{};
};

}  // namespace allot::detail
