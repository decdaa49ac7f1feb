// Completion scripts, made from the declared flags so that they cannot fall behind.
#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "commands/help/help.hpp"

namespace allot::cli {
namespace {

bool takes_files(const Flag& flag) { return flag.value.starts_with("PATH") || flag.value.starts_with("FILE"); }

std::vector<std::string> spellings(const Flag& flag) { return absl::StrSplit(flag.names, ','); }

// With no reply, bash offers files. So a flag that takes neither words nor files turns that off.
std::string bash_answer(const Flag& flag) {
  return takes_files(flag) ? "" : absl::StrFormat("_allot_offer '%s'", absl::StrJoin(flag.words, " "));
}

void print_bash(const std::vector<Command>& commands, std::ostream& out) {
  out << R"(# Offers the words of $1 for what follows the last comma.
_allot_offer() {
  local last=${current##*,}
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -P "${current%"$last"}" -W "$1" -- "$last")
}

_allot() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  COMPREPLY=()
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi
  case $COMP_CWORD:${COMP_WORDS[1]}:$previous:$current in
)";
  const auto name = [](std::string* text, const Command& command) { text->append(command.name); };
  out << absl::StrFormat("    1:*) _allot_offer '%s --help --version' ;;\n", absl::StrJoin(commands, " ", name));
  for (const Command& command : commands) {
    std::string offered = "--help";
    std::string otherwise = "_allot_offer ''";
    for (const Flag& flag : command.flags) {
      if (!flag.names.starts_with('-')) {
        otherwise = bash_answer(flag);
        continue;
      }
      for (const std::string& spelling : spellings(flag)) {
        offered.append(" ").append(spelling);
        if (flag.arity != Arity::kSwitch)
          out << absl::StrFormat("    *:%s:%s:*) %s ;;\n", command.name, spelling, bash_answer(flag));
      }
    }
    out << absl::StrFormat("    *:%1$s:*:-*) _allot_offer '%2$s' ;;\n    *:%1$s:*) %3$s ;;\n", command.name, offered,
                           otherwise);
  }
  out << "  esac\n}\n\ncomplete -o default -F _allot allot\n";
}

std::string zsh_text(const std::string& text) {
  return absl::StrReplaceAll(text, {{"'", R"('\'')"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_action(const Flag& flag) {
  if (takes_files(flag)) return "_files";
  if (flag.words.empty()) return " ";
  return absl::StrFormat("%scompadd - %s", flag.arity == Arity::kList ? "_sequence " : "",
                         absl::StrJoin(flag.words, " "));
}

void print_zsh(const std::vector<Command>& commands, std::ostream& out) {
  out << "#compdef allot\n\n_allot() {\n  if ((CURRENT == 2)); then\n    local -a offered=(\n";
  for (const Command& command : commands)
    out << absl::StrFormat("      '%s:%s'\n", command.name, zsh_text(command.summary));
  out << "    )\n    _describe command offered\n    return\n  fi\n  shift words\n  ((CURRENT--))\n  case $words[1] "
         "in\n";
  for (const Command& command : commands) {
    out << absl::StrFormat("    %s) _arguments '--help[Print help]'", command.name);
    for (const Flag& flag : command.flags) {
      const bool repeats = flag.arity == Arity::kRepeated || flag.arity == Arity::kList;
      const std::string value =
          flag.arity == Arity::kSwitch ? "" : absl::StrFormat(":%s:%s", zsh_text(flag.value), zsh_action(flag));
      for (const std::string& spelling : spellings(flag)) {
        const char* const joint = spelling.starts_with("--") && !value.empty() ? "=" : "";
        const std::string option =
            spelling.starts_with('-') ? absl::StrFormat("%s%s[%s]", spelling, joint, zsh_text(flag.help)) : "";
        out << absl::StrFormat(" \\\n      '%s%s%s'", repeats ? "*" : "", option, value);
      }
    }
    out << " ;;\n";
  }
  out << "  esac\n}\n\nif [[ $funcstack[1] == _allot ]]; then _allot \"$@\"; else compdef _allot allot; fi\n";
}

}  // namespace

Command completion_command(std::vector<Command> (*commands)()) {
  const auto zsh = std::make_shared<bool>();
  return {.name = "completion",
          .summary = "A script that completes commands and flags in a shell",
          .example = "source <(allot completion bash)",
          .flags = {required(
              choice_flag("SHELL", {"bash", "zsh"}, "bash or zsh", [zsh](std::size_t chosen) { *zsh = chosen == 1; }))},
          .run = [zsh, commands] {
            (*zsh ? print_zsh : print_bash)(commands(), std::cout);
            return Exit::kDone;
          }};
}

}  // namespace allot::cli
