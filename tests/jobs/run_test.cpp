#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

#include "platform/files.hpp"
#include "platform/shared_library.hpp"
#include "support/pattern_cases.hpp"
#include "support/places.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::HasSubstr;

class Run : public ::testing::Test {
 protected:
  std::string path(const char* name) const { return (folder_.path() / name).string(); }
  bool folder_is_empty() const { return std::filesystem::is_empty(folder_.path()); }

  static Outcome run(std::vector<std::string> options, const std::string& fault = "") {
    options.insert(options.begin(), "run");
    return run_product(options, with_stand_in_driver(fault));
  }

  static void expect_failure(const Outcome& outcome, int status, const std::string& words) {
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }

  static nlohmann::json trial_in(const Outcome& outcome, const std::string& strategy) {
    const auto report = nlohmann::json::parse(outcome.output);
    for (const auto& trial : report.at("trials")) {
      if (trial.at("strategy") == strategy) return trial;
    }
    throw std::runtime_error("no trial of " + strategy);
  }

  platform::TemporaryFolder folder_;
};

TEST_F(Run, NoDriverIsSaidSo) {
  std::string ignored;
  if (platform::SharedLibrary::open(platform::cuda_driver_library_name(), ignored))
    GTEST_SKIP() << "this machine has a driver";
  expect_failure(run_product({"run", "--pattern", "h2d-k-d2h"}), 3, "no NVIDIA driver was found");
  expect_failure(run_product({"devices"}), 3, "no NVIDIA driver was found");
}

TEST_F(Run, AStubAnOldDriverAndNoGpuEachHaveTheirMessage) {
  const std::vector<std::string> options{"--pattern", "h2d-k-d2h", "-o", path("a.dprobe")};
  expect_failure(run(options, "stub"), 3, "no NVIDIA driver was found");
  expect_failure(run(options, "old"), 3, "too old: it supports CUDA 11.8");
  expect_failure(run(options, "no-device"), 3, "sees no GPU");
  EXPECT_TRUE(folder_is_empty());
}

TEST_F(Run, BadArgumentsAreRefusedBeforeTheDriverIsNeeded) {
  expect_failure(run({"--pattern", "kernel-chian"}, "no-device"), 2, "Did you mean 'kernel-chain'");
  expect_failure(run({"--pattern", "h2d-k-d2h", "--block", "2048"}, "no-device"), 2, "from 1 to 1024");
  expect_failure(run({"--pattern", "h2d-k-d2h", "--strategy", "grahp"}, "no-device"), 2, "Did you mean 'graph'");
  expect_failure(run({"--pattern", "h2d-k-d2h", "-o", path("missing/a.dprobe")}, "no-device"), 2, "cannot write");
  expect_failure(run({"--pattern", "h2d-k-d2h", "--streams", "2,0"}, "no-device"), 2, "from 1 to 255");
  expect_failure(run({"--pattern", "kernel-chain", "--count", "1,000"}, "no-device"), 2, "Write a number without any");
  expect_failure(run({"--workload", path("absent.toml")}, "no-device"), 2, "absent.toml");
  expect_failure(run({}, "no-device"), 2, "--pattern NAME or --workload FILE");
}

TEST_F(Run, WhatTheGpuLacksIsRefusedBeforeAnyWork) {
  expect_failure(run({"--pattern", "h2d-k-d2h", "--bytes", "1GiB"}, "kernel-fault"), 2, "has 1 GiB free");
  expect_failure(run({"--pattern", "h2d-k-d2h", "--device", "1"}, "kernel-fault"), 2, "the highest is 0");
}

TEST_F(Run, ASweepNamesTheCombinationThatDoesNotFit) {
  expect_failure(run({"--pattern", "kernel-chain", "--count", "9", "--shared-memory", "0,100KiB"}), 2,
                 "shared-memory 102400: ");
}

TEST_F(Run, TheWorkloadFileIsNeverReplaced) {
  const std::string text = read_file(source_root() / "examples/solver.toml");
  write_file(path("solver.toml"), text);
  expect_failure(run({"--workload", path("solver.toml"), "-o", path("./solver.toml")}), 2, "would replace");
  EXPECT_EQ(read_file(path("solver.toml")), text);
}

TEST_F(Run, WithoutCuptiItStillTimesAndRanks) {
  const Outcome outcome = run({"--pattern", "h2d-k-d2h", "--format", "json", "-o", path("a.dprobe")});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto report = nlohmann::json::parse(outcome.output);
  EXPECT_THAT(report.at("warnings").dump(), HasSubstr("DISPATCHPROBE_CUPTI"));
  const auto& trials = report.at("trials");
  EXPECT_EQ(trials.at(0).at("strategy"), "baseline");
  for (std::size_t index = 2; index < trials.size(); ++index)
    EXPECT_GE(trials[index - 1].at("speedup"), trials[index].at("speedup"));
  EXPECT_EQ(run_product({"analyze", path("a.dprobe"), "--format", "json"}).output, outcome.output);
}

TEST_F(Run, EveryTrialOfTimedKernelsIsVerifiedOrSkippedWithAReason) {
  for (const PatternCase& pattern : small_pattern_cases()) {
    if (pattern.pattern == "tree" || pattern.pattern == "uneven" || pattern.pattern == "occupancy") continue;
    std::vector<std::string> arguments = pattern.run_arguments();
    arguments.insert(arguments.end(), {"--format", "json", "--samples", "7"});
    const Outcome outcome = run_product(arguments, with_stand_in_driver());
    ASSERT_EQ(outcome.status, 0) << pattern << ": " << outcome.errors;
    const auto report = nlohmann::json::parse(outcome.output);
    for (const auto& trial : report.at("trials")) {
      EXPECT_TRUE(trial.value("verified", false) || !trial.value("skipped", "").empty()) << pattern << trial;
    }
  }
}

TEST_F(Run, UrgentJobsAreJudgedByTheirP99) {
  for (const auto& [beside, strategy] :
       {std::pair("kernel", "priority"), {"copy", "chunk"}, {"host-function", "events"}}) {
    const Outcome outcome = run({"--pattern", "latency", "--beside", beside, "--rounds", "1", "--count", "6",
                                 "--strategy", strategy, "--samples", "7", "--format", "json", "-o", path("a.dprobe")});
    ASSERT_EQ(outcome.status, 0) << outcome;
    const auto trial = trial_in(outcome, strategy);
    EXPECT_EQ(trial.at("verified"), true);
    EXPECT_EQ(trial.at("urgent_jobs"), 6);
    EXPECT_DOUBLE_EQ(trial.at("speedup").get<double>(), trial_in(outcome, "baseline").at("latency_ns").get<double>() /
                                                            trial.at("latency_ns").get<double>());
    EXPECT_THAT(run_product({"analyze", path("a.dprobe")}).output, HasSubstr("for the urgent jobs' p99"));
  }
}

TEST_F(Run, OnlyClocksThatEndAJobAreCountedApart) {
  const auto jobs_with = [&](const std::string& key) {
    write_file(path("jobs.toml"), R"(format = 1
        step = [{ do = "repeat", times = 3, steps = [{ do = "start-clock" },
        { do = "kernel", time = "1us" }, { do = "sync" }, { do = "stop-clock")" +
                                      key + " }] }]");
    return trial_in(run({"--workload", path("jobs.toml"), "--strategy", "none", "--format", "json"}), "baseline")
        .at("urgent_jobs");
  };
  EXPECT_EQ(jobs_with(", job = true"), 3);
  EXPECT_EQ(jobs_with(""), nullptr);
}

TEST_F(Run, SkippedTrialsSayWhy) {
  const Outcome outcome =
      run({"--pattern", "kernel-chain", "--count", "9", "--strategy", "pdl,pin", "--format", "json"});
  EXPECT_THAT(trial_in(outcome, "pdl").at("skipped"), HasSubstr("compute capability 9.0"));
  EXPECT_EQ(trial_in(outcome, "pin").at("skipped"), "no buffer is pageable");
}

TEST_F(Run, AWrongResultFailsItsTrialAndTheCommand) {
  const Outcome lost =
      run({"--pattern", "kernel-chain", "--count", "9", "--strategy", "graph,flush", "--format", "json"},
          "graph-loses-a-node");
  expect_failure(lost, 4, "a wrong result came from: graph.");
  EXPECT_EQ(nlohmann::json::parse(lost.output).at("trials").back().at("verified"), false);
  expect_failure(run({"--pattern", "changing-args", "--count", "9"}, "stale-update"), 4, "graph-update (whole graph).");
}

TEST_F(Run, AFaultAHangAndADeadWorkerEndWithStatus4AndNoFile) {
  const std::vector<std::string> options{"--pattern", "h2d-k-d2h", "-o", path("a.dprobe")};
  expect_failure(run(options, "kernel-fault"), 4, "cuStreamSynchronize failed");
  expect_failure(run(options, "killed"), 4, "died, with status 137");
  expect_failure(run({"--pattern", "h2d-k-d2h", "-o", path("a.dprobe"), "--timeout", "300ms"}, "hang"), 4,
                 "no answer within 300 ms");
  EXPECT_TRUE(folder_is_empty());
}

TEST_F(Run, AnExclusiveGpuSkipsOnlyWhatNeedsASecondProcess) {
  const Outcome outcome = run({"--pattern", "h2d-k-h2d", "--copy-connections", "1", "--format", "json"}, "exclusive");
  EXPECT_THAT(trial_in(outcome, "connections").at("skipped"), HasSubstr("exclusive"));
  EXPECT_EQ(trial_in(outcome, "rotate").at("verified"), true);
}

// The driver hangs for minutes, so only the interrupt can end the run.
TEST_F(Run, AnInterruptEndsAHungRunAndLeavesNothing) {
  if (on_windows) GTEST_SKIP() << "Ctrl-C needs a console on Windows";
  auto environment = with_stand_in_driver("hang");
  environment["TMPDIR"] = path("");
  platform::ChildProcess child(
      {product_path(), {"run", "--pattern", "h2d-k-d2h", "-o", path("a.dprobe")}, environment});
  while (folder_is_empty()) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  child.interrupt();
  EXPECT_EQ(child.wait(), 128 + SIGINT);
  EXPECT_TRUE(folder_is_empty());
}

TEST_F(Run, AWorkloadSavedByPowerShellRunsLikeAnyOther) {
  std::string utf16 = "\xFF\xFE";
  for (const char letter : read_file(source_root() / "examples/solver.toml"))
    utf16 += letter == '\n' ? std::string("\r\0\n\0", 4) : std::string{letter, '\0'};
  write_file(path("solver.toml"), utf16);
  const Outcome outcome = run({"--workload", path("solver.toml"), "--format", "json", "--samples", "7"});
  EXPECT_EQ(trial_in(outcome, "defer-sync").at("verified"), true);
  expect_failure(run({"--workload", path("solver.toml"), "--streams", "2"}), 2, "shapes patterns only");
}

TEST_F(Run, ListsMakeOneTable) {
  const Outcome outcome = run({"--pattern", "kernel-chain", "--count", "8,16", "--kernel-time", "1us,10us",
                               "--strategy", "graph", "--format", "csv"});
  EXPECT_THAT(outcome.output,
              ::testing::MatchesRegex(
                  "count,kernel_time_ns,winner,speedup,low,high,winner_changes,winner_host_ns,baseline_host_ns,"
                  "baseline_ns,graph_ns\r?\n"
                  "8,1000,.*\n8,10000,.*\n16,1000,.*\n16,10000,.*\n"));
  EXPECT_THAT(
      run({"--pattern", "h2d-k-d2h", "--connections", "1,8", "--strategy", "none"}).output,
      ::testing::StartsWith(std::string("h2d-k-d2h · 6 streams · Stand-in") + (on_windows ? "\n" : " · Linux\n")));
}

}  // namespace
}  // namespace dispatchprobe::test
