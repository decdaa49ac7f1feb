// A command and its flags as plain data. Each command declares its own; only main.cpp knows the parser.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "allot/model/error.hpp"

#include "command.hpp"

namespace allot::cli {

enum class Arity : std::uint8_t {
  kSwitch,    ///< No value.
  kOne,       ///< One value.
  kRepeated,  ///< One value each time.
  kList,      ///< Values with commas between them, and it may be repeated.
};

struct Flag {
  using Values = std::vector<std::string>;

  std::string names{};  ///< `-o,--output`. Without a dash: the arguments that follow no flag.
  std::string value{};  ///< What help calls its value. Completion offers files if it starts with `PATH` or `FILE`.
  std::string help{};
  Arity arity = Arity::kOne;
  /// Called once with all its values, if it is given. The error's message follows the flag's name.
  std::function<Result<>(const Values&)> take{};
  Values words{};  ///< What completion offers.
  bool required = false;
};

struct Command {
  std::string name{};
  std::string summary{};
  std::string example{};
  std::vector<Flag> flags{};
  std::function<Exit()> run{};                ///< It owns the options that the flags fill.
  std::vector<std::string>* paths = nullptr;  ///< If it reads input. Left empty, this becomes standard input.
};

[[nodiscard]] Flag switch_flag(std::string names, std::string help, bool& target);
[[nodiscard]] Flag text_flag(std::string names, std::string value, std::string help, std::string& target);
[[nodiscard]] Flag list_flag(std::string names, std::string value, std::string help, std::vector<std::string>& target,
                             Arity arity = Arity::kList);
/// Takes only `words`, and calls `choose` with the position of each that is given.
[[nodiscard]] Flag choice_flag(std::string names, const Flag::Values& words, std::string help,
                               std::function<void(std::size_t)> choose, Arity arity = Arity::kOne);
[[nodiscard]] Flag required(Flag flag);

/// `is "TEXT"; expected WHAT`.
[[nodiscard]] Error bad_value(std::string_view text, std::string_view expected);

// The flags that commands share.
[[nodiscard]] Flag paths_flag(CommonOptions& options,
                              std::string help = "Files, folders or -. Each is a wave, applied after the last");
/// The first is the default.
[[nodiscard]] Flag output_flag(CommonOptions& options,
                               const std::vector<Format>& formats = {Format::kText, Format::kJson});
[[nodiscard]] Flag improve_flag(CommonOptions& options);
[[nodiscard]] Flag max_cycles_flag(CommonOptions& options, std::string_view stage);

/// `flags`, and then those of every command that reads manifests.
[[nodiscard]] std::vector<Flag> with_reading_flags(std::vector<Flag> flags, CommonOptions& options);
/// `flags`, and then those of every command that reads manifests and plays them.
[[nodiscard]] std::vector<Flag> with_playing_flags(std::vector<Flag> flags, CommonOptions& options);

}  // namespace allot::cli
