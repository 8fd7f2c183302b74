#include "base/shell.hpp"
#include "cli/command.hpp"
#include "cli/workspace.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

// What is typed after "dispatchprobe", and what one press of Tab must make of it.
std::vector<std::pair<std::string, std::string>> completions() {
  std::vector<std::pair<std::string, std::string>> cases{
      {"--vers", "--version"},
      {"work", "work"},  // a hidden command
      {"analyze reco", "analyze recording.dprobe"},
      {"analyze run reco", "analyze run recording.dprobe"},
      {"analyze --details reco", "analyze --details recording.dprobe"},
      {"analyze --range reco", "analyze --range reco"},
      {"analyze --patt", "analyze --patt"},  // another command's option
      {"analyze --format js", "analyze --format json"},
      {"analyze --format=js", "analyze --format=json"},
      {"analyze --fail-on problem,sync-s", "analyze --fail-on problem,sync-stall"},
      {"diff a reco", "diff a recording.dprobe"},
      {"export a --to perf", "export a --to perfetto"},
      {"export a -o reco", "export a -o recording.dprobe"},
      {"check --device a", "check --device all"},
      {"run --pattern kernel-ch", "run --pattern kernel-chain"},
      {"run --strategy graph,rot", "run --strategy graph,rotate"},
      {"explain copy-queue", "explain copy-queue-blocking"},
      {"demo blo", "demo blocked-queue"},
      {"completion z", "completion zsh"},
      {"trace --stacks -- whoam", "trace --stacks -- whoami"},
      {"trace -- cat reco", "trace -- cat recording.dprobe"}};
  for (const cli::Command& command : cli::visible_commands())
    cases.emplace_back(command.name.substr(0, command.name.size() - 1), command.name);
  return cases;
}

class Completion : public Workspace {
 protected:
  Completion() { write("recording.dprobe", ""); }

  std::string save_script(const std::string& shell, const std::string& name) const {
    const Outcome script = run_product({"completion", shell});
    EXPECT_EQ(script.status, 0) << script;
    return write(name, script.output);
  }

  // Runs the program in the scratch folder, with each line to complete as a further argument.
  void expect_completions(std::vector<std::string> words) const {
    words.insert(words.begin(), {"-c", R"(cd "$0" && exec timeout 60 "$@")", path()});
    std::string expected;
    for (const auto& [typed, completed] : completions()) {
      words.push_back("dispatchprobe " + typed);
      expected += "dispatchprobe " + completed + "\n";
    }
    const Outcome outcome = run_program({"sh", words, {{"HOME", path()}}});
    EXPECT_EQ(outcome.output, expected);
    EXPECT_EQ(outcome.errors, "");
  }

  void expect_completions_on_terminal(const std::string& shell, const std::string& set_up) const {
    expect_completions({"zsh", "-f", (source_root() / "tests/cli/press_tab.zsh").string(), shell, set_up});
  }
};

TEST_F(Completion, WorksInBash) {
  if (!platform::find_on_path("zsh")) GTEST_SKIP() << "zsh, which types into bash, is not installed";
  expect_completions_on_terminal("bash --norc", "source " + shell_word(save_script("bash", "script")));
}

TEST_F(Completion, WorksInZshFromItsSearchPath) {
  if (!platform::find_on_path("zsh")) GTEST_SKIP() << "zsh is not installed";
  save_script("zsh", "functions/_dispatchprobe");
  expect_completions_on_terminal("zsh -f", "bindkey -e; fpath+=$PWD/functions; autoload compinit; compinit -uD");
}

TEST_F(Completion, WorksInZshWhenSourced) {
  if (!platform::find_on_path("zsh")) GTEST_SKIP() << "zsh is not installed";
  save_script("zsh", "script");
  expect_completions_on_terminal("zsh -f", "bindkey -e; autoload compinit; compinit -uD; source ./script");
}

// fish also offers looser matches, which it uses only where no word has the typed start.
TEST_F(Completion, WorksInFish) {
  if (!platform::find_on_path("fish")) GTEST_SKIP() << "fish is not installed";
  save_script("fish", "script");
  expect_completions({"fish", "--no-config", write("complete.fish", R"(source script
for line in $argv
    set -l words (string split ' ' -- $line)
    set -l offers (complete --do-complete $line | string split -f1 \t | string match -- "$words[-1]*")
    set -q offers[1]; and set words[-1] "$offers"
    echo $words
end)")});
}

TEST(CompletionCommand, RefusesAnUnknownShell) {
  EXPECT_TRUE(ends_with(2, "bash, zsh, fish", {"completion", "powershell"}));
}

}  // namespace
}  // namespace dispatchprobe::test
