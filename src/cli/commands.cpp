#include "cli/command.hpp"

namespace dispatchprobe::cli {

// Each is defined in the file of its name.
Command analyze_command();
Command diff_command();
Command explain_command();
Command demo_command();

std::vector<Command> all_commands() {
  return {
      analyze_command(),
      diff_command(),
      explain_command(),
      demo_command(),
  };
}

}  // namespace dispatchprobe::cli
