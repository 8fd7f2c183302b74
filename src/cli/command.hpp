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
  // For shell completion, where the value's name does not spell them out as in "node|whole".
  std::vector<std::string> choices;
};

struct Command {
  std::string name;
  std::string summary;   // empty hides the command
  std::string examples;  // shown under --help
  std::vector<Option> options;
  std::function<int()> run;        // returns the exit status
  bool passes_signals_on = false;  // it runs the user's program, so Ctrl-C is not ours to answer
};

inline constexpr const char* product_summary = "Says why the GPU waited, what to change, and how much that gains.";
inline constexpr const char* overview_examples =
    R"(  dispatchprobe run --pattern h2d-k-d2h --streams 6   do six streams overlap on this GPU?
  dispatchprobe analyze report.sqlite                 diagnose an Nsight Systems or PyTorch trace
  dispatchprobe demo                                  see a report without a GPU
  dispatchprobe run --help                            each command has examples of its own)";

std::vector<Command> all_commands();
std::vector<Command> visible_commands();

// Parses and runs one command line. Throws Failure.
int run_command_line(int argc, const char* const* argv);

}  // namespace dispatchprobe::cli
