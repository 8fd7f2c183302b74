// What a recording keeps of a program that ends badly, and what it says of the rest.
#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

using Loss = Tracing;

std::ptrdiff_t finished_but_untimed(const Trace& trace) {
  return std::ranges::count(trace.untimed, true, &UntimedOperation::finished);
}

TEST_F(Loss, KernelThatStillRunsAtExitIsNamedAndHoldsNothingBack) {
  const Trace trace = trace_steps("init launch=1 hang launch=300 sync exit=3", {}, 3);
  EXPECT_EQ(trace.operations.size(), 301);
  EXPECT_TRUE(warns(trace, "had not been seen to finish kernel 'hang' in stream 13"));
  EXPECT_FALSE(trace.complete);
}

TEST_F(Loss, HungJobThatIsKilledKeepsWhatItWaitedFor) {
  const Trace trace = trace_steps("init launch=1 hang launch=300 sync sleep=1000 kill", {}, 137);
  EXPECT_EQ(std::ssize(trace.operations) + finished_but_untimed(trace), 301);
  EXPECT_EQ(trace.calls.size(), 303);
  EXPECT_TRUE(warns(trace, "kernel 'hang' in stream 13, issued"));
  EXPECT_TRUE(warns(trace, "(tracing_program"));
}

TEST_F(Loss, GpuFaultIsBlamedOnTheProgram) {
  const Trace trace = trace_steps("init launch=1000 sync hang fault sync");
  EXPECT_EQ(std::ssize(trace.operations) + finished_but_untimed(trace), 1000);
  EXPECT_TRUE(warns(trace, "met a GPU fault (CUDA error 700 in cudaStreamSynchronize)"));
  EXPECT_TRUE(warns(trace, "kernel 'hang'"));
  EXPECT_EQ(trace.skipped_records, 0);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Loss, RecordsThatCuptiDroppedMakeTheRecordingIncomplete) {
  const Trace trace = trace_steps("init launch=1 drop=12");
  EXPECT_EQ(trace.skipped_records, 12);
  EXPECT_TRUE(warns(trace, "CUPTI had no room"));
  EXPECT_FALSE(trace.complete);
}

TEST_F(Loss, NoneComesOfEndingACaptureOfWholeGraphs) {
  const Trace trace =
      trace_steps("init push=wanted launch=3 pop launch=4", {"--capture-range", "wanted", "--graphs", "whole"});
  EXPECT_EQ(trace.operations.size(), 3);
  EXPECT_TRUE(trace.complete);
}

TEST_F(Loss, KernelsAfterTheCaptureAreLeftOutWhereTheyCannotBeSwitchedOff) {
  environment["STAND_IN_CUPTI_VERSION"] = "130000";
  const Trace trace = trace_steps("init push=wanted launch=3 pop launch=4 hang", {"--capture-range", "wanted"});
  EXPECT_EQ(trace.operations.size(), 3);
  EXPECT_TRUE(trace.complete);
}

TEST_F(Loss, TraceAroundATraceSaysWhereTheWorkWent) {
  const auto inner = folder.path() / "inner.dprobe";
  trace_command({}, {product_path().string(), "trace", "--calibration", "none", "-o", inner.string(), "--",
                     tracing_program().string(), "init", "launch=2"});
  EXPECT_TRUE(warns(store::read_recording(recording), "ran 'dispatchprobe trace' itself"));
  const Trace trace = store::read_recording(inner);
  EXPECT_EQ(trace.operations.size(), 2);
  EXPECT_EQ(trace.warnings, Words{});
}

}  // namespace
}  // namespace dispatchprobe::test
