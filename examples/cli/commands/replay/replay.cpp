#include "commands/replay/replay.hpp"

#include <ostream>

#include <absl/strings/str_format.h>

#include "commands/replay/events.hpp"
#include "commands/replay/scenario_runner.hpp"
#include "engine.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

std::string answer_scenario(const Scenario& scenario, Diagnostics& diagnostics) {
  using Json = nlohmann::ordered_json;
  Json steps = Json::array();
  auto record = [&](const KubeEvent& event) {
    if (const auto recorded = to_recorded(event)) steps.back().push_back(to_json(*recorded));
  };
  ScenarioRunner runner(scenario);
  for (const Step& step : scenario.steps) {
    steps.push_back(Json::array());
    if (const Result<> result = runner.play(step, record); !result) {
      const Error& error = result.error();
      const std::string subject = step.workload.empty() ? error.path : quote(step.workload);
      diagnostics.add({.code = error.code == ErrorCode::kLimit ? code::kLimit : code::kInvalidValue,
                       .file = scenario.file,
                       .line = step.line,
                       .field = absl::StrFormat("steps[%d]", steps.size() - 1),
                       .message = subject + ": " + error.message});
      return {};
    }
  }
  return Json{{"name", scenario.name}, {"events", std::move(steps)}}.dump(-1, ' ', true,
                                                                          Json::error_handler_t::replace) +
         "\n";
}

}  // namespace

void replay(std::span<const std::string> paths, const Improvements& improvements, std::ostream& out,
            Diagnostics& diagnostics) {
  std::string answers;
  const auto answer = [&](Scenario&& scenario) {
    scenario.config.improvements = improvements;
    answers += answer_scenario(scenario, diagnostics);
  };
  for (const std::string& path : paths) read_scenarios(path, answer, diagnostics);
  if (diagnostics.ok()) out << answers;
}

}  // namespace allot::cli
