#include "cli/command.hpp"

namespace dispatchprobe::cli {

// Each is defined in the file of its name.
Command trace_command();
Command analyze_command();
Command diff_command();
Command explain_command();
Command demo_command();
Command export_command();
Command calibration_command();

std::vector<Command> all_commands() {
  return {
      trace_command(), analyze_command(), diff_command(),        explain_command(),
      demo_command(),  export_command(),  calibration_command(),
  };
}

}  // namespace dispatchprobe::cli
