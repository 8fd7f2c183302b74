#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "platform/memory_file.hpp"
#include "platform/system.hpp"
#include "record/injection_settings.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

using testing::HasSubstr;

class InStandby : public Tracing {
 protected:
  // The limit only ends a test that has failed.
  static bool comes_true(const std::function<bool()>& holds) {
    for (int tries = 0; tries < 3000 && !holds(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    return holds();
  }

  std::string file(const char* name) const { return (folder.path() / name).string(); }

  // Through `trace --standby`, which says the pid.
  void start(Words command) {
    command.insert(command.begin(), {"trace", "--standby", "--"});
    write_file(file("errors"), "");
    wrapper.emplace(platform::Command{product_path(), command, environment, file("output"), file("errors")});
    ASSERT_TRUE(comes_true([&] { return read_file(file("errors")).ends_with('\n'); }));
    const std::string said = read_file(file("errors"));
    pid = said.substr(said.rfind(' ') + 1, said.size() - said.rfind(' ') - 2);
  }

  void serve(const Words& steps = {}) {
    Words command{tracing_program().string(), "init"};
    command.insert(command.end(), steps.begin(), steps.end());
    command.insert(command.end(), {"launch-until=" + file("stop"), "say=served", "exit=5"});
    start(command);
    await_standby();
  }

  bool has_file(const std::string& name) const {
    const auto is_it = [&](const auto& entry) {
      std::error_code closed;
      return std::filesystem::read_symlink(entry, closed).string().find(name) != std::string::npos;
    };
    const std::filesystem::directory_iterator entries("/proc/" + pid + "/fd");
    return std::any_of(begin(entries), end(entries), is_it);
  }

  void await_standby() const {
    ASSERT_TRUE(comes_true([&] { return has_file(record::standby_control_name); }));
  }

  Outcome capture(Words options = {"--duration", "200ms"}) const {
    options.insert(options.begin(), {"capture", pid, "-o", recording.string()});
    return run_product(options, environment);
  }

  void begin_long_capture() {
    const Words words{"capture", pid, "--duration", "600", "--format", "json"};
    background.emplace(platform::Command{product_path(), words, environment, file("report")});
    ASSERT_TRUE(comes_true([&] { return has_file("dispatchprobe-part"); }));
  }

  void expect_a_whole_capture() const {
    const Outcome outcome = capture();
    ASSERT_EQ(outcome.status, 0) << outcome;
    const Trace trace = store::read_recording(recording);
    EXPECT_TRUE(trace.complete);
    EXPECT_THAT(trace.warnings, testing::IsEmpty());
    EXPECT_FALSE(trace.operations.empty());
    EXPECT_EQ(trace.machine.gpus.at(0).name, "Stand-in GPU");
  }

  void expect_a_normal_end() {
    write_file(file("stop"), "");
    EXPECT_EQ(wrapper->wait(), 5);
    EXPECT_EQ(read_file(file("output")), "[served]");
  }

  std::string pid;
  std::optional<platform::ChildProcess> wrapper;
  std::optional<platform::ChildProcess> background;
};

TEST_F(InStandby, LoadsNoCuptiUntilItIsCapturedAndCanBeCapturedAgain) {
  serve({"push=serving"});
  EXPECT_THAT(read_file("/proc/" + pid + "/maps"), testing::Not(HasSubstr("libcupti")));
  for (int turn = 0; turn < 3; ++turn) expect_a_whole_capture();
  const Trace trace = store::read_recording(recording);
  EXPECT_EQ(trace.names[trace.ranges.at(0).name], "serving");
  EXPECT_TRUE(trace.provenance.knows_sleeps);
  EXPECT_THAT(trace.provenance.title, HasSubstr("tracing_program init"));
  EXPECT_TRUE(comes_true([&] { return !has_file("dispatchprobe-part"); }));
  expect_a_normal_end();
}

TEST_F(InStandby, ThreadsThatLaunchAllTheWhileAreUnharmed) {
  serve({"keep-launching"});
  for (int turn = 0; turn < 4; ++turn) EXPECT_EQ(capture({"--duration", "30ms", "--stacks"}).status, 0);
  expect_a_normal_end();
}

TEST_F(InStandby, ASecondCaptureIsRefusedAndAKilledOneStopsTheRecording) {
  serve();
  begin_long_capture();
  const Outcome second = capture();
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.errors, HasSubstr("another capture of process " + pid + " is under way"));
  background.reset();
  EXPECT_TRUE(comes_true([&] { return !has_file("dispatchprobe-part"); }));
  expect_a_whole_capture();
  begin_long_capture();
  background.reset();
  expect_a_whole_capture();
  expect_a_normal_end();
}

TEST_F(InStandby, CtrlCReportsOnWhatThereIs) {
  serve();
  begin_long_capture();
  background->interrupt();
  EXPECT_EQ(background->wait(), 128 + SIGINT);
  EXPECT_TRUE(nlohmann::json::parse(read_file(file("report")))["totals"]["complete"]);
  expect_a_normal_end();
}

TEST_F(InStandby, AProgramThatEndsInACaptureKeepsItsStatusAndItsRecords) {
  serve();
  begin_long_capture();
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  expect_a_normal_end();
  EXPECT_EQ(background->wait(), 0);
  const auto report = nlohmann::json::parse(read_file(file("report")));
  EXPECT_TRUE(report["totals"]["complete"]);
  EXPECT_THAT(report["warnings"].dump(), HasSubstr("before the capture's time was up"));
}

TEST_F(InStandby, SurvivesAProgramThatClosesEveryFile) {
  start({tracing_program().string(), "init", "close-files", "launch-until=" + file("stop")});
  EXPECT_TRUE(comes_true([&] { return capture().status == 0; }));
}

TEST_F(InStandby, NeverWritesIntoAFileThatTookTheNumberOfOneOfOurs) {
  serve({"launch-until=" + file("now"), "reuse-files=" + file("own")});
  write_file(file("own"), "the program's");
  begin_long_capture();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  write_file(file("now"), "");
  await_standby();
  EXPECT_TRUE(comes_true([&] { return has_file(file("own")) && capture().status == 0; }));
  EXPECT_EQ(read_file(file("own")), "the program's");
}

TEST_F(InStandby, AnExecThatFailsDoesNotEndTheCapture) {
  write_file(file("text"), "");
  serve({"launch-until=" + file("now"), "exec=" + file("text"), "launch=700"});
  begin_long_capture();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  write_file(file("now"), "");
  EXPECT_EQ(background->wait_for(2 * second), std::nullopt);
  expect_a_normal_end();
}

TEST_F(InStandby, CuptiIsNotStartedAgainAfterAFatalError) {
  serve({"launch-until=" + file("now"), "fatal"});
  expect_a_whole_capture();
  begin_long_capture();
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  write_file(file("now"), "");
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  background.reset();
  EXPECT_THAT(capture().errors, HasSubstr("failed in an earlier capture"));
}

TEST_F(InStandby, ALaunchersOnlyChildIsFoundAndSeveralAreListed) {
  const std::string child = tracing_program().string() + " init launch-until=" + file("stop");
  start({"sh", "-c", child + " & until [ -e " + file("more") + " ]; do sleep 0.05; done; " + child + "; wait"});
  EXPECT_TRUE(comes_true([&] { return capture().status == 0; }));
  write_file(file("more"), "");
  EXPECT_TRUE(comes_true([&] { return capture().errors.find("has started several") != std::string::npos; }));
  write_file(file("stop"), "");
  EXPECT_EQ(wrapper->wait(), 0);
}

TEST_F(InStandby, WhatCannotBeCapturedIsToldWhy) {
  pid = std::to_string(getpid());
  EXPECT_THAT(capture().errors,
              testing::AllOf(HasSubstr("trace --standby -- PROGRAM"), HasSubstr("NVTX_INJECTION64_PATH=/")));
  pid = "2000000000";
  EXPECT_THAT(capture().errors, HasSubstr("no process has the pid"));
  start({"sleep", "60"});
  EXPECT_THAT(capture().errors, HasSubstr("has not started CUDA"));
  EXPECT_THAT(run_product({"trace", "--standby", "-o", "x", "--", "true"}).errors, HasSubstr("-o would do nothing"));
}

TEST_F(InStandby, ARefusalOfCuptiIsPassedOnAndTheProgramRunsOn) {
  environment["STAND_IN_CUPTI_ERROR"] = "39";
  serve();
  const Outcome outcome = capture();
  EXPECT_EQ(outcome.status, 4);
  EXPECT_THAT(outcome.errors, HasSubstr("Another profiler"));
  expect_a_normal_end();
}

TEST_F(InStandby, AnotherUserIsRefused) {
  if (getuid() != 0) GTEST_SKIP() << "only root can become another user";
  serve();
  const pid_t child = fork();
  if (child == 0) {
    try {
      if (setuid(65534) == 0) platform::MemoryFile::open_in(std::stoll(pid), record::standby_control_name);
    } catch (const BadInput& error) {
      _exit(std::string_view(error.what()).find("owner or root") != std::string_view::npos ? 0 : 1);
    }
    _exit(2);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(InStandby, AStallThatBeginsBetweenTwoCapturesOfPythonHasItsLine) {
  if (platform::environment_variable("DISPATCHPROBE_PYTHONS") == "none") GTEST_SKIP() << "Python cannot load it";
  write_file(file("serve.py"), R"(import ctypes, os, sys
cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuInit(0)
while True:
    if os.path.exists(sys.argv[1]):
        sum(range(1_000_000))
    cuda.stand_in_launch(1_000_000)
    cuda.stand_in_synchronize()
)");
  start({"python3", file("serve.py"), file("stall")});
  await_standby();
  const Words options{"--duration", "400ms", "--format", "json"};
  EXPECT_THAT(capture(options).output, testing::Not(HasSubstr("sum(range")));
  write_file(file("stall"), "");
  const auto finding = nlohmann::json::parse(capture(options).output)["findings"].at(0);
  EXPECT_EQ(finding["code"], "host-stall");
  EXPECT_EQ(finding["sites"].at(0)["line"], 6);
}

}  // namespace
}  // namespace dispatchprobe::test
