#include "base/shell.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"
#include "tracing/monitor.hpp"

namespace dispatchprobe::test {
namespace {

using Capture = Tracing;

TEST_F(Capture, HoldsTheProgramsWorkAndItsMachine) {
  environment["CUDA_DEVICE_MAX_CONNECTIONS"] = "2";
  environment["CUDA_SECRET"] = "hunter2";
  const Trace trace = trace_steps("push=early init launch=5 pop call=cudaDeviceReset launch=1");
  EXPECT_EQ(trace.operations.size(), 6);
  EXPECT_EQ(trace.calls.size(), 7);
  EXPECT_EQ(trace.names[trace.ranges.at(0).name], "early");
  EXPECT_EQ(trace.processes.at(0).name, tracing_program().filename().string());
  EXPECT_EQ(trace.machine.settings, (CudaSettings{{"CUDA_DEVICE_MAX_CONNECTIONS", "2"}}));
  EXPECT_EQ(trace.machine.gpus.at(0).name, "Stand-in GPU");
  EXPECT_EQ(trace.machine.gpus[0].reserved_shared_bytes_per_block, 1024);
  EXPECT_EQ(trace.machine.gpus[0].integrated, false);
  EXPECT_TRUE(trace.complete);
  EXPECT_EQ(trace.warnings, Words{});
}

TEST_F(Capture, GivesTheReportThatAnalyzeGives) {
  const auto report = folder.path() / "report.json";
  trace_steps("init stalls=5", {"--format", "json", "--report", report.string()});
  EXPECT_EQ(read_file(report), run_product({"analyze", "--format", "json", recording.string()}).output);
}

TEST_F(Capture, CountsEveryThreadsKernelsOnce) {
  const Trace trace = trace_steps("init threads=1000");
  EXPECT_EQ(trace.operations.size(), 8000);
  EXPECT_EQ(trace.skipped_records, 0);
}

TEST_F(Capture, LiesBetweenTheProfilerCalls) {
  const Trace trace =
      trace_steps("init launch=1 call=cuProfilerStart launch=2 call=cuProfilerStop launch=4", {"--capture-profiler"});
  EXPECT_EQ(trace.operations.size(), 2);
  EXPECT_EQ(trace.streams.at(0).role, StreamRole::legacy_default);
}

TEST_F(Capture, LiesInTheFirstRangeOfItsName) {
  const Words options{"--capture-range", "a"};
  EXPECT_EQ(trace_steps("init launch=1 push=a launch=2 push=a launch=4 pop launch=8 pop push=a launch=16 pop", options)
                .operations.size(),
            14);
  EXPECT_EQ(trace_steps("push=a init launch=1 pop launch=2", options).operations.size(), 1);
}

TEST_F(Capture, ThatNeverBeganSaysWhy) {
  EXPECT_TRUE(warns(trace_steps("init launch=1", {"--capture-range", "a"}), "opened no NVTX range 'a'"));
  EXPECT_TRUE(warns(trace_steps("init launch=1", {"--capture-profiler"}), "did not call cudaProfilerStart"));
  const Trace delayed = trace_steps("init push=a launch=1 pop", {"--delay", "60"});
  EXPECT_TRUE(warns(delayed, "ended within the delay"));
  EXPECT_TRUE(delayed.calls.empty() && delayed.ranges.empty());
}

// The program ends only once the report is there.
TEST_F(Capture, IsReportedWhileTheProgramRunsOn) {
  const auto report = folder.path() / "report.txt";
  const Trace trace = trace_steps("init launch-until=report.txt exit=5",
                                  {"--delay", "0.1", "--duration", "300ms", "--report", report.string()}, 5);
  EXPECT_FALSE(trace.operations.empty());
  EXPECT_TRUE(trace.complete);
}

TEST(SystemReadings, SharesStayBetweenZeroAndOne) {
  EXPECT_EQ(tracing::within_range(Metric::machine_cpu, 1.05), 1);
  EXPECT_EQ(tracing::within_range(Metric::machine_cpu, 0.4), 0.4);
  EXPECT_EQ(tracing::within_range(Metric::process_cpu_wait, 2.5), 1);
  EXPECT_EQ(tracing::within_range(Metric::process_cpu, 2.5), 2.5);
}

TEST_F(Capture, HasReadingsOfTheSystem) {
  environment.insert({{"STAND_IN_MILLIWATTS", "350500"}, {"STAND_IN_CLOCK_REASONS", "4"}});
  const Trace trace = trace_steps("init launch=1 sleep=900");
  std::map<Metric, double> last;
  for (const Reading& reading : trace.readings) last[reading.metric] = reading.value;
  EXPECT_GT(last[Metric::process_memory], mebibyte);
  EXPECT_TRUE(last.contains(Metric::process_cpu) && last.contains(Metric::machine_cpu));
  EXPECT_EQ(last[Metric::gpu_power], 350.5);
  EXPECT_EQ(last[Metric::gpu_clock_reasons], 4);
  EXPECT_FALSE(last.contains(Metric::gpu_memory_used));
}

// The other stand-in driver can run the calibration's kernel.
TEST_F(Capture, HasTheTracersCostMeasuredOrRecalled) {
  environment[library_path_variable] = library_path({"stand-in-driver"});
  environment["STAND_IN_CUDA_VERSION"] = "13000";  // as the stand-in CUPTI, whichever toolkit builds them
  environment[on_windows ? "LOCALAPPDATA" : "XDG_CACHE_HOME"] = folder.path().string();
  const auto cost = [&](const char* calibration) {
    run_product({"trace", "--calibration", calibration, "--duration", "1", "-o", recording.string(), "--",
                 product_path().string(), "--version"},
                environment);
    return store::read_recording(recording).provenance.tracer_cost_per_call;
  };
  const auto measured = cost("recent");
  ASSERT_TRUE(measured);
  const auto kept = std::filesystem::directory_iterator(folder.path() / "dispatchprobe")->path();
  EXPECT_TRUE(read_file(kept).starts_with(std::to_string(*measured) + " "));

  write_file(kept, "987654 5");
  EXPECT_EQ(cost("recent"), 987654);
  EXPECT_EQ(cost("none"), std::nullopt);
  std::filesystem::last_write_time(kept, std::filesystem::last_write_time(kept) - std::chrono::hours(2));
  EXPECT_NE(cost("recent"), 987654);
  write_file(kept, "987654 5");
  EXPECT_NE(cost("fresh"), 987654);
}

TEST_F(Capture, KeepsTheCommandForAdviceToQuote) {
  const std::string program = product_path().string();
  run_product({"trace", "--calibration", "none", "-o", recording.string(), "--", program, "no such"}, environment);
  EXPECT_EQ(store::read_recording(recording).provenance.command, shell_word(program) + " 'no such'");
}

TEST_F(Capture, RefusesBadOptionsBeforeTheProgramRuns) {
  for (const Words& options : {Words{"--duration", "0"},
                               {"--delay", "soon"},
                               {"--graphs", "edge"},
                               {"--capture-profiler", "--capture-range", "a"},
                               {"--report", (folder.path() / "absent/report").string()},
                               {"--report", recording.string()}}) {
    const Outcome outcome = run_steps("say=ran", options);
    EXPECT_EQ(std::tie(outcome.status, outcome.output), std::tuple(2, "")) << outcome;
  }
  EXPECT_EQ(trace_command({}, {"no-such-program"}).status, 2);
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

}  // namespace
}  // namespace dispatchprobe::test
