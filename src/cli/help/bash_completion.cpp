#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"

namespace dispatchprobe::cli {
namespace {

// It needs neither the bash-completion package nor a bash newer than 4.
constexpr const char* bash_engine = R"bash(
_dispatchprobe() {
  local current=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} options offer at prefix=
  local subcommand=${COMP_WORDS[1]} after_dashes=0
  ((COMP_CWORD > 1)) || subcommand=
  for ((at = COMP_CWORD - 1; at > 1; at--)); do
    [[ ${COMP_WORDS[at]} != -- ]] || after_dashes=$((COMP_CWORD - at))
  done
  # bash splits --option=value into three words.
  if [[ $current == = ]]; then
    current=
  elif [[ $before == = ]]; then
    before=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  if ((after_dashes)); then
    _dispatchprobe_table "$subcommand" --
    [[ $offer != program || $after_dashes == 1 ]] || offer=files
  else
    _dispatchprobe_table "$subcommand" "$before"
    [[ $current != -* ]] || offer="word $options"
  fi
  COMPREPLY=()
  case $offer in
    files) compopt -o default ;;
    program)
      compopt -o filenames
      mapfile -t COMPREPLY < <(compgen -c -- "$current")
      ;;
    word\ * | list\ *)
      [[ $offer != list* ]] || prefix=${current%"${current##*,}"}
      mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "${offer#* }" -- "${current#"$prefix"}")
      ;;
  esac
}

complete -F _dispatchprobe dispatchprobe
)bash";

std::string bash_offer(const Option& option) {
  const Offer offer = offer_for(option);
  switch (offer.kind) {
    case Offer::Kind::files: return "files";
    case Offer::Kind::program: return "program";
    case Offer::Kind::word: return "word " + offer.words;
    case Offer::Kind::word_list: return "list " + offer.words;
    case Offer::Kind::nothing: break;
  }
  return "";
}

std::string bash_case(const Command& command) {
  std::string names;
  std::string values;
  std::string positional;
  for (const Option& option : command.options) {
    if (is_positional(option)) {
      positional = bash_offer(option);
      continue;
    }
    names += fmt::format("{} ", fmt::join(split_list(option.names), " "));
    if (option.value_name.empty()) continue;
    values +=
        fmt::format("        {}) offer='{}' ;;\n", fmt::join(split_list(option.names), " | "), bash_offer(option));
  }
  return fmt::format(
      "    {})\n      options='{}--help'\n      case $2 in\n{}        *) offer='{}' ;;\n      esac\n      ;;\n",
      command.name, names, values, positional);
}

}  // namespace

std::string bash_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += " " + command.name;
    cases += bash_case(command);
  }
  return fmt::format(R"bash(# shellcheck shell=bash
# Made by 'dispatchprobe completion bash'.

# Given a command and the word before the cursor, sets the command's options and what to offer.
_dispatchprobe_table() {{
  case $1 in
    '') options='--help --version' offer='word{}' ;;
{}  esac
}}
{})bash",
                     names, cases, bash_engine);
}

}  // namespace dispatchprobe::cli
