#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

// The sampling worker needs the driver that `run` uses. The program finds its own by its RPATH.
class Counting : public Tracing {
 protected:
  Counting() { environment[library_path_variable] = library_path({"stand-in-driver", "stand-in-nvml"}); }

  // The trace goes on, whole, and says why it has no counters.
  void expect_refusal(const std::string& variable, const std::string& value, std::string_view words) {
    const auto before = environment;
    environment[variable] = value;
    const Trace trace = trace_steps("init stalls=3 exit=7", {"--counters"}, 7);
    EXPECT_TRUE(warns(trace, words)) << value;
    EXPECT_TRUE(trace.complete && trace.counters.empty());
    EXPECT_EQ(trace.operations.size(), 3U);
    environment = before;
  }

  nlohmann::json run_with_counters() const {
    const Outcome outcome = run_product(
        {"run", "--pattern", "kernel-chain", "--strategy", "graph", "--counters", "--format", "json"}, environment);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return nlohmann::json::parse(outcome.output);
  }
};

TEST_F(Counting, SamplesCoverEvenAShortProgramWithWhatFitsOnePass) {
  const Trace trace = trace_steps("init stalls=3", {"--counter-interval", "200us"});
  EXPECT_THAT(trace.warnings, testing::IsEmpty());
  ASSERT_EQ(trace.counters.size(), 1U);
  const std::vector<CounterSample>& samples = trace.counters[0].samples;
  EXPECT_LE(samples.front().start, trace.operations.front().start);
  EXPECT_GE(samples.back().end, trace.operations.back().start);
  EXPECT_EQ(samples[1].end - samples[1].start, 200 * microsecond);
  EXPECT_EQ(samples[1].values.achieved_occupancy(), 0.25);
  EXPECT_EQ(samples[1].values[Counter::dram_throughput], 0.3);
  EXPECT_EQ(samples[1].values[Counter::l2_throughput], std::nullopt);
  EXPECT_FALSE(samples[1].shared);
  EXPECT_TRUE(trace_steps("init stalls=3").counters.empty());
}

TEST_F(Counting, AHostThatCannotKeepUpSamplesInBursts) {
  environment["STAND_IN_PM_EVALUATION_US"] = "200";
  const Trace trace = trace_steps("init stalls=3 sleep=2000 stalls=3", {"--counters"});
  const std::vector<CounterSample>& samples = trace.counters.at(0).samples;
  EXPECT_EQ(samples.back().end - samples.back().start, 100 * microsecond);
  EXPECT_GT(samples.back().end, trace.operations.back().start - second);
  int short_runs = 0;  // a full batch has 256 samples
  for (std::size_t index = 1, first = 0; index < samples.size(); ++index) {
    if (samples[index].start - samples[index - 1].end < millisecond) continue;
    short_runs += index - std::exchange(first, index) < 250 ? 1 : 0;
  }
  EXPECT_GE(short_runs, 3);
}

TEST_F(Counting, WatchShowsThemOrSaysWhyNot) {
  const auto last_sample = [&] {
    const Outcome outcome =
        run_product({"watch", "--counters", "--duration", "300ms", "--format", "json"}, environment);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return nlohmann::json::parse(outcome.output);
  };
  EXPECT_EQ(last_sample()["gpus"][0]["achieved_occupancy"], 0.25);
  environment["STAND_IN_PM_REFUSAL"] = "35";
  const nlohmann::json refused = last_sample();
  EXPECT_TRUE(refused["gpus"][0]["achieved_occupancy"].is_null());
  EXPECT_THAT(refused["notes"].dump(), testing::HasSubstr("NVreg_RestrictProfilingToAdminUsers=0"));
}

TEST_F(Counting, EachRefusalHasItsRemedy) {
  expect_refusal("STAND_IN_PM_REFUSAL", "35", "NVreg_RestrictProfilingToAdminUsers=0");
  expect_refusal("STAND_IN_PM_REFUSAL", "26", "dcgmi profile --pause");
  expect_refusal("STAND_IN_PM_REFUSAL", "41", "devtools mode");
  expect_refusal("STAND_IN_FAULT", "mig", "MIG instance. Use a whole GPU");
  expect_refusal("STAND_IN_FAULT", "volta", "from compute capability 7.5 on, and this GPU has 7.0");
  expect_refusal(record::cupti_variable, (stand_in_cupti_file().parent_path() / "libcupti.so.12").string(),
                 "the CUPTI of CUDA 12.6 or later");
}

TEST_F(Counting, OfSeveralGpusTheProgramsIsSampledOnceItIsKnown) {
  environment["STAND_IN_FAULT"] = "first-of-two-faulty";
  const Trace trace = trace_steps("init stalls=150", {"--counters"});
  ASSERT_EQ(trace.counters.size(), 1U);
  EXPECT_GT(trace.counters[0].samples.front().start, trace.operations.front().start);
}

TEST_F(Counting, AnotherProcessOnTheGpuIsNoted) {
  for (const bool shared : {false, true}) {
    environment["STAND_IN_PROCESSES"] = shared ? "2" : "1";
    const Trace trace = trace_steps("init stalls=50", {"--counters"});
    const std::vector<CounterSample>& samples = trace.counters.at(0).samples;
    EXPECT_EQ(samples[samples.size() / 2].shared, shared);
    EXPECT_EQ(samples.back().shared, shared);
  }
}

TEST_F(Counting, SamplingGoesOnAfterAnOverflow) {
  environment["STAND_IN_PM_FAULT"] = "overflow";
  const Trace trace = trace_steps("init stalls=20", {"--counters"});
  EXPECT_TRUE(warns(trace, "Some counter samples were lost"));
  EXPECT_GE(trace.counters.at(0).samples.back().end, trace.operations.back().start);
}

TEST_F(Counting, AWorkerThatFailsOrDiesCostsOnlyTheCounters) {
  for (const char* fault : {"crash", "error"}) {
    environment["STAND_IN_PM_FAULT"] = fault;
    const Trace trace = trace_steps("init stalls=3 sleep=2500", {"--counters"});
    EXPECT_TRUE(warns(trace, "Counters were not read to the end")) << fault;
    EXPECT_TRUE(trace.complete);
  }
}

TEST_F(Counting, ARunGivesEachTrialItsFiguresOrSaysWhyNot) {
  const nlohmann::json measured = run_with_counters();
  ASSERT_EQ(measured["trials"].size(), 2U);
  for (const auto& trial : measured["trials"]) EXPECT_EQ(trial["counters"]["achieved_occupancy"], 0.25);
  environment["STAND_IN_PM_REFUSAL"] = "35";
  const nlohmann::json refused = run_with_counters();
  EXPECT_TRUE(refused["trials"][0]["counters"].is_null());
  EXPECT_THAT(refused["warnings"].dump(), testing::HasSubstr("only administrators"));
}

TEST_F(Counting, AnIntervalOutOfRangeIsRefused) {
  const Outcome outcome = run_steps("init", {"--counter-interval", "1us"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("Choose from 50.0 µs to 100 ms"));
}

}  // namespace
}  // namespace dispatchprobe::test
