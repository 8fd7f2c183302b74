#include <fmt/core.h>

#include "base/text.hpp"
#include "cli/help/help.hpp"
#include "cli/help/syntax.hpp"

namespace dispatchprobe::cli {
namespace {

std::string markdown_section(const Command& command) {
  std::string section = fmt::format("\n## {0}\n\n`dispatchprobe {0} {1}`\n\n{2}.\n\n| Option | Meaning |\n|---|---|\n",
                                    command.name, synopsis_of(command), command.summary);
  for (const Option& option : command.options) {
    section += fmt::format("| `{}` | {} |\n", with_backslashes(option_label(option), "|"),
                           with_backslashes(option.help, "\\|<*["));
  }
  const Examples examples = split_examples(command.examples);
  section += "\n```text\n";
  for (const auto& [line, remark] : examples.lines)
    section += fmt::format("{}{}{}\n", line, remark.empty() ? "" : "  # ", remark);
  section += "```\n";
  for (const std::string_view note : examples.notes) section += fmt::format("\n{}\n", note);
  return section;
}

}  // namespace

std::string markdown_page(std::span<const Command> commands) {
  std::string page =
      "# Commands and options\n\n"
      "What `--help` and the man page show. This page is made from `src/cli/` by\n"
      "`dispatchprobe manual --format markdown > docs/commands.md`, so edit those files instead.\n"
      "Units, exit codes and JSON are in the [reference](reference.md).\n";
  for (const Command& command : commands) page += markdown_section(command);
  return page;
}

}  // namespace dispatchprobe::cli
