#include <fmt/core.h>

#include "base/shell.hpp"
#include "record/stand_ins.hpp"
#include "watch/watching.hpp"

namespace dispatchprobe::test {
namespace {

// `watch` in a real terminal of 80 by 24, with a tmux server of its own.
class WatchScreen : public Watching {
 protected:
  void SetUp() override {
    if (!platform::find_on_path("tmux")) GTEST_SKIP() << "tmux is not installed";
  }

  void TearDown() override {
    if (platform::find_on_path("tmux")) tmux({"kill-server"});
  }

  std::string tmux(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"-u", "-f", "/dev/null", "-S", path("tmux")});
    return run_program({"tmux", arguments, environment()}).output;
  }

  void open(const std::string& variables = "") const {
    const std::string script = fmt::format(
        R"sh(trap : INT; echo earlier text; modes=$(stty -g); {} {} watch --interval 100ms; status=$?
           [ "$modes" = "$(stty -g)" ] && echo "restored, with status $status"; exec sleep 600)sh",
        variables, shell_word(product_path().string()));
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", script});
  }

  testing::AssertionResult shows(const testing::Matcher<std::string>& wanted) {
    if (eventually([&] { return wanted.Matches(screen_ = tmux({"capture-pane", "-p"})); }))
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << screen_;
  }

  // The last line is drawn last, so the screen is then whole.
  testing::AssertionResult shows_all(const std::string& text) {
    return shows(testing::AllOf(HasSubstr(text), HasSubstr("q quit")));
  }

  std::string screen_;
};

TEST_F(WatchScreen, DrawsEachFigureWithItsHistory) {
  open();
  ASSERT_TRUE(shows_all("30% ▃▃▃▃▃▃▃▃▃▃▃▃  memory"));
  for (const char* text : {"▸ GPU 0  Stand-in GPU · 80 GiB · 700 W", "idle 70%", "1980 MHz", "machine"})
    EXPECT_THAT(screen_, HasSubstr(text));
  answer("0 UTILIZATION 100\n" + working_gpu);
  EXPECT_TRUE(shows_all("100% ████████████  memory"));
  answer("0 ERROR 15\n");
  EXPECT_TRUE(shows_all("lost: the driver can no longer reach it"));
}

TEST_F(WatchScreen, TakesKeysAndScrollsToTheSelection) {
  std::string answers = working_gpu + "0 GPUS 16\n";
  for (int process = 0; process < 12; ++process) answers += fmt::format("0 USER {} 1024\n", 2'000'000'000 + process);
  answer(answers);
  open();
  ASSERT_TRUE(shows_all("▸ GPU 0"));
  tmux({"send-keys", "Down", "j", "Up"});
  EXPECT_TRUE(shows_all("▸ GPU 1 "));
  tmux({"send-keys", "p"});
  EXPECT_TRUE(shows_all("▸ pid 2000000000"));
  tmux({"send-keys", "-N", "11", "Down"});
  EXPECT_TRUE(shows(testing::AllOf(HasSubstr("▸ pid 2000000011"), HasSubstr("disk write"), Not(HasSubstr("GPU 1 ")))));
}

TEST_F(WatchScreen, CapturesTheSelectedProcessAndComesBack) {
  const platform::ChildProcess server(
      {"sh",
       {"-c", R"(echo $$; exec "$0" init launch-until=/nowhere)", tracing_program().string()},
       {{library_path_variable, library_path({"tracing-stand-ins/driver"})},
        {"DISPATCHPROBE_CUPTI", stand_in_cupti_file().string()},
        {"CUDA_INJECTION64_PATH", product_path().replace_filename("libdispatchprobe_inject.so").string()}},
       path("pid")});
  ASSERT_TRUE(eventually([&] { return contents("pid").ends_with('\n'); }));
  const std::string pid = std::to_string(std::stoll(contents("pid")));
  answer(working_gpu + fmt::format("0 USER {} 1024\n", pid));
  open();
  ASSERT_TRUE(shows_all("dispatchprobe capture " + pid));
  tmux({"send-keys", "c"});
  EXPECT_TRUE(shows(testing::AllOf(HasSubstr("Top kernels"), HasSubstr("Press Enter"))));
  tmux({"send-keys", "Enter"});
  EXPECT_TRUE(shows_all("▸ pid " + pid));
}

TEST_F(WatchScreen, FollowsResizes) {
  open();
  ASSERT_TRUE(shows_all("GPU 0"));
  tmux({"resize-window", "-x", "130", "-y", "40"});
  EXPECT_TRUE(shows(testing::ContainsRegex("busy[^\n]*memory[^\n]*SM clock")));
  tmux({"resize-window", "-x", "3", "-y", "2"});
  tmux({"resize-window", "-x", "44", "-y", "12"});
  EXPECT_TRUE(shows(testing::ContainsRegex("\n    busy[^\nm]*\n    memory.*\nq quit[^\n]*\n$")));
}

TEST_F(WatchScreen, GivesTheTerminalBackAtQ) {
  open();
  ASSERT_TRUE(shows_all("GPU 0"));
  tmux({"send-keys", "q"});
  EXPECT_TRUE(shows(HasSubstr("earlier text\nrestored, with status 0")));
}

TEST_F(WatchScreen, GivesTheTerminalBackAtCtrlCThoughTheDriverHangs) {
  answer("0 HANG 1\n");
  open();
  ASSERT_TRUE(shows_all("the driver does not answer"));
  tmux({"send-keys", "C-c"});
  EXPECT_TRUE(shows(testing::AllOf(HasSubstr("earlier text"), HasSubstr("restored, with status 130"))));
}

TEST_F(WatchScreen, DrawsInAsciiOnATerminalThatItDoesNotKnow) {
  open("LC_ALL=C TERM=newer-than-this-machine");
  EXPECT_TRUE(shows_all("> GPU 0  Stand-in GPU - 80 GiB"));
}

TEST_F(WatchScreen, PrintsLinesOnADumbTerminal) {
  open("TERM=dumb");
  EXPECT_TRUE(shows(HasSubstr("Z  GPU 0: busy 30%")));
}

}  // namespace
}  // namespace dispatchprobe::test
