#include "jobs/list.hpp"
#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command list_command() {
  const auto output = std::make_shared<jobs::Output>();
  return {.name = "list",
          .summary = "List the patterns, strategies and finding codes",
          .examples = R"(  dispatchprobe list
  dispatchprobe list --details   with each pattern's options and their defaults)",
          .options = {format_option(*output), details_option(*output)},
          .run = running(jobs::print_catalogue, output)};
}

}  // namespace dispatchprobe::cli
