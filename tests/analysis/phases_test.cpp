#include <utility>

#include "analysis/analyze.hpp"
#include "analysis/comparison/comparison.hpp"
#include "analysis/comparison/phase_matching.hpp"
#include "analysis/loops.hpp"
#include "analysis/ranks/merge.hpp"

namespace dispatchprobe::test {
namespace {

std::vector<PhaseKind> kinds_of_phases(const Report& report) {
  std::vector<PhaseKind> kinds;
  for (const Phase& phase : report.phases) {
    if (phase.end_ns - phase.start_ns >= 100_us) kinds.push_back(phase.kind);
  }
  return kinds;
}

TEST(Phases, ALongKernelOutweighsTheUploadsBeforeIt) {
  Program program;
  repeat(60, [&](Index) { program.upload(1, kibibyte, MemoryKind::pageable); });
  program.kernel(1, 2000_ms, {.name = "simulate"});
  program.sync(1);
  const Report report = program.report();
  EXPECT_THAT(kinds_of_phases(report), ElementsAre(PhaseKind::start_up, PhaseKind::work));
  EXPECT_EQ(report.windows.at(0).kernels, 1U);
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST(Phases, ALevelIsJudgedAgainstTheWholeRun) {
  const auto level_between = [](Nanos other_phases) {
    Program program;
    program.kernel(1, other_phases, {.name = "assemble"});
    program.sync(1);
    repeat(200, [&](Index) {
      layers(program, 40, 2_us);
      program.sync(1);
    });
    program.kernel(1, other_phases, {.name = "solve"});
    const Report report = program.report();
    EXPECT_EQ(report.windows.at(0).iterations, 200);
    EXPECT_EQ(problems(report).empty(), report.findings.at(0).summary.find("This phase is only") != std::string::npos);
    return report.findings.at(0).level;
  };
  EXPECT_EQ(level_between(10_us), Level::problem);
  EXPECT_EQ(level_between(33_ms), Level::hint);
}

TEST(Phases, ALoopThatShrinksHasNoStartUp) {
  Program program;
  repeat(300, [&](Index turn) {
    program.kernel(1, (320 - turn) * 3_us);
    program.sync(1);
  });
  const Report report = program.report();
  EXPECT_EQ(report.windows.at(0).iterations, 300);
  EXPECT_THAT(report.start_up, IsEmpty());
  EXPECT_THAT(report.steps.value().slow, IsEmpty());
}

TEST(Phases, CompilingIsStartUpOnceAndAFaultWhenItRecurs) {
  const auto compiling_every = [](Index period) {
    Program program;
    repeat(60, [&](Index step) {
      if (step % period == period - 1) {
        program.host(80_ms);
        program.call("cuModuleLoadData", 1_ms);
      }
      layers(program, 8, 200_us);
      program.sync(1);
    });
    return program.report();
  };
  const Report once = compiling_every(40);
  EXPECT_THAT(problems(once), IsEmpty());
  EXPECT_THAT(kinds_of_phases(once), ElementsAre(PhaseKind::loop, PhaseKind::start_up, PhaseKind::loop));
  const Report often = compiling_every(7);
  EXPECT_EQ(problems(often).at(0), "recompilation");
  EXPECT_EQ(find(often, "host-stall"), nullptr);
  EXPECT_THAT(often.findings[0].headline, testing::ContainsRegex("Most steps take 1.6. ms, but [78] of "));
}

void steady_loop(Program& program, int steps) {
  repeat(steps, [&](Index) {
    program.kernel(1, 3_ms, {.name = "advect"});
    program.kernel(1, 1_ms, {.name = "diffuse"});
    program.sync(1);
  });
}

void stalled_loop(Program& program, int steps, Nanos host) {
  repeat(steps, [&](Index) {
    program.range("prepare", [&] { program.host(host); });
    program.kernel(1, 1_ms, {.name = "solve"});
    program.sync(1);
  });
}

Program two_loops(Nanos host) {
  Program program;
  steady_loop(program, 100);
  stalled_loop(program, 100, host);
  return program;
}

std::vector<std::string> problems_elsewhere(const Report& report) {
  std::vector<std::string> codes;
  for (const Phase& phase : report.phases) {
    if (phase.problem) codes.push_back(phase.problem->code);
  }
  return codes;
}

TEST(Phases, TwoLoopsThatShareOnlyAWaitAreTwo) {
  const Report report = two_loops(0).report();
  EXPECT_THAT(kinds_of_phases(report), ElementsAre(PhaseKind::loop, PhaseKind::loop));
  EXPECT_NEAR(static_cast<double>(report.steps.value().latency.p50_ns), 4e6, 5e4);
  EXPECT_THAT(problems_elsewhere(report), IsEmpty());
}

TEST(Phases, OneThatIsNotDescribedKeepsItsProblem) {
  const Report report = two_loops(2500_us).report();
  EXPECT_THAT(problems(report), IsEmpty());
  ASSERT_THAT(problems_elsewhere(report), ElementsAre("host-stall"));
  const auto phase = std::ranges::find_if(report.phases, [](const Phase& each) { return each.problem.has_value(); });
  EXPECT_NEAR(static_cast<double>(phase->problem->cost_ns.value()), 250e6, 10e6);
  EXPECT_THAT(problems_elsewhere(two_loops(300_us).report()), IsEmpty()) << "6% of the run";
}

TEST(Phases, AnotherCanBeChosenByItsTime) {
  const Report report = analysis::analyze(two_loops(2500_us).finish(), {.phase = 600_ms});
  EXPECT_THAT(problems(report), testing::Contains("host-stall"));
  EXPECT_NEAR(static_cast<double>(report.steps.value().latency.p50_ns), 3.5e6, 5e4);
}

TEST(Phases, FetchingTheResultsOnceIsNoProblemButIsCounted) {
  Program program;
  steady_loop(program, 10);
  repeat(10'000, [&](Index) { program.download(1, kibibyte, MemoryKind::pageable); });
  const Report report = program.report();
  EXPECT_EQ(report.windows.at(0).iterations, 10);
  EXPECT_THAT(problems_elsewhere(report), IsEmpty());
  EXPECT_NEAR(static_cast<double>(report.run.value().ns - report.run->one_off_ns), 40e6, 1e6);
  EXPECT_GT(report.run->one_off_ns, 40_ms);
}

TEST(Phases, HostWorkBetweenTwoLoopsIsNoStartUp) {
  Program program;
  steady_loop(program, 100);
  program.host(2000_ms);
  stalled_loop(program, 100, 0);
  EXPECT_THAT(kinds_of_phases(program.report()), ElementsAre(PhaseKind::loop, PhaseKind::work, PhaseKind::loop));
}

Comparison diff_of(const Program& before, const Program& after) {
  return analysis::compare({"old", "new"}, before.report(), after.report());
}

TEST(Phases, ADiffSeesAChangeInAnotherLoop) {
  const Comparison slower = diff_of(two_loops(0), two_loops(2500_us));
  EXPECT_NEAR(slower.speedup.value(), 1, 0.01);
  EXPECT_NEAR(static_cast<double>(slower.loops_ns.value().after - slower.loops_ns->before), 250e6, 5e6);
  EXPECT_EQ(slower.findings.at(0).code, "host-stall");
  EXPECT_EQ(slower.findings[0].fate, Fate::appeared);
  EXPECT_TRUE(diff_of(two_loops(0), two_loops(300_us)).loops_ns);

  Program shorter;
  steady_loop(shorter, 100);
  stalled_loop(shorter, 30, 0);
  EXPECT_FALSE(diff_of(shorter, two_loops(0)).loops_ns);
}

TEST(Phases, ADiffOnlyWarnsOfHostWorkThatHappensOnce) {
  const auto with_stage = [](Nanos time) {
    Program program;
    steady_loop(program, 100);
    program.host(time);
    stalled_loop(program, 100, 0);
    return program;
  };
  const Comparison result = diff_of(with_stage(100_ms), with_stage(900_ms));
  EXPECT_FALSE(result.loops_ns);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("from 100 ms to 900 ms")));
  EXPECT_THAT(diff_of(with_stage(100_ms), with_stage(130_ms)).warnings, IsEmpty());
}

TEST(Phases, ADiffWarnsThatThePaceHasChanged) {
  const auto sleeping = [](Nanos time) { return camera(false, [&](Program& program, Index) { program.sleep(time); }); };
  const Comparison result = diff_of(sleeping(4_ms), sleeping(1_ms));
  EXPECT_NEAR(result.speedup.value(), 1, 0.02);
  EXPECT_THAT(result.warnings, ElementsAre(HasSubstr("from one step to the next went from 4.")));
  EXPECT_THAT(diff_of(sleeping(4_ms), sleeping(4200_us)).warnings, IsEmpty());
}

TEST(Phases, ADiffDoesNotSetARangeLessItsSleepAgainstAWholeOne) {
  const auto frames = [](int count) {
    Program program;
    repeat(count, [&](Index frame) {
      program.range("frame", [&] {
        program.sleep((frame + 1) * 16_ms + frame * 37 % 100 * 1_us - program.now());
        layers(program, 4, 1_ms);
        program.sync(1);
      });
    });
    return program;
  };
  EXPECT_TRUE(frames(100).report().steps.value().paced);
  EXPECT_FALSE(frames(30).report().steps.value().paced);
  EXPECT_NEAR(diff_of(frames(100), frames(30)).speedup.value(), 1, 0.02);
}

TEST(Phases, TheWindowIsFoundWhereAnotherPhaseHasBecomeTheLongest) {
  const Report before = two_loops(2500_us).report();
  const Trace after = two_loops(5_ms).finish();
  const std::optional<Nanos> time = analysis::same_phase_in(analysis::analyze(after, {}), before);
  ASSERT_TRUE(time);
  const Comparison result = analysis::compare({"old", "new"}, before, analysis::analyze(after, {.phase = time}));
  EXPECT_NEAR(result.speedup.value(), 1, 0.01);
  EXPECT_NEAR(static_cast<double>(result.loops_ns.value().after - result.loops_ns->before), 250e6, 5e6);
  EXPECT_EQ(result.findings.at(0).fate, Fate::remains);
  EXPECT_FALSE(analysis::same_phase_in(two_loops(0).report(), before));
}

TEST(Phases, ARankThatIsNotDescribedKeepsTheProblemOfAnother) {
  const std::vector<Finding> findings = analysis::survey(two_loops(2500_us).finish(), {}).rank.findings;
  EXPECT_EQ(findings.at(0).code, "host-stall");
  EXPECT_EQ(findings[0].level, Level::problem);
  EXPECT_EQ(findings[0].after_ns, std::nullopt);
}

TEST(Phases, ADiffSaysWhenMoreFirstStepsAreSlow) {
  const auto with_slow_steps = [](int count) {
    Program program;
    repeat(60, [&](Index step) {
      program.kernel(1, std::cmp_less(step, count) ? 10_ms : 1_ms);
      program.sync(1);
    });
    return program;
  };
  EXPECT_THAT(diff_of(with_slow_steps(0), with_slow_steps(12)).warnings, testing::Contains(HasSubstr("from 0 to 12")));
  EXPECT_THAT(diff_of(with_slow_steps(0), with_slow_steps(2)).warnings,
              Not(testing::Contains(HasSubstr("first steps"))));
}

TEST(Phases, EpochsShareTheirFault) {
  Program program;
  stalled_loop(program, 120, 600_us);
  repeat(20, [&](Index) {
    layers(program, 8, 1_ms);
    program.sync(1);
  });
  stalled_loop(program, 110, 600_us);
  const Report report = program.report();
  EXPECT_LE(report.windows.at(0).iterations, 121);
  EXPECT_THAT(problems(report), Not(IsEmpty())) << "26% of the run in both, and 14% in one";
}

}  // namespace
}  // namespace dispatchprobe::test
