#include "report/text_report.hpp"

#include <gmock/gmock.h>

#include <sstream>

#include "report/sample_report.hpp"

namespace dispatchprobe::report {
namespace {

using test::fixed_report;
using test::launch_bound_report;
using test::timed_trial;
using test::with_trials;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string shown(const Report& report) { return render_text(report, {.width = 200}); }

TEST(TextReport, LeadsWithTheUntracedTimeAndWhatIsWithinReach) {
  EXPECT_THAT(shown(launch_bound_report()),
              testing::StartsWith("chain.sqlite · Test GPU · Linux\n\n"
                                  "8.00 ms a step; 2.00 ms is within reach. The GPU waits for launches.\n"));
}

TEST(TextReport, LeadsWithTheTimeAfterTheFixWhereTheProfilersCostIsUnknown) {
  Report report = launch_bound_report();
  report.windows.front().untraced_basis = UntracedBasis::upper_bound;
  EXPECT_THAT(shown(report), HasSubstr("\n2.00 ms a step is within reach, from at most 8.00 ms."));
  EXPECT_THAT(shown(report), HasSubstr("at most 4.0×"));
  EXPECT_THAT(shown(launch_bound_report()), Not(HasSubstr("at most")));
}

TEST(TextReport, GivesEachAreaAVerdictWithTheWorstFirst) {
  Report report = launch_bound_report();
  report.findings.front().area = Area::occupancy;
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +problem +launch-bound.*Launch gaps +fine.*Copy engines +fine"));
}

TEST(TextReport, PutsObstaclesBeforeTheAdviceAndTheGain) {
  Report report = launch_bound_report();
  report.findings.front().obstacles = {"Shapes change."};
  EXPECT_THAT(shown(report), ContainsRegex("Shapes change.*graph: capture the iteration.*4.0× predicted"));
}

TEST(TextReport, IsQuietOnHealthyWork) {
  EXPECT_THAT(shown(fixed_report()), HasSubstr("\nDispatch is not the limit. 2.00 ms a step. No problem found.\n"));
  EXPECT_THAT(shown(fixed_report()), Not(HasSubstr("within reach")));
}

TEST(TextReport, DoesNotCallAWindowHealthyThatItCannotExplain) {
  Report report = fixed_report();
  report.findings.clear();
  report.windows.front().ledger = {{Cause::kernel, 5 * millisecond}, {Cause::unexplained, 15 * millisecond}};
  EXPECT_THAT(shown(report), Not(HasSubstr("No problem found")));
  EXPECT_THAT(shown(report), HasSubstr("75% of the time"));
  EXPECT_THAT(shown(report), ContainsRegex("Launch gaps +unclear"));
}

TEST(TextReport, ShowsAMeasuredGainWithItsIntervalPredictionAndPayback) {
  Trial graph = timed_trial("graph", 2 * millisecond, 4, 0.1);
  graph.predicted_speedup = 3.8;
  graph.setup_ns = 15 * millisecond;
  graph.pays_after_passes = 3;
  Report report = with_trials(launch_bound_report(), {graph});
  report.trials.front().setup_ns = millisecond;
  const std::string text = shown(report);
  EXPECT_THAT(text, HasSubstr("8.00 ms a pass; 2.00 ms is within reach."));
  EXPECT_THAT(text, ContainsRegex("graph +2.00 ms +500 µs +4.00× \\(3.90–4.10\\) +3.8× +\\+14.0 ms +3 passes"));
  EXPECT_THAT(text, Not(HasSubstr("urgent")));
}

TEST(TextReport, CallsAGainInsideTheNoiseNoDifference) {
  const std::string text = shown(with_trials(fixed_report(), {timed_trial("graph", 7 * millisecond, 1.1, 0.2)}));
  EXPECT_THAT(text, HasSubstr("no difference"));
  EXPECT_THAT(text, HasSubstr("dispatch is not the limit"));
}

TEST(TextReport, DoesNotCallTwiceTheTimeNoDifference) {
  Trial slow = timed_trial("zero-copy", 16 * millisecond, 0.5);
  slow.low = 0.4;
  slow.high = 1.05;
  EXPECT_THAT(shown(with_trials(fixed_report(), {slow})), HasSubstr("0.50× (0.40–1.05), noisy"));
}

TEST(TextReport, DoesNotLeadWithASmallGain) {
  EXPECT_THAT(
      shown(with_trials(fixed_report(), {timed_trial("graph", 7'600 * microsecond, 8 / 7.6)})),
      HasSubstr("8.00 ms a pass. No problem found: dispatch is not the limit. The best strategy, graph, saves 5%."));
}

TEST(TextReport, ConcludesNothingFromTrialsThatWereSkipped) {
  Report report =
      with_trials({}, {{.strategy = "pdl", .skipped = "too old"}, {.strategy = "fuse", .skipped = "too old"}});
  EXPECT_THAT(shown(report), HasSubstr("pdl, fuse: too old"));
  EXPECT_THAT(shown(report), Not(HasSubstr("not the limit")));
}

TEST(TextReport, NeverPresentsAWrongResultAsAGain) {
  Trial wrong = timed_trial("graph", millisecond, 8);
  wrong.verified = false;
  const std::string text = shown(with_trials(fixed_report(), {wrong}));
  EXPECT_THAT(text, HasSubstr("WRONG RESULT from graph"));
  EXPECT_THAT(text, Not(HasSubstr("×")));
}

TEST(TextReport, JudgesAnUrgentPartByItsLatency) {
  Report report = with_trials(launch_bound_report(), {timed_trial("chunk", 9 * millisecond, 10)});
  report.trials[0].latency_ns = 5 * millisecond;
  report.trials[1].latency_ns = millisecond / 2;
  EXPECT_THAT(shown(report), HasSubstr("5.00 ms for the urgent part; 500 µs is within reach."));
}

TEST(TextReport, RanksTrialsWithoutARecording) {
  Report report = with_trials({}, {timed_trial("graph", 2 * millisecond, 4)});
  report.warnings = {"CUPTI was not found."};
  EXPECT_THAT(shown(report), ContainsRegex("8.00 ms a pass; 2.00 ms is within reach, with graph.*CUPTI was not found"));
  EXPECT_THAT(shown(report), Not(HasSubstr("no GPU work")));
}

TEST(TextReport, SaysSoWhereThereIsNoGpuWork) {
  EXPECT_THAT(shown({}), ContainsRegex("no GPU work.*likely reasons"));
  EXPECT_THAT(shown({}), Not(HasSubstr("fine")));
}

TEST(TextReport, SaysThatARecordingIsIncomplete) {
  Report report = fixed_report();
  report.totals.complete = false;
  report.totals.skipped_records = 1200;
  EXPECT_THAT(shown(report), ContainsRegex("incomplete.*1,200 records"));
}

TEST(TextReport, DrawsStreamsThatTakeTurns) {
  Report report = launch_bound_report();
  report.timeline = {.start_ns = 0, .end_ns = 3200};
  report.timeline.lanes = {
      {"s1", {{0, 1, SpanKind::copy}, {1, 1600, SpanKind::kernel}}},
      {"s2", {{0, 1600, SpanKind::blocked}, {1600, 1601, SpanKind::copy}, {1601, 3200, SpanKind::kernel}}}};
  EXPECT_THAT(render_text(report, {.width = 38}), HasSubstr("  s1  ▸███████████████\n"
                                                            "  s2  ················▸███████████████\n"));
}

TEST(TextReport, DrawsHowBusyAStreamOfShortOperationsIs) {
  Report report = launch_bound_report();
  report.timeline = {.start_ns = 0, .end_ns = 3200, .lanes = {{"s1"}}};
  for (Nanos start = 0; start < 1600; start += 20) {
    report.timeline.lanes[0].spans.push_back({start, start + (start < 800 ? 5 : 15), SpanKind::copy});
  }
  EXPECT_THAT(render_text(report, {.width = 38}), HasSubstr("  s1  ▂▂▂▂▂▂▂▂▆▆▆▆▆▆▆▆\n"));
}

TEST(TextReport, KeepsAHintBriefBesideAProblem) {
  Report report = launch_bound_report();
  report.findings.push_back(
      {.code = "small-grid", .area = Area::occupancy, .strategy = "resize", .advice = "add blocks."});
  EXPECT_THAT(shown(report), HasSubstr("small-grid → resize"));
  EXPECT_THAT(shown(report), Not(HasSubstr("add blocks")));
  EXPECT_THAT(render_text(report, {.details = true}), HasSubstr("add blocks"));
}

TEST(TextReport, DetailsAddTheEvidenceAndTheFullLedger) {
  const std::string text = render_text(launch_bound_report(), {.details = true});
  EXPECT_THAT(text, HasSubstr("median gap 6.00 µs"));
  EXPECT_THAT(text, ContainsRegex("launch +6.00 ms +60%"));
}

TEST(TextReport, WordsTheExampleInsteadOfListingItsEnds) {
  Report report = launch_bound_report();
  report.findings[0].evidence = {{"start_ns", 2 * second}, {"end_ns", 2 * second + 9 * microsecond}};
  EXPECT_THAT(render_text(report, {.details = true}),
              HasSubstr("  The example lasts 9.00 µs, 2.00 s into the recording."));
}

TEST(TextReport, KeepsAFilesTrialsOutOfAPartThatTheyDidNotTime) {
  Report report = with_trials(launch_bound_report(), {timed_trial("gather", millisecond, 8)});
  report.mode = Mode::program;
  EXPECT_THAT(shown(report), HasSubstr("trials did not time this part"));
  for (const char* words : {"a pass", "gather"}) EXPECT_THAT(shown(report), Not(HasSubstr(words)));
}

TEST(TextReport, CallsALowOccupancyFineOnlyWithAReason) {
  Report report = fixed_report();
  report.top_kernels[0].occupancy = 0.19;
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +unknown +The top kernel's theoretical occupancy is 19%"));
  report.windows[0].kernel_ns = millisecond;
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +fine .*19%. Kernels run for only 5% of the time"));
}

TEST(TextReport, CallsAFullOccupancyUnknownUntilItIsMeasured) {
  Report report = fixed_report();
  TopEntry& top = report.top_kernels[0];
  top.occupancy = 1;
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +unknown .*100%. 'trace --counters' measures it"));
  top.counters.set(Counter::sm_active, 1);
  top.counters.set(Counter::warps_active, 0.14);
  top.bottleneck = {Limit::arithmetic, Counter::tensor_active, 0.85};
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +fine +The top kernel achieves 14% occupancy"));
  EXPECT_THAT(shown(report), HasSubstr("tensor cores at 85% of peak"));
  top.bottleneck = {Limit::latency, Counter::tensor_active, 0.2};
  EXPECT_THAT(shown(report), ContainsRegex("Occupancy +unclear"));
}

TEST(TextReport, FitsThePage) {
  Report report = with_trials(launch_bound_report(), {timed_trial("graph", 2 * millisecond, 4)});
  report.trials[1].predicted_speedup = 3.8;
  report.trials[1].setup_ns = millisecond;
  report.trials[1].pays_after_passes = 1;
  report.top_kernels.front().name = std::string(500, 'k');
  for (const std::size_t width : {40, 60, 80, 120}) {
    std::istringstream lines(render_text(report, {.width = width}) +
                             render_text(launch_bound_report(), {.width = width, .details = true}));
    for (std::string line; std::getline(lines, line);) EXPECT_LE(columns_of(line), width) << line;
  }
}

TEST(TextReport, HasControlCodesOnlyForItsOwnColours) {
  Report report = launch_bound_report();
  const std::string hostile = "\x1b]0;title\x07";
  report.provenance.title = report.machine.gpus[0].name = report.top_kernels[0].name = hostile;
  report.findings[0].summary = hostile;
  report.warnings = {hostile};
  EXPECT_THAT(render_text(report, {.details = true}), Not(HasSubstr("\x1b")));
  EXPECT_THAT(render_text(report, {.colour = true}), HasSubstr("\x1b[1m"));
  EXPECT_THAT(render_text(report, {.colour = true}), Not(HasSubstr("\x1b]")));
}

}  // namespace
}  // namespace dispatchprobe::report
