#include <memory>

#include "cli/choice.hpp"
#include "cli/help/help.hpp"
#include "jobs/output.hpp"

namespace dispatchprobe::cli {
namespace {

enum class ManualFormat { man, markdown };
constexpr auto enum_names(ManualFormat /*tag*/) { return spelt("man", "markdown"); }

}  // namespace

Command manual_command() {
  const auto format = std::make_shared<ManualFormat>(ManualFormat::man);
  return {.name = "manual",
          .summary = "Print the man page, with every command and option",
          .examples = "  dispatchprobe manual | man -l -",
          .options = {{"--format", "man|markdown", "How to write it (default: man)",
                       [format](const std::string& name) { *format = parse_choice<ManualFormat>(name); }}},
          .run = [format] {
            jobs::print((*format == ManualFormat::man ? man_page : markdown_page)(visible_commands()));
            return 0;
          }};
}

}  // namespace dispatchprobe::cli
