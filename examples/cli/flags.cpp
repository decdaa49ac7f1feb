#include "flags.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/time/time.h>

#include "allot/kube/validate/queues.hpp"

#include "improvements.hpp"
#include "reader/text/text.hpp"

namespace allot::cli {
namespace {

Flag namespace_flag(CommonOptions& options) {
  return {.names = "-n,--namespace",
          .value = "NAME",
          .help = "The namespace of objects that name none (default: default)",
          .take = [&options](const Flag::Values& values) -> Result<> {
            options.ns = values.back();
            const kube::ObjectMeta probe{.name = "x", .ns = options.ns};
            if (!options.ns.empty() && kube::validate(probe).empty()) return {};
            return bad_value(options.ns, "the name of a namespace");
          }};
}

Flag now_flag(CommonOptions& options) {
  const auto take = [&options](const Flag::Values& values) -> Result<> {
    absl::Time time;
    if (values[0].find('-') != 4 || !absl::ParseTime(absl::RFC3339_full, values[0], &time, nullptr)) {
      return bad_value(values[0], "a time with its zone, such as 2026-01-31T08:00:00Z");
    }
    options.now = Time{Seconds{absl::ToUnixSeconds(time)}};
    return {};
  };
  return {"--now", "TIME", "The present (default: the input's latest time)", Arity::kOne, take};
}

}  // namespace

Flag switch_flag(std::string names, std::string help, bool& target) {
  return {std::move(names), "", std::move(help), Arity::kSwitch, [&target](const Flag::Values& /*none*/) {
            target = true;
            return Result<>();
          }};
}

Flag text_flag(std::string names, std::string value, std::string help, std::string& target) {
  return {std::move(names), std::move(value), std::move(help), Arity::kOne, [&target](const Flag::Values& values) {
            target = values[0];
            return Result<>();
          }};
}

Flag list_flag(std::string names, std::string value, std::string help, std::vector<std::string>& target, Arity arity) {
  return {std::move(names), std::move(value), std::move(help), arity, [&target](const Flag::Values& values) {
            target = values;
            return Result<>();
          }};
}

Flag choice_flag(std::string names, const Flag::Values& words, std::string help,
                 std::function<void(std::size_t)> choose, Arity arity) {
  const auto take = [words, tell = std::move(choose)](const Flag::Values& values) -> Result<> {
    for (const std::string& value : values) {
      const auto found = std::ranges::find(words, value);
      if (found == words.end())
        return bad_value(value, one_of(std::vector<std::string_view>(words.begin(), words.end())));
      tell(static_cast<std::size_t>(found - words.begin()));
    }
    return {};
  };
  return {
      std::move(names), absl::StrJoin(words, arity == Arity::kList ? "," : "|"), std::move(help), arity, take, words};
}

Flag required(Flag flag) {
  flag.required = true;
  return flag;
}

Error bad_value(std::string_view text, std::string_view expected) {
  return {.message = absl::StrFormat("is %s; expected %s", quote(text), expected)};
}

Flag paths_flag(CommonOptions& options, std::string help) {
  return list_flag("PATH", "PATH", std::move(help), options.paths, Arity::kRepeated);
}

Flag output_flag(CommonOptions& options, const std::vector<Format>& formats) {
  constexpr std::array kWords{"text", "json", "dot", "mermaid", "markdown", "github"};
  Flag::Values words(formats.size());
  std::ranges::transform(formats, words.begin(),
                         [&](Format form) { return kWords.at(static_cast<std::size_t>(form)); });
  return choice_flag("-o,--output", words, "The form of the answer (default: " + words[0] + ")",
                     [&options, formats](std::size_t chosen) { options.format = formats[chosen]; });
}

Flag improve_flag(CommonOptions& options) {
  const auto take = [&options](const Flag::Values& words) -> Result<> {
    const Result<Improvements> parsed = parse_improvements(words);
    if (!parsed) return parsed.error();
    options.improvements = *parsed;
    return {};
  };
  Flag flag{"--improve", "NAME,...", "Depart from Kueue: see `allot improvements`", Arity::kList, take};
  flag.words = improvement_choices();
  for (std::string& word : flag.words) word.resize(std::min(word.find('='), word.size() - 1) + 1);
  return flag;
}

Flag max_cycles_flag(CommonOptions& options, std::string_view stage) {
  const auto take = [&options](const Flag::Values& values) -> Result<> {
    if (absl::SimpleAtoi(values[0], &options.settle.max_cycles) && options.settle.max_cycles > 0) return {};
    return bad_value(values[0], "a whole number above 0");
  };
  return {"--max-cycles", "N", absl::StrFormat("Cycles for %s (default: %d)", stage, options.settle.max_cycles),
          Arity::kOne, take};
}

std::vector<Flag> with_reading_flags(std::vector<Flag> flags, CommonOptions& options) {
  flags.push_back(namespace_flag(options));
  flags.push_back(now_flag(options));
  flags.push_back(improve_flag(options));
  return flags;
}

std::vector<Flag> with_playing_flags(std::vector<Flag> flags, CommonOptions& options) {
  flags.push_back(choice_flag("--checks", {"pending", "ready"}, "What admission checks answer (default: pending)",
                              [&options](std::size_t chosen) { options.settle.checks_ready = chosen == 1; }));
  flags.push_back(max_cycles_flag(options, "a wave"));
  return with_reading_flags(std::move(flags), options);
}

}  // namespace allot::cli
