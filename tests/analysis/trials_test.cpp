#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"

namespace dispatchprobe::test {
namespace {

Trial timed(std::string strategy, const Program& baseline, double speedup) {
  return {.strategy = std::move(strategy),
          .pass_ns = static_cast<Nanos>(static_cast<double>(baseline.pass_time()) / speedup),
          .speedup = speedup,
          .low = speedup * 0.99,
          .high = speedup * 1.01,
          .verified = true};
}

Program launch_chain() {
  return Program().passes(5, [](Program& program) { repeat(500, [&](Index) { program.kernel(1, 1_us); }); });
}

TEST(Trials, TheBestVerifiedOneOverridesThePrediction) {
  Program program = launch_chain();
  Trial wrong = timed("persistent", program, 50);
  wrong.verified = false;
  const Report report =
      program
          .with_trials({wrong, timed("graph-manual", program, 5), timed("graph", program, 2), timed("pin", program, 1)})
          .report();
  const Finding& finding = report.findings.at(0);
  EXPECT_EQ(finding.strategy, "graph-manual");
  EXPECT_THAT(finding.advice, HasSubstr("cudaGraphAddKernelNode"));
  EXPECT_EQ(finding.basis, Basis::measured);
  EXPECT_NEAR(finding.speedup.value(), 5, 0.01);
  EXPECT_NEAR(finding.predicted_speedup.value(), 4, 0.2);
  EXPECT_EQ(report.trials.at(1).predicted_speedup, std::nullopt);
  EXPECT_EQ(report.trials.at(4).predicted_speedup, 1.0) << "predicted though no finding asks for it";
}

TEST(Trials, TheUsualStrategyStaysWhereItGainsNearlyAsMuch) {
  Program program = launch_chain();
  EXPECT_EQ(
      program.with_trials({timed("fuse", program, 6), timed("graph", program, 4)}).report().findings.at(0).strategy,
      "graph");
}

TEST(Trials, DecideTheLevel) {
  Program chain = launch_chain();
  EXPECT_THAT(problems(chain.with_trials({timed("graph", chain, 1.05)}).report()), IsEmpty());

  Program serial = Program().passes(4, [](Program& program) {
    repeat(8, [&](Index) {
      program.upload(1, mebibyte);
      program.kernel(1, 1_ms, few_blocks());
    });
  });
  EXPECT_THAT(problems(serial.with_trials({timed("spread", serial, 6)}).report()), ElementsAre("single-stream"))
      << "and small-grid does not claim the same trial";
}

TEST(Trials, AreNoEvidenceOfACause) {
  Program program = Program().passes(4, [](Program& each) { each.kernel(1, 2_ms); });
  EXPECT_THAT(program.with_trials({timed("work-queue", program, 2)}).report().findings, IsEmpty());
}

TEST(Trials, ALatencyTrialGivesTheGainInTheUrgentCopysDelay) {
  Program program = Program().passes(4, [](Program& each) {
    each.upload(1, 64 * mebibyte);
    each.upload(2, 4 * kibibyte);
  });
  Trial chunked = timed("chunk", program, 10);
  chunked.pass_ns = program.pass_time();
  chunked.latency_ns = 250_us;
  program.with_trials({chunked}).trace().trials[0].latency_ns = 2500_us;
  const Report report = program.report();
  EXPECT_THAT(problems(report), ElementsAre("copy-contention"));
  EXPECT_EQ(report.findings[0].speedup, 10);
  EXPECT_EQ(report.findings[0].after_ns, report.windows[0].untraced_ns);
}

TEST(Trials, TheBaselineGivesTheTracersCost) {
  Program program = launch_chain();
  Trial& baseline = program.with_trials({}).trace().trials[0];
  baseline.pass_ns = baseline.host_ns = 500 * 3_us;
  const Report report = program.report();
  EXPECT_EQ(report.windows.at(0).untraced_ns, 5 * 500 * 3_us);
  EXPECT_EQ(report.windows[0].untraced_basis, UntracedBasis::measured);
  EXPECT_NEAR(booked(report, Cause::tracer), 0.25, 0.01);
}

TEST(Trials, SurviveARecordingWithNoOperations) {
  Trace trace = launch_chain().with_trials({{.strategy = "graph"}}).finish();
  trace.operations.clear();
  const Report report = analysis::analyze(trace);
  EXPECT_THAT(report.windows, IsEmpty());
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_EQ(report.trials.size(), 2U);
}

TEST(TracerCost, HasTheBestBasisThatTheRecordingAllows) {
  Program program = launch_chain();
  const auto untraced_share = [&](UntracedBasis basis) {
    const Window window = program.report().windows.at(0);
    EXPECT_EQ(window.untraced_basis, basis);
    return static_cast<double>(window.untraced_ns) / static_cast<double>(window.end_ns - window.start_ns);
  };
  Provenance& provenance = program.trace().provenance;
  provenance.tracer_cost_per_call = 1_us;
  EXPECT_NEAR(untraced_share(UntracedBasis::calibrated), 0.75, 0.01);
  provenance = {.tracer = Tracer::nsight_systems};
  EXPECT_NEAR(untraced_share(UntracedBasis::typical), 0.65, 0.01);
  provenance = {.tracer = Tracer::kineto};
  EXPECT_EQ(untraced_share(UntracedBasis::upper_bound), 1);
}

TEST(TracerCost, ItsOwnPausesAreNotTheProgramsStalls) {
  const Program flushing = Program().passes(5, [](Program& program) {
    program.kernel(1, 1_ms);
    program.trace().overheads.push_back({.start = program.now(), .end = program.now() + 4_ms, .thread = 0});
    program.host(4_ms);
    program.kernel(1, 1_ms);
  });
  const Report report = flushing.report();
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_NEAR(per_iteration(report, report.windows.at(0).untraced_ns), 2e6, 5e4);
}

TEST(TwinTrials, ASmallGainDoesNotOverrideAdviceThatWasNotTried) {
  Program program;
  program.passes(10, [](Program& pass) {
    repeat(100, [&](Index) {
      pass.host(20_us);
      pass.kernel(1, 2_us);
    });
  });
  const Nanos step = program.pass_time();
  const analysis::Tried tried{.outcome = {.recorded_ns = step, .reproduced_ns = step},
                              .trials = {{.strategy = baseline_name, .pass_ns = step, .speedup = 1, .verified = true},
                                         {.strategy = "graph-pdl",
                                          .pass_ns = step * 10 / 11,
                                          .speedup = 1.1,
                                          .low = 1.08,
                                          .high = 1.12,
                                          .verified = true}}};
  const Finding finding = analysis::analyze(program.finish(), {}, tried).findings.at(0);
  EXPECT_EQ(finding.strategy, "graph");
  EXPECT_EQ(finding.level, Level::problem);
}

}  // namespace
}  // namespace dispatchprobe::test
