#include "cli/command.hpp"
#include "measure/worker.hpp"

namespace dispatchprobe::cli {

// Each is defined in the file of its name.
Command run_command();
Command trace_command();
Command watch_command();
Command capture_command();
Command analyze_command();
Command diff_command();
Command check_command();
Command fleet_command();
Command export_command();
Command explain_command();
Command list_command();
Command devices_command();
Command demo_command();
Command completion_command();
Command manual_command();

std::vector<Command> all_commands() {
  const Command worker{.name = measure::worker_command_name, .run = measure::serve_parent};
  return {run_command(),     trace_command(),      watch_command(),  capture_command(),
          analyze_command(), diff_command(),       check_command(),  fleet_command(),
          export_command(),  explain_command(),    list_command(),   devices_command(),
          demo_command(),    completion_command(), manual_command(), worker};
}

std::vector<Command> visible_commands() {
  std::vector<Command> commands = all_commands();
  std::erase_if(commands, [](const Command& command) { return command.summary.empty(); });
  return commands;
}

}  // namespace dispatchprobe::cli
