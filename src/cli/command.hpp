#pragma once

#include <functional>
#include <string>
#include <vector>

// CLI11 is slow to compile, so commands describe their options as data and one file hands them to it.
namespace dispatchprobe::cli {

struct Option {
  std::string names;       // "-o,--output"; with no dash, a positional argument
  std::string value_name;  // "FILE"; empty for a flag
  std::string help;
  std::function<void(const std::string&)> take;  // called with each value, or with "" for a flag; may throw BadInput
  bool required = false;
  bool many = false;  // a positional argument that takes all that is left
};

struct Command {
  std::string name;
  std::string summary;   // empty hides the command
  std::string examples;  // shown under --help
  std::vector<Option> options;
  std::function<int()> run;        // returns the exit status
  bool passes_signals_on = false;  // it runs the user's program, so Ctrl-C is not ours to answer
};

std::vector<Command> all_commands();

// Parses and runs one command line. Throws Failure.
int run_command_line(int argc, const char* const* argv);

}  // namespace dispatchprobe::cli
