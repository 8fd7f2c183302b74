#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/units.hpp"
#include "platform/files.hpp"
#include "support/places.hpp"
#include "support/stand_in_driver.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Json = nlohmann::json;

// The stand-in's kernels take no time, so only a program that its host holds back can be reproduced on it. An
// iteration is shorter than a time slice, which keeps the median true on a busy machine.
std::string launch_bound_trace(std::uint64_t uploaded_bytes, int last_kernel_us = 2) {
  constexpr int launches = 16;
  constexpr int pace_us = 60;
  const int step_us = launches * pace_us + last_kernel_us + 8;
  Json events = Json::array();
  int calls = 0;
  const auto add = [&](const char* category, const std::string& name, int start, int length, Json arguments) {
    arguments["correlation"] = calls;
    events.push_back({{"ph", "X"},
                      {"cat", category},
                      {"name", name},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", 1000 + start},
                      {"dur", length},
                      {"args", arguments}});
  };
  for (int step = 0; step < 6; ++step) {
    add("user_annotation", fmt::format("ProfilerStep#{}", step), step * step_us, step_us, Json::object());
    for (int launch = 0; launch < launches; ++launch) {
      const int start = step * step_us + (launch + 1) * pace_us - 5;
      const bool uploads = launch == 0 && uploaded_bytes > 0;
      ++calls;
      add("cuda_runtime", uploads ? "cudaMemcpyAsync" : "cudaLaunchKernel", start, 5, Json::object());
      add(uploads ? "gpu_memcpy" : "kernel", uploads ? "Memcpy HtoD (Pinned -> Device)" : "secret_sauce", start + 7,
          launch + 1 < launches ? 2 : last_kernel_us,
          {{"device", 0}, {"stream", 7}, {"grid", {4, 1, 1}}, {"block", {128, 1, 1}}, {"bytes", uploaded_bytes}});
    }
    ++calls;
    add("cuda_runtime", "cudaStreamSynchronize", step * step_us + launches * pace_us, last_kernel_us + 6,
        Json::object());
  }
  return Json{{"traceEvents", events}, {"deviceProperties", {{{"id", 0}, {"name", "Private GPU"}}}}}.dump();
}

class Trying : public ::testing::Test {
 protected:
  Trying() { write_file(trace_, launch_bound_trace(0)); }

  Json tried(const std::string& file) const {
    const Outcome outcome = run_product({"analyze", file, "--try", "--format", "json"}, environment_);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return Json::parse(outcome.output);
  }

  static void expect_unused(const Json& report, const std::string& words) {
    EXPECT_FALSE(report["twin"]["used"].get<bool>());
    EXPECT_THAT(report["twin"]["why_unused"].get<std::string>(), HasSubstr(words));
    for (const Json& finding : report["findings"]) EXPECT_NE(finding["basis"], "twin");
  }

  platform::TemporaryFolder folder_;
  std::string trace_ = (folder_.path() / "confidential.json").string();
  std::map<std::string, std::string> environment_ = with_stand_in_driver();
};

TEST_F(Trying, MeasuresTheFixAndKeepsThePredictionBesideIt) {
  const Json report = tried(trace_);
  ASSERT_TRUE(report["twin"]["used"].get<bool>()) << report["twin"];
  EXPECT_EQ(report["twin"]["recorded_ns"], 970'000);
  EXPECT_EQ(report["twin"]["same_gpu"], false);
  EXPECT_THAT(report["twin"]["notes"].dump(), HasSubstr("not the one that recorded, which was the Private GPU"));
  EXPECT_EQ(report["trials"][0]["strategy"], "baseline");
  for (const Json& trial : report["trials"]) EXPECT_NE(trial["strategy"], "fuse");

  const Json& finding = report["findings"][0];
  EXPECT_EQ(finding["code"], "launch-bound");
  EXPECT_EQ(finding["basis"], "twin");
  EXPECT_EQ(finding["strategy"], "graph");
  EXPECT_EQ(finding["predicted_speedup"],
            Json::parse(run_product({"analyze", trace_, "--format", "json"}).output)["findings"][0]["speedup"]);
  EXPECT_THAT(finding["obstacles"].dump(), HasSubstr("addresses"));
}

// Timing one plan after the other would return to plain launches only a few times, for the strategies that keep them.
TEST_F(Trying, TakesEachSampleOfAFixInOneRoundWithOneOfTheBaseline) {
  const auto log = folder_.path() / "launches";
  environment_["STAND_IN_LAUNCH_LOG"] = log.string();
  const Json report = tried(trace_);
  ASSERT_TRUE(report["twin"]["used"].get<bool>()) << report["twin"];
  const int rounds = report["trials"][0]["samples"];
  EXPECT_EQ(rounds, 7);
  for (const Json& trial : report["trials"]) {
    if (trial.contains("samples")) {
      EXPECT_EQ(trial["samples"], rounds) << trial;
    }
  }
  EXPECT_GE(std::ranges::count(read_file(log), 'g'), rounds) << read_file(log);
}

TEST_F(Trying, LeadsWithTheTimeAfterTheFixWhereTheProfilersCostIsUnknown) {
  const std::string text = run_product({"analyze", trace_, "--try"}, environment_).output;
  for (const char* words : {"At most ", ". With the fix:", "speed-up, at most", "A stand-in of your program"})
    EXPECT_THAT(text, HasSubstr(words));
}

TEST_F(Trying, KeepsToPredictionsWhereTheTwinIsUnlikeTheRecording) {
  write_file(trace_, launch_bound_trace(0, 900'000));
  const Json report = tried(trace_);
  expect_unused(report, "where 15% is the limit");
  EXPECT_LT(report["twin"]["error"].get<double>(), -0.15);
}

TEST_F(Trying, NeverRunsBesideAnotherProcess) {
  environment_ = with_stand_in_driver_and_nvml({{"STAND_IN_PROCESSES", "1"}});
  const Json report = tried(trace_);
  expect_unused(report, "another process holds the GPU");
  EXPECT_TRUE(report["twin"]["reproduced_ns"].is_null());
}

TEST_F(Trying, RefusesATwinThatIsTooLargeForTheGpu) {
  write_file(trace_, launch_bound_trace(8 * gibibyte));
  expect_unused(tried(trace_), "8 GiB of GPU memory");
}

TEST_F(Trying, ThePaceOfAnImpliedSyncHoldsAPageableCopyUntilItIsPinned) {
  const std::string file = (folder_.path() / "paced.toml").string();
  write_file(file, R"(buffers = { a = { memory = "pageable", size = 64 }, b = { size = 64 } }
    step = [{ do = "copy", from = "a", to = "b" }, { do = "sync", implied = true, pace = "30ms" }])");
  const Outcome run = run_product({"run", "--workload", file, "--strategy", "pin", "--format", "json"}, environment_);
  const Json trials = Json::parse(run.output)["trials"];
  EXPECT_GE(trials[0]["pass_ns"], 30'000'000);
  EXPECT_LT(trials[1]["pass_ns"], trials[0]["pass_ns"]);
}

TEST_F(Trying, NeedsAGpu) {
  const Outcome outcome = run_product({"analyze", trace_, "--try"}, with_stand_in_driver("no-device"));
  EXPECT_EQ(outcome.status, 3) << outcome;
  EXPECT_EQ(outcome.output, "");
}

TEST_F(Trying, AnExportedTwinRunsAndCanLeaveOutEveryName) {
  const std::string named = run_product({"export", trace_, "--to", "workload"}).output;
  const std::string file = (folder_.path() / "twin.toml").string();
  ASSERT_EQ(run_product({"export", trace_, "--to", "workload", "--anonymize", "-o", file}).status, 0);
  for (const char* name : {"secret_sauce", "confidential", "Private GPU"}) {
    EXPECT_THAT(named, HasSubstr(name));
    EXPECT_THAT(read_file(file), Not(HasSubstr(name)));
  }
  EXPECT_THAT(named, HasSubstr("times = 16"));
  const Outcome run = run_product({"run", "--workload", file, "--strategy", "graph", "--format", "json"}, environment_);
  ASSERT_EQ(run.status, 0) << run;
  EXPECT_GE(Json::parse(run.output)["trials"][0]["pass_ns"], 950'000);  // it cannot be ahead of its pace
}

}  // namespace
}  // namespace dispatchprobe::test
