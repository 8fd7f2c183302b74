#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/shell.hpp"
#include "base/text.hpp"
#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"

namespace dispatchprobe::cli {
namespace {

// Brackets and colons part the fields of a specification for _arguments.
std::string zsh_field(std::string_view text) { return with_backslashes(text, "[]:\\"); }

std::string zsh_action(const Offer& offer) {
  switch (offer.kind) {
    case Offer::Kind::files: return "_files";
    case Offer::Kind::program: return "_normal";
    case Offer::Kind::word: return "(" + offer.words + ")";
    case Offer::Kind::word_list: return "_sequence compadd - " + offer.words;
    case Offer::Kind::nothing: break;
  }
  return " ";
}

std::vector<std::string> zsh_specifications(const Option& option) {
  const Offer offer = offer_for(option);
  const std::string value =
      option.value_name.empty() ? "" : fmt::format(":{}:{}", zsh_field(option.value_name), zsh_action(offer));
  if (offer.kind == Offer::Kind::program) return {"(-)*:" + value};
  if (is_positional(option)) return {option.many ? "*" + value : value};
  const auto names = split_list(option.names);
  std::vector<std::string> specifications;
  specifications.reserve(names.size());
  for (const std::string_view name : names) {
    const char* joint = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
    specifications.push_back(
        fmt::format("({}){}{}[{}]{}", fmt::join(names, " "), name, joint, zsh_field(option.help), value));
  }
  return specifications;
}

std::string zsh_case(const Command& command) {
  std::string text = fmt::format("    {})\n      _arguments -S '(- *)--help[Show the options]'", command.name);
  for (const Option& option : command.options) {
    for (const std::string& specification : zsh_specifications(option))
      text += " \\\n        " + shell_word(specification);
  }
  return text + "\n      ;;\n";
}

}  // namespace

std::string zsh_completion(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += fmt::format("      {}\n", shell_word(command.name + ":" + command.summary));
    cases += zsh_case(command);
  }
  return fmt::format(R"zsh(#compdef dispatchprobe
# Made by 'dispatchprobe completion zsh'.

_dispatchprobe() {{
  if ((CURRENT == 2)); then
    local -a subcommands=(
{}    )
    [[ $PREFIX != -* ]] || subcommands=('--help:List the commands' '--version:Show the version')
    _describe command subcommands
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}

# This file is either loaded from fpath as the function's body, or sourced.
if [[ $funcstack[1] == _dispatchprobe ]]; then
  _dispatchprobe "$@"
else
  compdef _dispatchprobe dispatchprobe
fi
)zsh",
                     names, cases);
}

}  // namespace dispatchprobe::cli
