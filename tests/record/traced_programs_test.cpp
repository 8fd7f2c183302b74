#include <gmock/gmock.h>

#include "analysis/analyze.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

// The programs of examples/ and tests/gpu/trace, as `trace` recorded them on an H100.
namespace dispatchprobe::test {
namespace {

Trace traced_program(const std::string& name) { return store::read_recording(fixture("traces/" + name + ".dprobe")); }
Report traced_report(const std::string& name) { return analysis::analyze(traced_program(name)); }

std::vector<std::string> problem_codes(const Report& report) {
  std::vector<std::string> codes;
  for (const Finding& finding : report.findings) {
    if (finding.level == Level::problem) codes.push_back(finding.code);
  }
  return codes;
}

double for_an_iteration(const Report& report, Nanos time) {
  return static_cast<double>(time) / static_cast<double>(report.windows.at(0).iterations.value());
}

TEST(TracedExample, HasOneProblemAndTheFixedProgramsTimeAsItsPrediction) {
  for (const std::string code : {"alloc-stall", "host-stall", "pageable-copy", "sync-stall"}) {
    SCOPED_TRACE(code);
    const Report faulty = traced_report(code);
    const Report fixed = traced_report(code + "-fixed");
    ASSERT_THAT(problem_codes(faulty), testing::ElementsAre(code));
    EXPECT_THAT(problem_codes(fixed), testing::IsEmpty());
    EXPECT_THAT(faulty.warnings, testing::IsEmpty());
    EXPECT_EQ(faulty.windows.at(0).untraced_basis, UntracedBasis::calibrated);
    const double predicted = for_an_iteration(faulty, faulty.findings.at(0).after_ns.value());
    EXPECT_NEAR(predicted / for_an_iteration(fixed, fixed.windows.at(0).untraced_ns), 1, 0.15);
  }
}

TEST(TracedExample, StallsInItsOwnRange) {
  EXPECT_THAT(traced_report("host-stall").findings.at(0).ranges.at(0).path, testing::ElementsAre("step", "fetch"));
}

TEST(TracedExample, WithAGraphIsNotBlamedForTheTracersCost) {
  const Report report = traced_report("launch-bound-fixed");
  EXPECT_THAT(problem_codes(report), testing::IsEmpty());
  EXPECT_THAT(report.warnings, testing::ElementsAre(testing::StartsWith("Tracing has changed the picture")));
}

TEST(TracedScenario, HasEveryKernelOnce) {
  for (const auto& [name, kernels] :
       {std::pair("threads", 8000), {"children", 300}, {"reset", 100}, {"by-node", 200}, {"whole-graphs", 0}}) {
    const Totals totals = traced_report(name).totals;
    EXPECT_EQ(std::tie(totals.kernels, totals.skipped_records, totals.complete), std::tuple(kernels, 0, true)) << name;
  }
}

TEST(TracedScenario, WithHostFunctionsIsHeldUpByThem) {
  EXPECT_THAT(problem_codes(traced_report("callbacks")), testing::ElementsAre("callback-stall"));
}

// One thread's first launch takes 15 ms, in which the others do most of their work.
TEST(TracedScenario, OfEightThreadsCountsOnlyTheIterationsInItsWindow) {
  const Window window = traced_report("threads").windows.at(0);
  EXPECT_GT(window.kernels, 7900);
  EXPECT_NEAR(window.iterations.value(), window.kernels, 8);
}

TEST(TracedScenario, OfThreeProcessesPointsAtTheOthersForWhatIsUnexplained) {
  EXPECT_THAT(traced_report("children").warnings, testing::Contains(testing::HasSubstr("Other processes")));
}

TEST(TracedExample, SaysThatItsKernelsShareLeavesOutTheTracer) {
  EXPECT_THAT(traced_report("launch-bound-fixed").findings.at(0).summary, testing::HasSubstr("without the tracer's"));
}

TEST(TracedExample, WithoutSymbolsKeepsTheModuleOfItsCallSite) {
  Trace trace = traced_program("sync-stall");
  trace.stacks = {{{.function = static_cast<NameId>(trace.names.size())}}};
  trace.names.emplace_back("app+0xae65");
  for (Call& call : trace.calls) call.stack = 0;
  EXPECT_THAT(analysis::analyze(trace).findings.at(0).summary, testing::HasSubstr("called from app+0xae65"));
}

}  // namespace
}  // namespace dispatchprobe::test
