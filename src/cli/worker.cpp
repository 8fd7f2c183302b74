#include "cli/command.hpp"
#include "measure/serve.hpp"

namespace dispatchprobe::cli {

// Hidden: `run` starts it.
Command worker_command() {
  return {.name = measure::worker_command_name, .run = []() -> int { measure::serve_parent(); }};
}

}  // namespace dispatchprobe::cli
