#include "watch/watching.hpp"

namespace dispatchprobe::test {
namespace {

using WatchGpus = Watching;

TEST_F(WatchGpus, GivesTheDriversFigures) {
  const json sample = one_sample();
  EXPECT_GT(sample["interval_ns"], 0);
  EXPECT_GT(sample["machine"]["memory_used_bytes"], 0);
  json gpu = sample["gpus"][0];
  gpu.erase("reading");
  EXPECT_EQ(gpu, json::parse(R"({"index": 0, "uuid": "GPU-01020000-0000-0000-0000-000000000000", "name": "Stand-in GPU",
    "state": "ok", "utilization": 0.3, "memory_used_bytes": 4294967296, "memory_total_bytes": 85899345920,
    "sm_clock_mhz": 1980, "memory_clock_mhz": 2619, "power_watts": 212.5, "power_limit_watts": 700, "throttled": 0,
    "throttled_by": null, "process_count": 0, "sm_active": null, "achieved_occupancy": null, "dram_throughput": null,
    "tensor_active": null})"));
}

TEST_F(WatchGpus, PrintsLinesIntoAPipe) {
  answer("0 UTILIZATION 100\n0 CLOCK_REASONS 32\n" + working_gpu);
  const Outcome outcome = watch_once();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("Z  GPU 0: busy 100%, memory 4 GiB, SM clock 1980 MHz, memory clock 2619 MHz"));
  EXPECT_THAT(outcome.output, HasSubstr("held down by heat → nvidia-smi -q -i 0 -d PERFORMANCE\n"));
  EXPECT_THAT(outcome.output, Not(HasSubstr("\x1b")));
}

TEST_F(WatchGpus, AFieldThatNvmlLacksIsNeverZero) {
  answer("");
  const json gpu = one_sample()["gpus"][0];
  for (const char* field : {"utilization", "memory_used_bytes", "sm_clock_mhz", "power_watts", "throttled"})
    EXPECT_TRUE(gpu.at(field).is_null()) << field;
  EXPECT_EQ(gpu["reading"]["code"], "unknown");
  EXPECT_THAT(watch_once().output, HasSubstr("GPU 0: busy n/a, memory n/a"));
  EXPECT_THAT(watch_once({"--format", "prometheus"}).output, Not(HasSubstr("gpu_utilization")));
}

TEST_F(WatchGpus, GoesOnWhileAGpuIsLostOrHangsAndSeesItReturn) {
  const std::string two = working_gpu + "0 GPUS 2\n1 UTILIZATION 95\n";
  answer(two);
  start_watching();
  for (const auto& [fault, state] : {std::pair{"0 ERROR 15\n", "lost"}, {"0 HANG 1\n", "silent"}}) {
    await([](json& sample) { return sample["gpus"][0]["utilization"] == 0.3; });
    answer(two + fault);
    const auto has_state = [wanted = state](json& sample) { return sample["gpus"][0]["state"] == wanted; };
    await(has_state);
    const json gpus = await(has_state)["gpus"];
    EXPECT_TRUE(gpus[0]["utilization"].is_null());
    EXPECT_EQ(gpus[0]["name"], "Stand-in GPU");
    EXPECT_EQ(gpus[0]["reading"]["code"], state);
    EXPECT_EQ(gpus[1]["utilization"], 0.95);
    answer(two);
  }
  await([](json& sample) { return sample["gpus"][0]["state"] == "ok"; });
}

TEST_F(WatchGpus, NamesGpusThatWereLostOrRefusedFromTheStart) {
  answer("0 GPUS 2\n0 ERROR 15\n1 ERROR 4\n");
  const json gpus = one_sample()["gpus"];
  EXPECT_EQ(gpus[0]["state"], "lost");
  EXPECT_EQ(gpus[1]["state"], "unavailable");
}

TEST_F(WatchGpus, EndsThoughTheDriverNeverStarts) {
  answer("0 HANG_AT_START 1\n");
  const Outcome outcome = watch_once();
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_THAT(outcome.output, HasSubstr("The driver has not answered yet"));
  EXPECT_THAT(outcome.output, HasSubstr("machine: CPU"));
}

TEST_F(WatchGpus, WithoutAGpuLeavesTheOutputFileAlone) {
  answer("0 GPUS 0\n");
  EXPECT_EQ(watch_once({"-o", write("kept", "earlier")}).status, 3);
  EXPECT_EQ(contents("kept"), "earlier");
}

TEST_F(WatchGpus, RefusesBadOptions) {
  for (const auto& [option, value, words] : {std::tuple{"--interval", "1ms", "the least is 100ms"},
                                             {"--interval", "2", "a unit"},
                                             {"--pid", "python", "not a pid"},
                                             {"--pid", "2147483647", "no process has"},
                                             {"--format", "markdown", "no format"},
                                             {"-o", "no/such/folder/file", "cannot write"}}) {
    const Outcome outcome = watch_once({option, value});
    EXPECT_EQ(outcome.status, 2) << outcome;
    EXPECT_THAT(outcome.errors, HasSubstr(words));
  }
}

TEST_F(WatchGpus, KeepsWhatItPrintsAsJsonAndAnalyzeReadsThat) {
  const Outcome outcome = watch_once({"--format", "json", "-o", write("kept", "earlier\n")});
  EXPECT_EQ(contents("kept"), outcome.output);
  EXPECT_THAT(run_product({"analyze", path("kept")}).output, HasSubstr("GPU 0 was busy 30% of the time."));
}

TEST_F(WatchGpus, WritesMetricsInBaseUnitsOnceOrIntoATextfile) {
  const Outcome printed = run_product({"watch", "--interval", "100ms", "--format", "prometheus"}, environment());
  EXPECT_EQ(watch_once({"--format", "prometheus", "-o", path("a.prom")}).output, "");
  for (const std::string& text : {printed.output, contents("a.prom")}) {
    EXPECT_THAT(text, HasSubstr("# TYPE dispatchprobe_watch_gpu_utilization_ratio gauge\n"
                                "dispatchprobe_watch_gpu_utilization_ratio{gpu=\"0\"} 0.3\n"));
    EXPECT_THAT(text, HasSubstr("\ndispatchprobe_watch_gpu_sm_clock_hertz{gpu=\"0\"} 1980000000\n"));
  }
}

}  // namespace
}  // namespace dispatchprobe::test
