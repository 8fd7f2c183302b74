#include "analysis/comparison/comparison.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "report/diff_report.hpp"
#include "report/sample_report.hpp"

namespace dispatchprobe::report {
namespace {

using test::fixed_report;
using test::launch_bound_report;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Comparison compared(const Report& before, const Report& after) {
  return analysis::compare({"old", "new"}, before, after);
}

TEST(Comparison, SeesAFix) {
  const Comparison result = compared(launch_bound_report(), fixed_report());
  EXPECT_DOUBLE_EQ(result.speedup, 4);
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
  longer.totals.kernels = window.kernels *= 3;
  const Comparison result = compared(launch_bound_report(), longer);
  EXPECT_DOUBLE_EQ(result.speedup, 1);
  EXPECT_THAT(result.work_changes, IsEmpty());
}

TEST(Comparison, ComparesLikeWithLikeWhereTheSameWorkIsCutDifferently) {
  Report finer = launch_bound_report();
  finer.windows.front().iterations = 10'000;
  const Comparison result = compared(finer, fixed_report());
  EXPECT_DOUBLE_EQ(result.speedup, 4);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("1,000 kernels on both sides")));
}

TEST(Comparison, DoesNotExplainAwayAnIterationThatDoesMore) {
  Report doubled = fixed_report();
  doubled.windows.front().untraced_ns *= 2;
  doubled.totals.kernels = doubled.windows.front().kernels *= 2;
  const Comparison result = compared(fixed_report(), doubled);
  EXPECT_DOUBLE_EQ(result.speedup, 0.5);
  EXPECT_THAT(result.work_changes, ElementsAre("Kernels went from 1,000 to 2,000."));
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
  EXPECT_DOUBLE_EQ(result.speedup, 4);
  EXPECT_FALSE(result.work);
}

TEST(Comparison, RefusesARecordingWithNoWork) { EXPECT_THROW(compared(fixed_report(), {}), BadInput); }

}  // namespace
}  // namespace dispatchprobe::report
