#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"
#include "base/error.hpp"

namespace dispatchprobe::test {
namespace {

// Context, weights and a slow first step, and then seven steady ones.
Program inference(const std::function<void(Program&, Index, const std::function<void()>&)>& around_step) {
  Program program;
  program.call("cudaFree", 200_ms);
  repeat(400, [&](Index) {
    program.upload(1, mebibyte, MemoryKind::pageable);
    program.sync(1);
  });
  repeat(8, [&](Index step) {
    around_step(program, step, [&] {
      repeat(30, [&](Index layer) {
        program.kernel(
            1, 100_us,
            {.name = "layer" + std::to_string(layer % 3), .call_time = step == 0 && layer < 3 ? 20_ms : 4_us});
      });
      program.sync(1);
    });
  });
  return program;
}

Program unmarked_inference() {
  return inference([](Program&, Index, const std::function<void()>& step) { step(); });
}

Program marked_inference() {
  return inference([](Program& program, Index number, const std::function<void()>& step) {
    program.range("step " + std::to_string(number), step);
  });
}

void expect_steady_steps(const Report& report, std::string_view chosen_by) {
  const Window& window = report.windows.at(0);
  EXPECT_EQ(window.chosen_by, chosen_by);
  EXPECT_EQ(window.iterations, 7);
  EXPECT_EQ(window.kernels, 7U * 30);
  EXPECT_NEAR(per_iteration(report, window.end_ns - window.start_ns), 3.045e6, 1e4);
  EXPECT_EQ(report.findings.at(0).code, "kernel-bound");
  EXPECT_THAT(report.start_up, HasSubstr("400 MiB uploaded"));
}

TEST(Window, IsFoundFromTheSequence) { expect_steady_steps(unmarked_inference().report(), "repeating operations"); }
TEST(Window, IsFoundFromNumberedRanges) { expect_steady_steps(marked_inference().report(), "range 'step #'"); }

TEST(Window, FollowsTheGpuWhereTheHostRunsAhead) {
  Program program;
  repeat(6, [&](Index) {
    program.range(
        "ProfilerStep", [&] { repeat(5, [&](Index) { program.kernel(1, 1_ms); }); }, RangeKind::profiler_step);
  });
  const Report report = program.report();
  EXPECT_EQ(report.windows.at(0).iterations, 6);
  EXPECT_GT(booked(report, Cause::kernel), 0.99);
  EXPECT_NEAR(static_cast<double>(report.timeline.end_ns - report.timeline.start_ns), 5e6, 1e4);
}

TEST(Window, WorkThatDoesNotRepeatBeginsAfterItsFirstLaunch) {
  Program program;
  program.kernel(1, 1_ms, {.name = "first", .call_time = 50_ms});
  program.kernel(1, 2_ms, {.name = "second"});
  const Window window = program.report().windows.at(0);
  EXPECT_EQ(window.iterations, std::nullopt);
  EXPECT_EQ(window.start_ns, 50_ms);
}

TEST(Window, AnActivationAfterEachLayerIsNoLoop) {
  Program program;
  repeat(20, [&](Index layer) {
    program.kernel(1, 100_us, {.name = "convolve" + std::to_string(layer)});
    program.kernel(1, 100_us, {.name = "activate"});
  });
  EXPECT_EQ(program.report().windows.at(0).iterations, std::nullopt);
}

// Each step waits twice, and every fourth has another variant of one kernel.
void generate(Program& program, int tokens) {
  for (int token = 0; token < tokens; ++token) {
    for (int layer = 0; layer < 20; ++layer) {
      program.kernel(1, token == 0 ? 100_us : 10_us, {.name = token == 0 ? "matrix_product" : "vector_product"});
      program.kernel(1, 10_us, {.name = layer == 0 && token % 4 == 1 ? "aligned_add" : "add"});
    }
    for (const char* name : {"argmax", "any"}) {
      program.kernel(1, 10_us, {.name = name});
      program.sync(1);
    }
  }
  program.sync_device();
}

TEST(Window, IsADecodersTokensWithLaterPrefillsAsSlowSteps) {
  for (const int requests : {1, 2, 4}) {
    Program program;
    for (int request = 0; request < requests; ++request) generate(program, 33);
    const Report report = program.report();
    EXPECT_NEAR(static_cast<double>(report.windows.at(0).iterations.value_or(0)), 33 * requests - 1, 1) << requests;
    EXPECT_EQ(report.steps.value().slow.size(), static_cast<std::size_t>(requests - 1));
    EXPECT_EQ(find(report, "slow-steps") == nullptr ? Level::hint : find(report, "slow-steps")->level, Level::hint);
  }
}

TEST(Window, KeepsAStepThatOnlyAddsWork) {
  Program program;
  for (int step = 0; step < 40; ++step) {
    for (int layer = 0; layer < 40; ++layer) program.kernel(1, 10_us);
    for (int tensor = 0; step % 20 == 19 && tensor < 8; ++tensor) program.kernel(1, 10_us, {.name = "log"});
    program.sync(1);
  }
  EXPECT_GT(program.report().windows.at(0).iterations, 35);
}

TEST(Window, OptionsOverrideIt) {
  const Trace trace = marked_inference().finish();
  const Report whole = analysis::analyze(trace, {.whole = true});
  EXPECT_EQ(whole.windows.at(0).kernels, 8U * 30);
  EXPECT_NE(find(whole, "lazy-loading"), nullptr);
  EXPECT_EQ(analysis::analyze(trace, {.range = "step 3"}).windows.at(0).kernels, 30U);
  EXPECT_EQ(analysis::analyze(trace, {.range = "step"}).windows.at(0).iterations, 8);
  const Window part = analysis::analyze(trace, {.from = 201_ms, .to = 205_ms}).windows.at(0);
  EXPECT_EQ(std::pair(part.start_ns, part.end_ns), std::pair(201_ms, 205_ms));
}

TEST(Window, OptionsThatSelectNothingAreRefused) {
  const auto refusal = [](const Program& program, const analysis::Options& options) {
    try {
      analysis::analyze(program.finish(), options);
    } catch (const BadInput& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  EXPECT_THAT(refusal(marked_inference(), {.range = "stpe #"}), HasSubstr("'step #'"));
  EXPECT_THAT(refusal(unmarked_inference(), {.range = "step"}), HasSubstr("no ranges"));
  EXPECT_THAT(refusal(unmarked_inference(), {.from = 0, .to = 1_ms}), HasSubstr("no GPU work"));
  EXPECT_THAT(refusal(unmarked_inference(), {.from = 230_ms, .to = 210_ms}), HasSubstr("no GPU work"));
}

TEST(Window, EachDeviceHasOneAndTheBusiestIsDescribed) {
  Program program = Program().passes(4, [](Program& each) {
    each.kernel(1, 1_ms, {.name = "light", .blocks = 4});
    each.kernel(2, 3_ms, {.name = "heavy", .blocks = 4});
  });
  program.trace().streams[2].device = 1;
  const Report report = program.report();
  ASSERT_EQ(report.windows.size(), 2U);
  EXPECT_EQ(report.windows[0].device, 1);
  EXPECT_EQ(report.top_kernels.at(0).name, "heavy");
  EXPECT_EQ(report.totals.busy_ns, 16_ms);
}

TEST(Figures, KernelsThatOverlapInAStreamCountOnce) {
  Program program;
  const Nanos start = program.kernel(1, 100_us).start;
  Operation& second = program.kernel(1, 100_us);
  second.start = start + 60_us;
  second.end = start + 160_us;
  const Report report = program.report();
  EXPECT_EQ(report.totals.busy_ns, 160_us);
  EXPECT_EQ(report.gaps.count, 0U);
  EXPECT_NEAR(report.windows.at(0).replay_error.value(), 0, 0.01);
}

TEST(Figures, ListRepeatedRunsOfShortKernels) {
  const Report report = Program()
                            .passes(10,
                                    [](Program& program) {
                                      program.kernel(1, 500_us, {.name = "solve"});
                                      program.range("tidy", [&] {
                                        for (const char* name : {"add", "scale", "clamp"})
                                          program.kernel(1, 2_us, {.name = name});
                                      });
                                    })
                            .report();
  ASSERT_EQ(report.fusion_candidates.size(), 1U);
  EXPECT_EQ(report.fusion_candidates[0].name, "add → scale → clamp");
  EXPECT_EQ(report.fusion_candidates[0].count, 10U);
  EXPECT_EQ(report.top_kernels.at(0).total_ns, 5_ms);
  EXPECT_EQ(report.top_ranges.back().name, "tidy");
  EXPECT_EQ(report.gaps.median_ns, 1'200);
}

TEST(Lacks, WithoutCallsNothingIsPredicted) {
  Program program = Program().passes(5, [](Program& each) { repeat(100, [&](Index) { each.kernel(1, 1_us); }); });
  program.trace().calls.clear();
  for (Operation& operation : program.trace().operations) operation.call = no_index;
  const Report report = program.report();
  EXPECT_THAT(report.findings, IsEmpty());
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("lacks the calls")));
}

TEST(Window, StepsThatOverlapByRoundingAllCount) {
  Program program = marked_inference();
  for (Range& range : program.trace().ranges) range.end += 1_us;
  expect_steady_steps(program.report(), "range 'step #'");
}

TEST(Window, JoinsTheLoopsOfThreadsButNotThePhasesOfOne) {
  const auto kernels_in_window = [](bool threaded) {
    Program program;
    repeat(3, [&](Index part) {
      if (threaded) program.switch_to_thread(part);
      repeat(300, [&](Index) { program.kernel(1 + part, 1_us); });
    });
    return program.report().windows.at(0).kernels;
  };
  EXPECT_GT(kernels_in_window(true), 850U);
  EXPECT_LE(kernels_in_window(false), 300U);
}

TEST(Window, SaysThatAFrameworksLoopWithNoWaitMayBeLayers) {
  Program forward;
  repeat(90, [&](Index index) { forward.kernel(1, 100_us, {.name = "layer" + std::to_string(index % 3)}); });
  Program steps = unmarked_inference();
  forward.trace().provenance.framework = steps.trace().provenance.framework = "pytorch";
  EXPECT_THAT(forward.report().windows.at(0).chosen_by, HasSubstr("layers"));
  EXPECT_THAT(steps.report().windows.at(0).chosen_by, Not(HasSubstr("layers")));
}

}  // namespace
}  // namespace dispatchprobe::test
