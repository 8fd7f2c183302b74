#include "cli/command.hpp"

namespace dispatchprobe::cli {

// Each is defined in the file of its name.

std::vector<Command> all_commands() { return {}; }

}  // namespace dispatchprobe::cli
