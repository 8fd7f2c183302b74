#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "formats/import.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

// The folder of cases lies beside the corpus. Its README has each one's true answer.
namespace dispatchprobe::test {
namespace {

class Cases : public testing::Test {
 protected:
  void SetUp() override {
    if (!corpus() || !exists(*corpus() / "../cases")) GTEST_SKIP() << "there are no cases beside DISPATCHPROBE_CORPUS";
  }
  static Report report_of(const std::string& file) {
    return analysis::analyze(formats::import_trace(*corpus() / "../cases" / file));
  }
  static Report recorded(const std::string& name) {
    return analysis::analyze(store::read_recording(*corpus() / "../cases/recorded" / (name + ".dprobe")));
  }
  static double median_of(const Report& report) { return static_cast<double>(report.steps.value().latency.p50_ns); }
};

TEST_F(Cases, SlowStepsAreCountedAndExplained) {
  const Report checkpoint = recorded("checkpoint");
  ASSERT_THAT(problems(checkpoint), ElementsAre("slow-steps"));
  EXPECT_EQ(checkpoint.steps.value().slow.size(), 6U);
  EXPECT_EQ(number(checkpoint.findings[0], "period_steps"), 8);
  EXPECT_NEAR(per_iteration(checkpoint, checkpoint.findings[0].after_ns.value()) / 33.6e6, 1.05, 0.1);

  const Report kernel = recorded("cameras-kernel-hog");
  ASSERT_THAT(problems(kernel), ElementsAre("slow-steps"));
  EXPECT_THAT(kernel.findings[0].summary, HasSubstr("14 waited behind kernel 'recalibrate' on stream 16; 7 also ran"));
  const Report callback = recorded("cameras-callback-hog");
  ASSERT_THAT(problems(callback), ElementsAre("slow-steps"));
  EXPECT_EQ(callback.findings[0].strategy, "events");
  EXPECT_THAT(callback.findings[0].summary, HasSubstr("21 waited for a host function"));  // three at each of seven
}

TEST_F(Cases, PacedProgramsAreJudgedInsideTheirSteps) {
  const Report cameras = recorded("cameras");
  EXPECT_THAT(problems(cameras), IsEmpty());
  EXPECT_EQ(cameras.windows.at(0).iterations, 1200);
  EXPECT_NEAR(median_of(cameras), 510e3, 20e3);
  const Report server = recorded("server");
  EXPECT_THAT(problems(server), IsEmpty());
  EXPECT_THAT(server.start_up, IsEmpty());
  EXPECT_NEAR(booked(server, Cause::waiting), 0.8, 0.03);
  const Report slow = recorded("server-slow");
  ASSERT_THAT(problems(slow), ElementsAre("host-stall"));
  EXPECT_THAT(slow.findings[0].summary, HasSubstr("'request'"));
}

TEST_F(Cases, StepsAreTheUsers) {
  EXPECT_NEAR(median_of(recorded("accumulation")), 152e6, 5e6);
  EXPECT_NEAR(median_of(report_of("public/sglang-one-step.json.gz")), 493e6, 5e6);
  const Report masks = recorded("masks");
  EXPECT_NEAR(static_cast<double>(masks.windows.at(0).iterations.value()), 40, 1);
  EXPECT_THAT(problems(masks), ElementsAre("dynamic-shapes"));
  EXPECT_EQ(report_of("made-up/shrinking-loop-after.json.gz").windows.at(0).iterations, 400);
  EXPECT_EQ(report_of("made-up/long-kernel-after-uploads.sqlite").findings.at(0).code, "kernel-bound");
}

TEST_F(Cases, TheFirstFindingHasTheMostTime) {
  EXPECT_THAT(problems(recorded("jax-eager")), ElementsAre("launch-bound"));
  for (const auto& [file, first] : {std::pair("public/resnet50-no-workers.json.gz", "host-stall"),
                                    {"made-up/managed-one-thread.sqlite", "small-grid"},
                                    {"made-up/time-slices-and-one-callback.json.gz", "gpu-shared"},
                                    {"made-up/jit-in-step.json.gz", "recompilation"}}) {
    EXPECT_EQ(report_of(file).findings.at(0).code, first) << file;
  }
}

TEST_F(Cases, AdviceCanWork) {
  EXPECT_LT(find(report_of("public/managed.sqlite.gz"), "managed-migration")->speedup, 6.09 / (6.09 - 1.05));
  EXPECT_THAT(find(report_of("public/fsdp-two-gpus.sqlite.gz"), "pageable-copy")->summary,
              HasSubstr("the cudaStreamSynchronize that follows it"));
  const Finding mapping = report_of("made-up/expandable-segments.json.gz").findings.at(0);
  EXPECT_THAT(mapping.summary, HasSubstr("20 times a step, for 8.00 ms"));
  EXPECT_THAT(mapping.advice, Not(HasSubstr("expandable_segments")));
}

TEST_F(Cases, ALeakIsFoundFromTheTotalsOfAnOlderRecording) {
  const Report leak = recorded("leak");
  ASSERT_THAT(problems(leak), ElementsAre("memory-growth"));
  EXPECT_EQ(leak.findings[0].sites.at(0).function, "cache_frame");
  const double gained =
      static_cast<double>(number(leak.findings[0], "growth_bytes") * leak.windows[0].iterations.value());
  EXPECT_NEAR(gained / (200 * 32 * mebibyte), 1, 0.1);
}

}  // namespace
}  // namespace dispatchprobe::test
