#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "workload/plans.hpp"

namespace dispatchprobe::workload {
namespace {

Plan under(std::string_view strategy, const Plan& plan) {
  return apply(catalog::run_strategy_named(strategy).rewrite, plan).forms.at(0).plan;
}

std::string why_not(std::string_view strategy, const Plan& plan) {
  return apply(catalog::run_strategy_named(strategy).rewrite, plan).why_not;
}

// A letter for each step (Up, Kernel, Down, Sync, Record, Host, Batch), then its stream.
std::string issue_text(const Plan& plan) {
  std::string text;
  for (const Step& step : plan.threads[0]) {
    const auto* copy = step.as<Copy>();
    text += copy != nullptr        ? (direction_of(plan, *copy) == CopyDirection::to_device ? "U" : "D")
            : step.as<Kernel>()    ? "K"
            : step.as<Sync>()      ? "S"
            : step.as<HostWork>()  ? "H"
            : step.as<CopyBatch>() ? "B"
                                   : "R";
    text += (step.stream == no_index ? "" : std::to_string(step.stream)) + " ";
  }
  return text;
}

Plan two_by_two(OptionValues options = {}) {
  options.insert({{"streams", "2"}, {"rounds", "2"}});
  return pattern_plan("h2d-k-d2h", options);
}

TEST(Strategies, ChangeTheOrderOfIssueAsTheySay) {
  EXPECT_EQ(issue_text(two_by_two()), "U0 K0 D0 U1 K1 D1 U0 K0 D0 U1 K1 D1 ");
  EXPECT_EQ(issue_text(under("breadth", two_by_two())), "U0 U1 K0 K1 D0 D1 U0 U1 K0 K1 D0 D1 ");
  EXPECT_EQ(issue_text(under("rotate", two_by_two())), "U0 U1 K0 D0 U0 K1 D1 U1 K0 D0 K1 D1 ");
  EXPECT_EQ(issue_text(under("copy-when-ready", two_by_two())), "U0 K0 U1 K1 S0 D0 U0 K0 S1 D1 U1 K1 S0 D0 S1 D1 ");
  EXPECT_EQ(issue_text(under("zero-copy", two_by_two())), "K0 K1 K0 K1 ");
}

TEST(Strategies, AnOrderThatIsInPlaceIsNotTriedAgain) {
  EXPECT_EQ(issue_text(two_by_two({{"order", "rotated"}})), issue_text(under("rotate", two_by_two())));
  EXPECT_NE(why_not("rotate", two_by_two({{"order", "rotated"}})), "");
}

TEST(Strategies, CoalescingPaysForPackingAndUnpacking) {
  EXPECT_EQ(issue_text(under("coalesce", pattern_plan("small-copies"))), "B U0 B0 K0 ");
  EXPECT_EQ(issue_text(under("coalesce", pattern_plan("small-copies", {{"direction", "d2h"}}))), "K0 B0 D0 S0 B ");
}

TEST(Strategies, ADeferredSyncLagsOneRound) {
  EXPECT_EQ(issue_text(under("defer-sync", pattern_plan("readback", {{"rounds", "2"}}))), "K0 D0 R0 K0 D0 R0 S H S H ");
}

TEST(Strategies, ASyncThatTheNextRoundNeedsIsNotDeferred) {
  Plan plan = pattern_plan("readback", {{"rounds", "2"}});
  plan.threads[0][5].as<Copy>()->to = plan.threads[0][1].as<Copy>()->to;
  EXPECT_NE(why_not("defer-sync", plan), "");
}

TEST(Strategies, SpreadSplitsOnlyIndependentWork) {
  EXPECT_EQ(issue_text(under("spread", pattern_plan("h2d-k-d2h", {{"streams", "1"}, {"rounds", "2"}}))),
            "U0 K0 D0 U1 K1 D1 ");
  EXPECT_THAT(why_not("spread", pattern_plan("kernel-chain")), ::testing::HasSubstr("depends"));
}

TEST(Strategies, ConnectionsGrowOnlyWhereStreamsShareThem) {
  EXPECT_NE(why_not("connections", pattern_plan("h2d-k-d2h")), "");
  EXPECT_EQ(under("connections", pattern_plan("h2d-k-h2d", {{"copy-connections", "1"}})).environment,
            (CudaSettings{{copy_connections_variable, "8"}}));
  EXPECT_EQ(under("connections", pattern_plan("many-streams")).environment.at(connections_variable), "32");
}

TEST(Strategies, FusedKernelsStayWithinTheLimitOfOne) {
  EXPECT_EQ(count_of<KernelChain>(under("fuse", pattern_plan("kernel-chain", {{"kernel-time", "10ms"}}))), 10U);
}

TEST(Strategies, NoCallbackIsMovedOutOfWhatIsTimed) {
  const Plan plan =
      under("events", pattern_plan("latency", {{"beside", "host-function"}, {"rounds", "1"}, {"count", "1"}}));
  EXPECT_EQ(issue_text(plan), "R0 R U1 K1 D1 R1 S1 S H R ");  // the Rs with no stream start and stop the clock
  ASSERT_EQ(plan.threads.size(), 2U) << "the slow one has a thread of its own";
  EXPECT_EQ(plan.threads[1].back().as<HostWork>()->duration, 5 * millisecond);
}

TEST(Strategies, PriorityPutsTheTimedStreamsAheadOfAllOthers) {
  Plan plan = pattern_plan("latency");
  const Plan first = under("priority", plan);
  EXPECT_EQ(std::pair(first.streams[0].priority, first.streams[1].priority), std::pair(0, -1));
  EXPECT_THAT(why_not("priority", first), ::testing::HasSubstr("already"));
  plan.streams[0].priority = -2;
  EXPECT_EQ(under("priority", plan).streams[1].priority, -3);
  plan.streams[1].kind = StreamKind::legacy;
  EXPECT_THAT(why_not("priority", plan), ::testing::HasSubstr("default stream"));
  EXPECT_THAT(why_not("priority", two_by_two()), ::testing::HasSubstr("no work is marked as urgent"));
}

TEST(Strategies, TimedKernelsAreNeverResized) { EXPECT_NE(why_not("resize", pattern_plan("h2d-k-d2h")), ""); }

TEST(Strategies, BulkCopiesAreChunkedButNotLeftOut) {
  const Plan plan = pattern_plan("copy-contention", {{"count", "1"}, {"bytes", "10MiB"}});
  EXPECT_EQ(count_of<Copy>(under("chunk", plan)), 4U);
  EXPECT_EQ(count_of<Copy>(under("zero-copy", plan)), 1U);
}

TEST(Strategies, ADefaultStreamThatOrdersDataIsKept) {
  Plan plan = two_by_two({{"stream-kind", "legacy"}});
  plan.threads[0][1].stream = 1;
  EXPECT_THAT(why_not("non-blocking", plan), ::testing::HasSubstr("nothing orders it"));
}

}  // namespace
}  // namespace dispatchprobe::workload
