
#include "cli/common_options.hpp"
#include "cli/help/help.hpp"

namespace dispatchprobe::cli {
namespace {

enum class ManualFormat { man, markdown };
constexpr auto enum_names(ManualFormat /*tag*/) { return spelt("man", "markdown"); }

void print_manual(ManualFormat format) {
  jobs::print((format == ManualFormat::man ? man_page : markdown_page)(visible_commands()));
}

}  // namespace

Command manual_command() {
  const auto format = std::make_shared<ManualFormat>(ManualFormat::man);
  return {.name = "manual",
          .summary = "Print the man page, with every command and option",
          .examples = "  dispatchprobe manual | man -l -",
          .options = {choice_option<ManualFormat>("--format", "How to write it (default: man)", *format)},
          .run = running(print_manual, format)};
}

}  // namespace dispatchprobe::cli
