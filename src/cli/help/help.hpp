#pragma once

#include <span>
#include <string>

#include "cli/command.hpp"

// What is generated from the command table. Each is defined in the file of its name.
namespace dispatchprobe::cli {

std::string bash_completion(std::span<const Command> commands);
std::string zsh_completion(std::span<const Command> commands);
std::string fish_completion(std::span<const Command> commands);

std::string man_page(std::span<const Command> commands);
std::string markdown_page(std::span<const Command> commands);  // docs/commands.md
std::string terminal_page(std::span<const Command> commands);  // --help
std::string terminal_page(const Command& command);

}  // namespace dispatchprobe::cli
