#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"

namespace dispatchprobe::cli {
namespace {

constexpr const char* fish_preamble = R"fish(# Made by 'dispatchprobe completion fish'.

# Only the second word is the command: a later 'run' may be a file.
function __dispatchprobe_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv[1]"
end

function __dispatchprobe_after_dashes
    contains -- -- (commandline -opc)
end

function __dispatchprobe_list
    set -l prefix (commandline -ct | string replace -r -- '^--[^=]*=' '' | string replace -r -- '[^,]*$' '')
    printf '%s\n' "$prefix"$argv
end

function __dispatchprobe_program
    set -l words (commandline -opc)
    set -e words[1..(contains -i -- -- $words)]
    complete --do-complete (string join -- ' ' (string escape -- $words) (commandline -ct))
end

complete -c dispatchprobe -f
complete -c dispatchprobe -n 'not __dispatchprobe_after_dashes' -l help -d 'Show the options'
complete -c dispatchprobe -n '__dispatchprobe_in ""' -l version -d 'Show the version'
)fish";

// Unlike a POSIX shell, fish reads backslashes inside single quotes.
std::string fish_word(std::string_view text) { return "'" + with_backslashes(text, "'\\") + "'"; }

std::string fish_offer(const Offer& offer) {
  switch (offer.kind) {
    case Offer::Kind::files: return " -F";
    case Offer::Kind::program: return " -n __dispatchprobe_after_dashes -a '(__dispatchprobe_program)'";
    case Offer::Kind::word: return " -f -a " + fish_word(offer.words);
    case Offer::Kind::word_list: return fmt::format(" -f -a '(__dispatchprobe_list {})'", offer.words);
    case Offer::Kind::nothing: break;
  }
  return " -f";
}

std::string fish_rule(const Command& command, const Option& option) {
  std::string rule = fmt::format("complete -c dispatchprobe -n '__dispatchprobe_in {}'", command.name);
  if (!is_positional(option)) {
    for (const std::string_view name : split_list(option.names))
      rule += fmt::format(" {} {}", name.starts_with("--") ? "-l" : "-s", name.substr(name.find_first_not_of('-')));
    rule += fmt::format("{} -d {}", option.value_name.empty() ? "" : " -r", fish_word(option.help));
  }
  return rule + (option.value_name.empty() ? "" : fish_offer(offer_for(option))) + '\n';
}

}  // namespace

std::string fish_completion(std::span<const Command> commands) {
  std::string script = fish_preamble;
  for (const Command& command : commands) {
    script += fmt::format("\ncomplete -c dispatchprobe -n '__dispatchprobe_in \"\"' -a {} -d {}\n", command.name,
                          fish_word(command.summary));
    for (const Option& option : command.options) script += fish_rule(command, option);
  }
  return script;
}

}  // namespace dispatchprobe::cli
