#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "report/html/html_report.hpp"
#include "report/json_report.hpp"
#include "report/sample_report.hpp"

namespace dispatchprobe::report {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string in_wide_text(const Report& report) { return render_text(report, {.width = 200}); }

Report frames(std::int64_t count = 16) { return test::with_steps(test::launch_bound_report(), count); }

Report paced_frames() {
  Report report = frames();
  report.steps->paced = true;
  report.windows[0].ledger = {{Cause::launch, 15 * millisecond}, {Cause::waiting, 85 * millisecond}};
  return report;
}

TEST(Steps, HaveALineOnWhatTheyAreAndHowLongTheyTake) {
  EXPECT_THAT(in_wide_text(frames()),
              HasSubstr("16 frames (range 'frame'). As traced: p50 10.0 ms, p90 11.0 ms, p99 80.0 ms, max 81.0 ms."));
  EXPECT_THAT(in_wide_text(frames()), ContainsRegex("p50 +p99 +max\n  frame .* 10.0 ms +80.0 ms +81.0 ms"));
}

TEST(Steps, GoByTheirNameOnlyWhereItIsAPlainWord) {
  for (const auto& [name, unit, count] :
       {std::tuple("frame", "a frame", "16 frames"), std::tuple("epoch", "an epoch", "16 epochs"),
        std::tuple("batch", "a batch", "16 batches"), std::tuple("query", "a query", "16 queries"),
        std::tuple("train_step", "a step", "16 steps ('train_step'"), std::tuple("pass", "a step", "16 steps")}) {
    Report report = frames();
    report.steps->name = name;
    EXPECT_THAT(in_wide_text(report), testing::AllOf(HasSubstr(std::string("8.00 ms ") + unit), HasSubstr(count)));
  }
}

TEST(Steps, AStripShowsTheSlowOnesAndACellItsWorst) {
  EXPECT_THAT(in_wide_text(frames()), HasSubstr("\n  frames  ▁▁▁▁▁▁▁█▁▁▁▁▁▁▁█\n"));
  EXPECT_THAT(render_text(frames(80), {.width = 30}), HasSubstr("\n  frames  ▁█▁█▁█▁█▁█▁█▁█▁█▁█▁█\n"));
  EXPECT_THAT(in_wide_text(frames(7)), Not(HasSubstr("▁")));
}

TEST(Steps, APageHasACellForEach) {
  Report report = frames();
  report.picture = std::make_shared<Picture>();
  EXPECT_THAT(render_html(report),
              HasSubstr(R"({"start":1700000000,"ns":80000000,"slow":true,)"
                        R"("label":"frame 7: 80.0 ms · slow · the host was busy outside CUDA · save.py:7"})"));
}

TEST(Steps, APacedProgramIsJudgedByItsLatency) {
  const std::string text = in_wide_text(paced_frames());
  EXPECT_THAT(text, HasSubstr("\n10.0 ms a frame (p99 80.0 ms); 2.50 ms is within reach. The program waits for input "
                              "for 85% of the time. The GPU waits for launches.\n"));
  EXPECT_THAT(text, HasSubstr("4.0× predicted, 2.50 ms a frame"));
  EXPECT_THAT(render_text(paced_frames(), {.details = true}), Not(HasSubstr("8.50 ms")));
}

TEST(Steps, ALatencyThatTheTracerLengthenedIsABound) {
  Report report = paced_frames();
  report.windows[0].ledger = {
      {Cause::launch, 15 * millisecond}, {Cause::tracer, 5 * millisecond}, {Cause::waiting, 80 * millisecond}};
  EXPECT_THAT(in_wide_text(report), HasSubstr("\nAt most 10.0 ms a frame (p99 80.0 ms); 1.88 ms is within reach."));
}

TEST(Steps, ThatAreCutOffFromTheirLoopKeepTheirLongestInSight) {
  Report report = frames();
  const Window& window = report.windows[0];
  report.phases = {{.kind = PhaseKind::loop, .start_ns = window.start_ns, .end_ns = window.end_ns, .described = true},
                   {.kind = PhaseKind::loop,
                    .start_ns = window.end_ns,
                    .end_ns = 2 * window.end_ns,
                    .steps = 9,
                    .same_loop = true,
                    .longest_step_ns = 90 * millisecond}};
  EXPECT_THAT(in_wide_text(report),
              HasSubstr("9 more steps of the same loop, which the figures leave out. The longest took 90.0 ms."));
}

TEST(Steps, ThatOverlapHaveTheirLatencyBesideTheirRate) {
  Report report = frames();
  const Nanos each = (report.windows[0].end_ns - report.windows[0].start_ns) / std::ssize(report.steps->all);
  report.steps->latency.p50_ns = 2 * each;
  for (TimedStep& step : report.steps->all) step.ns = each;
  EXPECT_THAT(in_wide_text(report), Not(HasSubstr("at once")));
  for (TimedStep& step : report.steps->all) step.ns = 3 * each;
  report.steps->latency.p50_ns = 3 * each;
  report.windows[0].iterations = std::ssize(report.steps->all);
  EXPECT_THAT(in_wide_text(report), HasSubstr("3 frames run at once, and each takes"));
}

TEST(Steps, SlowOnesLeadTheVerdictAndGetNoMean) {
  Report report = frames();
  report.findings[0].code = "slow-steps";
  report.findings[0].traits.in_few_steps = true;
  report.findings[0].headline = "Most frames take 10 ms, but every 8th takes 80 ms.";
  const std::string text = in_wide_text(report);
  EXPECT_THAT(text, HasSubstr("\nMost frames take 10 ms, but every 8th takes 80 ms. Without those delays the run is "
                              "4.0× as fast (predicted).\n"));
  EXPECT_THAT(text, Not(HasSubstr("ms a frame")));
}

TEST(Steps, WorkWithNoneGetsItsTotalTime) {
  Report report = test::launch_bound_report();
  report.windows[0].iterations.reset();
  EXPECT_THAT(in_wide_text(report), HasSubstr("\n80.0 ms in all; 20.0 ms is within reach."));
}

TEST(Phases, EachOtherThatHoldsATwentiethHasALine) {
  const std::string text = in_wide_text(frames());
  EXPECT_THAT(text,
              HasSubstr("500 ms (45% of the run), starting at 500 ms: mostly 75 uploads. The GPU is busy 50% of it."));
  for (const char* words : {"loading code", "Wind-down", "Later"}) EXPECT_THAT(text, Not(HasSubstr(words)));
}

TEST(Phases, ARunShowsThemAndItsStepsOnlyInDetail) {
  const Report report = test::with_trials(frames(), {});
  for (const char* words : {"uploads", "p50", "▁"}) {
    EXPECT_THAT(in_wide_text(report), Not(HasSubstr(words)));
    EXPECT_THAT(render_text(report, {.details = true}), HasSubstr(words));
  }
}

TEST(Phases, AreInJsonWithStepsAndPercentiles) {
  const auto json = nlohmann::json::parse(render_json(frames(8)));
  EXPECT_EQ(json.at("phases").at(1), nlohmann::json::parse(R"({"kind": "work", "start_ns": 500000000,
      "end_ns": 1000000000, "busy_ns": 250000000, "steps": null, "what": "75 uploads", "described": false, "problem": null})"));
  EXPECT_EQ(json.at("steps"), nlohmann::json::parse(R"({"name": "frame", "count": 8, "paced": false,
      "p50_ns": 10000000, "p90_ns": 11000000, "p99_ns": 80000000, "max_ns": 81000000,
      "slow": [{"index": 7, "start_ns": 1700000000, "ns": 80000000, "cause": "host", "blocker": "save.py:7"}]})"));
  EXPECT_EQ(json.at("ranges").at(0).at("p99_ns"), 80 * millisecond);
  EXPECT_TRUE(json.at("ranges").at(1).at("p99_ns").is_null());
  EXPECT_TRUE(nlohmann::json::parse(render_json(Report{})).at("steps").is_null());
}

Report healthy_before(Phase later) {
  Report report = frames();
  report.findings.clear();
  const Window& window = report.windows.front();
  later.start_ns = window.end_ns;
  later.end_ns = window.end_ns + second;
  report.phases = {{.kind = PhaseKind::loop, .start_ns = window.start_ns, .end_ns = window.end_ns, .described = true},
                   later};
  report.run = RunFigures{.ns = 2 * second};
  return report;
}

TEST(Phases, TheVerdictDoesNotHideAnotherOnesProblemOrIdleness) {
  const Report faulty = healthy_before({.problem = PhaseProblem{"pageable-copy", "Copies block.", 300 * millisecond}});
  EXPECT_THAT(in_wide_text(faulty), HasSubstr("This phase has no problem, but a later one does. Copies block."));
  EXPECT_THAT(in_wide_text(faulty),
              HasSubstr("pageable-copy, whose fix saves 300 ms (predicted). To see it, analyze with --phase 1600ms"));
  EXPECT_EQ(nlohmann::json::parse(render_json(faulty))["phases"][1]["problem"]["code"], "pageable-copy");
  Report healthy = healthy_before({});
  EXPECT_THAT(in_wide_text(healthy), HasSubstr("No problem found."));
  healthy.run->one_off_ns = 1500 * millisecond;
  EXPECT_THAT(in_wide_text(healthy), HasSubstr("in this phase, but most of the run lies outside it"));
}

TEST(Steps, ThatLieFarApartGiveTheirLatencyInTheVerdict) {
  Report report = frames();
  EXPECT_THAT(in_wide_text(report), Not(HasSubstr("lies between them")));
  report.windows[0].end_ns += second;
  EXPECT_THAT(in_wide_text(report), HasSubstr("Each takes 10.0 ms, and the rest lies between them."));
}

}  // namespace
}  // namespace dispatchprobe::report
