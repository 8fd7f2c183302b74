#include "cli/command.hpp"
#include "jobs/workers/serve.hpp"

namespace dispatchprobe::cli {

// Hidden: `run` starts it.
Command worker_command() {
  return {.name = jobs::worker_command_name, .run = []() -> int { jobs::serve_parent(); }};
}

}  // namespace dispatchprobe::cli
