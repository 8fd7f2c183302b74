#include "analysis/comparison/comparison.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "report/diff_report.hpp"
#include "report/sample_report.hpp"

namespace dispatchprobe::report {
namespace {

using test::fixed_report;
using test::launch_bound_report;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Comparison compared(const Report& before, const Report& after) {
  return analysis::compare({"old", "new"}, before, after);
}

TEST(Comparison, SeesAFix) {
  const Comparison result = compared(launch_bound_report(), fixed_report());
  EXPECT_DOUBLE_EQ(result.speedup.value(), 4);
  EXPECT_THAT(result.work_changes, IsEmpty());
  EXPECT_EQ(result.ledger.at(0).cause, Cause::launch);
  EXPECT_EQ(result.ledger.at(0).ns.before, 6 * millisecond);
  EXPECT_EQ(result.findings.size(), 1U);
  EXPECT_THAT(render_text(result, {}), HasSubstr("8.00 ms → 2.00 ms a step: 4.0× as fast. Fixed: launch-bound."));
}

TEST(Comparison, SeesARegression) {
  EXPECT_THAT(render_text(compared(fixed_report(), launch_bound_report()), {}),
              HasSubstr("4.0× as long. New: launch-bound."));
}

TEST(Comparison, FollowsAFindingBetweenLevels) {
  Report milder = launch_bound_report();
  milder.findings.front().level = Level::hint;
  EXPECT_EQ(compared(launch_bound_report(), milder).findings.at(0).fate, Fate::eased);
  EXPECT_EQ(compared(milder, launch_bound_report()).findings.at(0).fate, Fate::worsened);
  EXPECT_EQ(compared(milder, milder).findings.at(0).fate, Fate::remains);
}

TEST(Comparison, IgnoresHowLongEachRecordingRan) {
  Report longer = launch_bound_report();
  Window& window = longer.windows.front();
  window.iterations = 30;
  window.untraced_ns *= 3;
  longer.top_kernels[0].count = longer.totals.kernels = window.kernels *= 3;
  longer.top_kernels[0].total_ns = window.kernel_ns *= 3;
  const Comparison result = compared(launch_bound_report(), longer);
  EXPECT_DOUBLE_EQ(result.speedup.value(), 1);
  EXPECT_THAT(result.work_changes, IsEmpty());
}

TEST(Comparison, ComparesLikeWithLikeWhereTheSameWorkIsCutDifferently) {
  Report finer = launch_bound_report();
  finer.windows.front().iterations = 10'000;
  const Comparison result = compared(finer, fixed_report());
  EXPECT_DOUBLE_EQ(result.speedup.value(), 4);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("1,000 steps of old are set against one")));
}

TEST(Comparison, DoesNotExplainAwayAnIterationThatDoesMore) {
  Report doubled = fixed_report();
  doubled.windows.front().untraced_ns *= 2;
  doubled.totals.kernels = doubled.windows.front().kernels *= 2;
  const Comparison result = compared(fixed_report(), doubled);
  EXPECT_DOUBLE_EQ(result.speedup.value(), 0.5);
  EXPECT_THAT(result.work_changes, ElementsAre("Kernels went from 1,000 to 2,000."));
}

TEST(Comparison, NamesANewKernelThatIsNotTheTopOne) {
  Report before = fixed_report();
  before.windows.front().kernel_ns = 600;
  before.top_kernels = {{.name = "filter", .count = 1000, .total_ns = 600}};
  Report after = before;
  after.windows.front().kernel_ns = 1000;
  after.top_kernels.push_back({.name = "recalibrate", .count = 7, .total_ns = 400});
  EXPECT_THAT(compared(before, after).work_changes, ElementsAre("Kernel recalibrate is new."));
}

struct Loop {
  std::int64_t steps = 0;
  const char* kernel = "";
  std::uint64_t launches = 0;  // this and the times are of a step
  Nanos kernel_ms = 0;
  Nanos step_ms = 0;
  bool marked = false;
};

Report report_of(const Loop& loop) {
  Report report = fixed_report();
  Window& window = report.windows.front();
  window.iterations = loop.steps;
  window.marked = loop.marked;
  report.totals.kernels = window.kernels = loop.launches * static_cast<std::uint64_t>(loop.steps);
  window.kernel_ns = loop.kernel_ms * millisecond * loop.steps;
  window.untraced_ns = loop.step_ms * millisecond * loop.steps;
  window.ledger = {{Cause::kernel, window.kernel_ns}, {Cause::host, window.untraced_ns - window.kernel_ns}};
  report.top_kernels = {{loop.kernel, window.kernels, window.kernel_ns}};
  report.steps = StepFigures{.name = "step"};
  const Nanos time = loop.step_ms * millisecond;
  report.steps->latency = {time, time, time, time};
  for (std::int64_t step = 0; step < loop.steps; ++step) report.steps->all.push_back({step * time, time});
  return report;
}

std::optional<double> speedup_between(const Loop& before, const Loop& after) {
  const std::optional<double> forward = compared(report_of(before), report_of(after)).speedup;
  const std::optional<double> back = compared(report_of(after), report_of(before)).speedup;
  EXPECT_EQ(forward.has_value(), back.has_value());
  if (forward && back) {
    EXPECT_DOUBLE_EQ(*forward * *back, 1);
  }
  return forward;
}

TEST(Comparison, MatchesStepsThroughAFixThatReplacesTheKernels) {
  EXPECT_EQ(speedup_between({40, "mask", 200, 8, 40}, {39, "sort", 10, 2, 10}), 4) << "as many steps";
  EXPECT_EQ(speedup_between({40, "add", 200, 8, 40}, {150, "fused", 10, 7, 10}), 4) << "as much kernel time";
  EXPECT_EQ(speedup_between({40, "gemm", 32, 8, 40}, {150, "gemm", 1, 7, 10}), 4) << "one batched launch";
  EXPECT_EQ(speedup_between({40, "add", 200, 8, 40, true}, {7, "fused", 10, 2, 10, true}), 4);
}

TEST(Comparison, SetsMicroBatchesAgainstTheStepThatTheyMakeUp) {
  const Loop micro_batches{100, "gemm", 50, 20, 30};
  const Loop steps{10, "gemm", 200, 80, 100};
  EXPECT_EQ(speedup_between(micro_batches, steps), 1.2);
  EXPECT_EQ(speedup_between(micro_batches, {25, "fused", 9, 80, 100}), 1.2) << "the same kernel time in all";
  const Comparison result = compared(report_of(micro_batches), report_of(steps));
  EXPECT_EQ(result.latency.before.value().p99_ns, 120 * millisecond);
  EXPECT_EQ(result.ledger.at(0).ns.before, 40 * millisecond);
  EXPECT_THAT(result.work_changes, IsEmpty());
}

TEST(Comparison, TrustsARangeOverAShorterCaptureOfLongerSteps) {
  EXPECT_EQ(speedup_between({40, "gemm", 50, 10, 10, true}, {20, "gemm", 100, 20, 20, true}), 0.5);
}

TEST(Comparison, GivesNoVerdictOnStepsThatNothingMatches) {
  EXPECT_FALSE(speedup_between({100, "gemm", 5, 2, 3}, {10, "gemm", 5, 20, 21})) << "slower, or larger batches";
  const Comparison result = compared(report_of({40, "mask", 200, 8, 40}), report_of({7, "solve", 10, 2, 10}));
  EXPECT_FALSE(result.speedup);
  EXPECT_THAT(result.ledger, IsEmpty());
  EXPECT_THAT(render_text(result, {}), AllOf(HasSubstr("No verdict"), HasSubstr("--range"), Not(HasSubstr("as fast"))));
}

// A frame comes every 10 ms.
Report paced_report(Nanos p50_us, Nanos p99_us) {
  Report report = report_of({300, "detect", 4, 1, 10});
  report.steps->name = "frame";
  report.steps->paced = true;
  report.steps->latency = {.p50_ns = p50_us * microsecond, .p99_ns = p99_us * microsecond};
  return report;
}

TEST(Comparison, JudgesAPacedProgramByItsLatency) {
  const Comparison result = compared(paced_report(2000, 3000), paced_report(6000, 9000));
  EXPECT_DOUBLE_EQ(result.speedup.value(), 1.0 / 3);
  EXPECT_THAT(render_text(result, {}), HasSubstr("2.00 ms → 6.00 ms a frame at p50: 3.0× as long."));
}

TEST(Comparison, ShowsARareSlowStepInTheVerdict) {
  EXPECT_THAT(render_text(compared(paced_report(500, 1000), paced_report(500, 5000)), {}),
              HasSubstr("500 µs → 500 µs a frame at p50, but 1.00 ms → 5.00 ms at p99: 5.0× as long."));
}

TEST(Comparison, SaysWhereTheTracerTurnsTheChangeRound) {
  Report before = report_of({10, "gemm", 5, 2, 10});
  before.windows.front().ledger.push_back({Cause::tracer, 50 * millisecond});
  EXPECT_THAT(render_text(compared(before, report_of({10, "gemm", 5, 2, 11})), {}),
              AllOf(HasSubstr("10% slower"), HasSubstr("With the tracer's cost")));
}

TEST(Comparison, CountsCopiesByTheirBytes) {
  const auto copying = [](std::uint64_t count, std::uint64_t bytes) {
    Report report = fixed_report();
    report.overlap.directions = {{.count = count, .bytes = bytes}};
    return report;
  };
  EXPECT_THAT(compared(copying(1000, 10 * mebibyte), copying(10, 10 * mebibyte)).work_changes, IsEmpty());
  EXPECT_THAT(compared(copying(10, 10 * mebibyte), copying(10, 20 * mebibyte)).work_changes,
              ElementsAre("Copied data went from 1 MiB to 2 MiB."));
}

TEST(Comparison, ListsOnlyTheFactsThatBothMachinesGiveAndThatDiffer) {
  Report before = fixed_report();
  Report after = fixed_report();
  before.machine.cpu = "known on one side";
  before.machine.settings = CudaSettings{{copy_connections_variable, "1"}};
  after.machine.settings = CudaSettings{};
  const auto changes = compared(before, after).machine;
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].fact, copy_connections_variable);
  EXPECT_EQ(changes[0].value.after, "unset");
}

TEST(Comparison, UsesTheMeasuredPassOfARunEvenWithoutItsRecording) {
  const Comparison result = compared(test::with_trials({}, {}), fixed_report());
  EXPECT_DOUBLE_EQ(result.speedup.value(), 4);
  EXPECT_FALSE(result.work);
}

TEST(Comparison, RefusesARecordingWithNoWork) { EXPECT_THROW(compared(fixed_report(), {}), BadInput); }

}  // namespace
}  // namespace dispatchprobe::report
