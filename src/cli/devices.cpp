#include "jobs/devices.hpp"
#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command devices_command() {
  const auto output = std::make_shared<jobs::Output>();
  return {.name = "devices",
          .summary = "Show the driver and the GPUs that it sees",
          .examples = R"(  dispatchprobe devices
  dispatchprobe devices --format json)",
          .options = {format_option(*output)},
          .run = running(jobs::print_devices, output)};
}

}  // namespace dispatchprobe::cli
