#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "formats/import.hpp"
#include "support/places.hpp"

namespace dispatchprobe::test {
namespace {

class AnalysedCorpus : public testing::Test {
 protected:
  void SetUp() override {
    if (!corpus()) GTEST_SKIP() << "DISPATCHPROBE_CORPUS is unset";
  }
  static Report report_of(const std::string& file) {
    return analysis::analyze(formats::import_trace(*corpus() / (file + ".gz")));
  }
};

TEST_F(AnalysedCorpus, PlantedFaultsAreNamedAndTheirFixesPredicted) {
  struct Planted {
    const char* file;
    const char* problem;
    Nanos fixed;  // a pass, measured with no tracer
    double tolerance;
  };
  for (const Planted& planted : {Planted{"launch-chain.sqlite", "launch-bound", 942_us, 0.25},
                                 {"gpt2-eager.json", "launch-bound", 718_us, 0.15},
                                 {"one-copy-queue.sqlite", "copy-queue-blocking", 4518_us, 0.1},
                                 {"six-streams-pageable.sqlite", "pageable-copy", 4195_us, 0.1},
                                 {"readback.sqlite", "sync-stall", 22386_us, 0.1}}) {
    SCOPED_TRACE(planted.file);
    const Report report = report_of(std::string("planted/") + planted.file);
    ASSERT_THAT(problems(report), ElementsAre(planted.problem));
    EXPECT_NEAR(per_iteration(report, report.findings[0].after_ns.value()) / static_cast<double>(planted.fixed), 1,
                planted.tolerance);
    EXPECT_NEAR(report.windows[0].replay_error.value(), 0, 0.03);
    EXPECT_LT(booked(report, Cause::unexplained), 0.05);
  }
}

TEST_F(AnalysedCorpus, HealthyProgramsHaveNoProblem) {
  for (const auto& [file, first] : {std::pair("one-copy-queue-rotated", "kernel-bound"),
                                    {"six-streams", "kernel-bound"},
                                    {"readback-fixed", "kernel-bound"},
                                    {"small-grid", "small-grid"}}) {
    SCOPED_TRACE(file);
    const Report report = report_of(std::string("planted/") + file + ".sqlite");
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_EQ(report.findings.at(0).code, first);
    EXPECT_NEAR(report.windows[0].replay_error.value(), 0, 0.03);
    EXPECT_LT(booked(report, Cause::unexplained), 0.05);
  }
}

TEST_F(AnalysedCorpus, TheTypicalTracerCostRecoversTheUntracedTime) {
  const Report report = report_of("planted/launch-chain.sqlite");
  EXPECT_NEAR(per_iteration(report, report.windows.at(0).untraced_ns) / 4012e3, 1, 0.15);
}

TEST_F(AnalysedCorpus, LostGraphKernelsAreNotBlamedOnAnything) {
  const Report report = report_of("public/graphs-and-nccl.json");
  EXPECT_EQ(find(report, "gpu-shared"), nullptr);
  EXPECT_EQ(find(report, "driver-batching"), nullptr);
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_THAT(report.warnings, testing::Contains(HasSubstr("No gains are predicted")));
}

TEST_F(AnalysedCorpus, RealProgramsGetTheirFirstFinding) {
  for (const auto& [file, first] : {std::pair("t4-cupy.sqlite", "sync-stall"),
                                    {"b200-eager.json", "launch-bound"},
                                    {"rocm-graph.json", "kernel-bound"},
                                    {"alexnet.json", "alloc-stall"},
                                    {"wsl2-four-streams.sqlite", "copy-contention"}}) {
    SCOPED_TRACE(file);
    const Report report = report_of(std::string("public/") + file);
    EXPECT_EQ(report.findings.at(0).code, first);
    EXPECT_NEAR(report.windows[0].replay_error.value(), 0, 0.03);
  }
}

}  // namespace
}  // namespace dispatchprobe::test
