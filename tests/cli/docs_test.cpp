#include <fmt/core.h>

#include <set>
#include <sstream>

#include "base/shell.hpp"
#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

// The arguments of each dispatchprobe command in the manual's `sh` blocks.
std::set<std::string> documented_commands() {
  std::string manual;
  for (const auto& folder : {source_root(), source_root() / "docs"}) {
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
      if (entry.path().extension() == ".md") manual += read_file(entry.path());
    }
  }
  std::set<std::string> commands;
  bool in_shell_block = false;
  std::istringstream lines(manual);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("```")) in_shell_block = line == "```sh";
    for (std::string rest; line.ends_with('\\') && std::getline(lines, rest);) line.replace(line.size() - 1, 1, rest);
    if (in_shell_block && (line.starts_with("dispatchprobe ") || line.starts_with("build/dispatchprobe "))) {
      commands.insert(line.substr(line.find(' ') + 1));
    }
  }
  return commands;
}

constexpr const char* least_baseline = R"({"schema": "dispatchprobe.check/1", "status": "pass", "node": "a",
  "time": "2026-01-01T00:00:00Z", "machine": {"gpus": [{}]}, "probes": [{"name": "numa", "status": "pass"}]})";

class Docs : public Workspace {
 protected:
  Docs() { std::filesystem::create_directory_symlink(source_root() / "examples", path("examples")); }

  // Makes the recordings that the command names. Formats are told by content, so one kind serves for all.
  Outcome run_documented(const std::string& command) const {
    std::istringstream words(command);
    for (std::string word; words >> word && word != "#";) {
      if (word.ends_with('/')) word += "rank0.json";
      for (const char* ending : {".dprobe", ".json", ".gz", ".sqlite", ".nsys-rep"}) {
        if (word.ends_with(ending))
          command.starts_with("check ") ? write(word, least_baseline) : write(word, healthy_chain);
      }
    }
    const std::string line =
        fmt::format("cd {} && {} {}", shell_word(path()), shell_word(product_path().string()), command);
    return run_program({"sh", {"-c", line}, {{"CUDA_VISIBLE_DEVICES", ""}}});
  }
};

bool needs_gpu(const std::string& command) {
  return command.starts_with("run ") || command.starts_with("check ") ||
         (command.starts_with("analyze ") && command.find(" --try") != std::string::npos);
}

TEST_F(Docs, CommandsThatNeedNoGpuWork) {
  const std::set<std::string> gpu_free{"analyze", "demo",       "diff",   "explain", "export",
                                       "list",    "completion", "manual", "--help",  "--version"};
  int tried = 0;
  for (const std::string& command : documented_commands()) {
    if (needs_gpu(command) || !gpu_free.contains(command.substr(0, command.find(' ')))) continue;
    const Outcome outcome = run_documented(command);
    EXPECT_EQ(outcome.status, 0) << command << '\n' << outcome.errors;
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

// Arguments are checked before the GPU is looked for, so a wrong pattern, option or strategy would exit with 2.
TEST_F(Docs, RunCommandsLackNothingButAGpu) {
  int tried = 0;
  for (const std::string& command : documented_commands()) {
    if (!needs_gpu(command)) continue;
    const Outcome outcome = run_documented(command);
    EXPECT_EQ(outcome.status, 3) << command << '\n' << outcome.errors;
    ++tried;
  }
  EXPECT_GT(tried, 0);
}

}  // namespace
}  // namespace dispatchprobe::test
