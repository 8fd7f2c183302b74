#include <algorithm>

#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "analysis/replay/predictor.hpp"
#include "catalog/strategies.hpp"
#include "store/reader.hpp"
#include "support/places.hpp"

// Runs of the built-in patterns, recorded on an H100.
namespace dispatchprobe::test {
namespace {

Trace recorded_run(const std::string& name) { return store::read_recording(fixture("runs/" + name + ".dprobe")); }

// The same work as an unknown program under another tracer would leave it.
Trace stripped(Trace trace) {
  trace.provenance = {.tracer = Tracer::nsight_systems};
  trace.machine.settings.reset();
  trace.trials.clear();
  trace.ranges.clear();
  for (Call& call : trace.calls) call.stream = call.event_record = no_index;
  for (Operation& operation : trace.operations) {
    operation.channel = no_index;
    operation.queued = operation.submitted = no_time;
  }
  return trace;
}

struct RecordedRun {
  const char* name;
  const char* first_finding;

  friend std::ostream& operator<<(std::ostream& out, const RecordedRun& run) { return out << run.name; }
};

class FaultyRun : public testing::TestWithParam<RecordedRun> {};

TEST_P(FaultyRun, GetsItsFaultFirstWithAMeasuredCure) {
  const Report report = analysis::analyze(recorded_run(GetParam().name));
  const Finding& first = report.findings.at(0);
  EXPECT_EQ(first.code, GetParam().first_finding);
  EXPECT_EQ(first.basis, Basis::measured);
  EXPECT_GT(first.speedup.value(), 1.05);
  EXPECT_LE(problems(report).size(), 1U);
  EXPECT_THAT(first.summary, Not(HasSubstr("trial baseline")));
  EXPECT_NEAR(report.windows.at(0).replay_error.value(), 0, 0.05);
  EXPECT_LT(booked(report, Cause::unexplained), 0.05);
}

TEST_P(FaultyRun, GetsTheSameFromItsTimesAlone) {
  const Report report = analysis::analyze(stripped(recorded_run(GetParam().name)));
  EXPECT_EQ(report.findings.at(0).code, GetParam().first_finding);
  EXPECT_NEAR(report.windows.at(0).replay_error.value(), 0, 0.1);
}

INSTANTIATE_TEST_SUITE_P(Recorded, FaultyRun,
                         testing::ValuesIn(std::vector<RecordedRun>{
                             {"alloc-loop", "alloc-stall"},
                             {"blocked-queue", "copy-queue-blocking"},
                             {"callback", "callback-stall"},
                             {"changing-args", "graph-rebuild"},
                             {"converge", "sync-stall"},
                             {"copy-contention", "copy-contention"},
                             {"default-stream", "default-stream"},
                             {"fork-join", "launch-bound"},
                             {"host-stall", "host-stall"},
                             {"kernel-chain", "launch-bound"},
                             {"kernel-chain-one-hiccup", "launch-bound"},
                             {"kernel-gaps", "kernel-gaps"},
                             {"many-streams", "stream-aliasing"},
                             {"occupancy", "low-occupancy"},
                             {"pageable", "pageable-copy"},
                             {"readback", "sync-stall"},
                             {"single-stream", "single-stream"},
                             {"small-copies", "small-copies"},
                             {"small-copies-d2d", "small-copies"},
                             {"small-copies-d2h", "small-copies"},
                             {"tiles-3d", "small-copies"},
                             {"tree", "sync-stall"},
                         }));

TEST(HealthyRun, GetsNoProblem) {
  for (const char* name : {"overlap", "rotated"}) {
    SCOPED_TRACE(name);
    const Trace trace = recorded_run(name);
    for (const Report& report : {analysis::analyze(trace), analysis::analyze(stripped(trace))}) {
      EXPECT_THAT(problems(report), IsEmpty());
      EXPECT_EQ(report.findings.back().code, "kernel-bound");
      EXPECT_GT(report.overlap.kernel_concurrency.value(), 5);
      EXPECT_NEAR(report.windows.at(0).replay_error.value(), 0, 0.03);
    }
  }
}

TEST(BlockedQueueRun, NamesBlockerBlockedAndChannel) {
  const Finding finding = analysis::analyze(recorded_run("blocked-queue")).findings.at(0);
  EXPECT_NE(number(finding, "blocker_stream"), number(finding, "blocked_stream"));
  EXPECT_THAT(finding.summary, HasSubstr("copy channel " + std::to_string(number(finding, "channel"))));
  EXPECT_GT(number(finding, "end_ns") - number(finding, "start_ns"), 500_us) << "it sat out most of a kernel";
  EXPECT_THAT(finding.summary, HasSubstr("not driver batching"));
  EXPECT_GE(finding.speedup.value(), 4);
}

// This one is from an H200.
TEST(LatencyRun, NamesTheKernelThatUrgentJobsWaitFor) {
  const Finding finding = analysis::analyze(recorded_run("latency")).findings.at(0);
  EXPECT_EQ(finding.code, "slow-steps");
  EXPECT_EQ(finding.level, Level::problem);
  EXPECT_EQ(finding.strategy, "priority");
  EXPECT_EQ(number(finding, "blocker_stream"), 13);
  EXPECT_THAT(finding.summary, HasSubstr("4 times a pass"));
  EXPECT_NEAR(finding.speedup.value(), 65, 1);
}

TEST(RecordedRuns, PredictionsAreCloseToTheTrials) {
  struct Cure {
    const char* run;
    const char* strategy;
    double tolerance;
  };
  for (const Cure& cure : {Cure{"blocked-queue", "rotate", 0.1},
                           {"pageable", "pin", 0.1},
                           {"default-stream", "non-blocking", 0.1},
                           {"single-stream", "spread", 0.1},
                           {"alloc-loop", "pool", 0.1},
                           {"readback", "defer-sync", 0.1},
                           {"many-streams", "connections", 0.15},
                           {"kernel-gaps", "pdl", 0.1},
                           {"kernel-chain", "graph", 0.3}}) {
    SCOPED_TRACE(cure.run);
    const Report report = analysis::analyze(recorded_run(cure.run));
    const auto trial = std::ranges::find(report.trials, cure.strategy, &Trial::strategy);
    ASSERT_NE(trial, report.trials.end());
    EXPECT_NEAR(trial->predicted_speedup.value() / trial->speedup, 1, cure.tolerance);
  }
}

// The gain is worked out here from the name alone, apart from whatever the rule looked at.
void expect_gains_of_named_strategies(const Trace& trace, const analysis::Options& options) {
  const Report report = analysis::analyze(trace, options);
  analysis::Graph graph = analysis::build_graph(trace, find_window(trace, {}, options).value());
  charge_tracer(graph);
  const analysis::Predictor predictor(graph);
  for (const Finding& finding : report.findings) {
    const auto predicted = finding.basis == Basis::predicted ? finding.speedup : finding.predicted_speedup;
    if (!predicted) continue;
    const Fixes fixes = catalog::find_strategy(finding.strategy)->fixes;
    EXPECT_FALSE(fixes.empty()) << finding.strategy;
    EXPECT_DOUBLE_EQ(*predicted, share_of(predictor.untraced(), predictor.after(fixes))) << finding.strategy;
  }
}

TEST(RecordedRuns, APredictedGainIsThatOfTheStrategyBesideIt) {
  for (const auto& file : std::filesystem::directory_iterator(fixture("runs"))) {
    SCOPED_TRACE(file.path());
    const Trace trace = store::read_recording(file.path());
    const Window window = analysis::analyze(trace).windows.at(0);
    expect_gains_of_named_strategies(trace, {});
    expect_gains_of_named_strategies(trace, {.from = window.start_ns, .to = window.end_ns});
  }
}

TEST(RecordedRuns, APartOfOneIsNoLongerItsPasses) {
  const Report report = analysis::analyze(recorded_run("small-copies"), {.from = 1'386'179'352, .to = 1'416'918'296});
  EXPECT_EQ(report.mode, Mode::program);
  EXPECT_EQ(report.findings.at(0).strategy, "gather");
}

TEST(RecordedRuns, ASideEffectThatReplayCannotSeeIsNotPredicted) {
  const Report report = analysis::analyze(recorded_run("default-stream"));
  const auto graph = std::ranges::find(report.trials, "graph", &Trial::strategy);
  ASSERT_NE(graph, report.trials.end());
  EXPECT_EQ(graph->predicted_speedup, std::nullopt);
}

}  // namespace
}  // namespace dispatchprobe::test
