#include <memory>

#include "cli/common_options.hpp"
#include "jobs/list.hpp"

namespace dispatchprobe::cli {

Command list_command() {
  const auto output = std::make_shared<jobs::Output>();
  return {.name = "list",
          .summary = "List the patterns, strategies and finding codes",
          .examples = R"(  dispatchprobe list
  dispatchprobe list --details   with each pattern's options and their defaults)",
          .options = {format_option(*output), details_option(*output)},
          .run = [output] {
            jobs::print_catalogue(*output);
            return 0;
          }};
}

}  // namespace dispatchprobe::cli
