#include "analysis/analyze.hpp"
#include "analysis/loops.hpp"

namespace dispatchprobe::test {
namespace {

TEST(Steps, AnOptimizerMarksThemNotTheMicroBatchesOrTheCheckpoints) {
  Program program;
  repeat(40, [&](Index step) {
    repeat(4, [&](Index) {
      layers(program, 40, 50_us);
      program.sync(1);
    });
    repeat(3, [&](Index) { program.kernel(1, 50_us, {.name = "multi_tensor_apply_kernel"}); });
    repeat(step % 8 == 3 ? 10 : 0, [&](Index) { program.download(1, mebibyte); });
  });
  EXPECT_NEAR(static_cast<double>(program.report().windows.at(0).iterations.value()), 40, 1);
}

TEST(Steps, OneAnnotatedStepIsNotItsLayers) {
  Program program;
  program.range("decode_step", [&] {
    repeat(30,
           [&](Index layer) { program.range("layer " + std::to_string(layer), [&] { layers(program, 4, 1_ms); }); });
    program.sync(1);
  });
  EXPECT_EQ(program.report().windows.at(0).iterations, 1);
}

TEST(Steps, CopiesDealtOverStreamsDoNotJoinTwoSteps) {
  Program program;
  repeat(40, [&](Index step) {
    program.upload(2 + step % 2, kibibyte);
    layers(program, 4, 100_us);
    program.host(600_us);
  });
  EXPECT_EQ(program.report().windows.at(0).iterations, 40);
}

TEST(Steps, StreamsThatTakeTurnsAndAreEachWaitedForDoNotJoinThem) {
  Program program;
  repeat(60, [&](Index step) {
    const Index stream = 1 + step % 3;
    program.sync(stream);
    program.upload(stream, mebibyte);
    program.kernel(stream, 1_ms);
    program.download(stream, mebibyte);
  });
  EXPECT_NEAR(static_cast<double>(program.report().windows.at(0).iterations.value()), 60, 3);
}

TEST(Steps, StreamsThatWaitsKeepFromOverlappingAreOne) {
  Program program;
  repeat(120, [&](Index turn) {
    program.kernel(1 + turn % 4, 1_ms, few_blocks());
    program.download(1 + turn % 4, kibibyte);
    program.sync(1 + turn % 4);
  });
  const Report report = program.report();
  EXPECT_NEAR(static_cast<double>(report.windows.at(0).iterations.value()), 30, 1);
  EXPECT_THAT(problems(report), ElementsAre("sync-stall"));
}

TEST(Steps, AHiccupInOneDoesNotMakeItsInnerLoopTheStep) {
  for (Index unlucky = 0; unlucky < 12; ++unlucky) {
    Program program;
    repeat(12, [&](Index step) {
      program.kernel(1, 10_us, {.name = "begin"});
      repeat(50, [&](Index turn) {
        program.host(step == unlucky && turn == 20 ? 2_ms : 0);
        layers(program, 2, 100_us);
        program.sync(1);
      });
    });
    EXPECT_LE(program.report().windows.at(0).iterations, 12) << unlucky;
  }
}

TEST(Steps, TheTurnsOfAScanAreNoneWhereItsFunctionIsCalledAgain) {
  Program program;
  program.trace().provenance.framework = "jax";
  repeat(20, [&](Index) {
    program.host(3_ms);
    program.upload(2, kibibyte);
    program.range("XlaModule: jit_month", [&] {
      repeat(30, [&](Index) {
        layers(program, 3, 20_us);
        program.sync(1);
      });
    });
  });
  EXPECT_NEAR(static_cast<double>(program.report().windows.at(0).iterations.value()), 20, 1);
}

TEST(Steps, UploadsThatRunAheadDoNotLengthenThem) {
  Program program;
  repeat(40, [&](Index) {
    program.range("step", [&] {
      program.upload(2, mebibyte);
      program.wait_event(1, program.record_event(2));
      program.kernel(1, 5_ms);
    });
  });
  EXPECT_NEAR(static_cast<double>(program.report().steps.value().latency.p90_ns), 5e6, 1e5);
}

TEST(Steps, ADownloadWithItsOwnWaitIsNoStep) {
  Program program;
  repeat(200, [&](Index step) {
    repeat(4, [&](Index) { program.kernel(1, 200_us); });
    program.sync(1);
    if (step % 25 != 12) return;
    program.download(1, mebibyte);
    program.sync(1);
    program.host(10_ms);
  });
  const Report report = program.report();
  ASSERT_NE(find(report, "slow-steps"), nullptr);
  EXPECT_EQ(number(*find(report, "slow-steps"), "period_steps"), 25);
}

TEST(Steps, OnePassOfVllmIsNotItsLayers) {
  Program program;
  program.range("execute_context_1(888)_generation_0(0)", [&] { layers(program, 80, 100_us); });
  EXPECT_EQ(program.report().steps.value().all.size(), 1U);
}

// Each frame computes in one range, and then reads back to pageable memory in another.
Program two_stages(const char* first_stage) {
  Program program;
  repeat(40, [&](Index) {
    program.sleep(15_ms);
    program.range(first_stage, [&] { repeat(4, [&](Index) { program.kernel(1, 100_us); }); });
    program.range("play out", [&] { program.download(1, 48 * mebibyte, MemoryKind::pageable); });
  });
  return program;
}

TEST(DynamicShapes, AreNeverToldToUseAGraph) {
  Program program;
  program.passes(10, [](Program& each) {
    repeat(16, [&](Index) {
      each.kernel(1, 2_us, {.name = "cub::DeviceSelectSweepKernel"});
      each.download(1, 4, MemoryKind::pageable);
      layers(each, 6, 2_us);
    });
  });
  const Report report = program.report();
  EXPECT_THAT(problems(report), ElementsAre("dynamic-shapes"));
  EXPECT_EQ(report.findings.at(0).strategy, "fixed-shapes");
}

TEST(DynamicShapes, OwnTheirWaitsEvenWhereMovingThoseGainsNothing) {
  Program program;
  program.passes(10, [](Program& each) {
    repeat(40, [&](Index turn) {
      each.kernel(1, 2_us,
                  {.name = turn % 3 == 0 ? "cupy_getitem_mask" : "cupy_scatter_update_mask", .call_time = 25_us});
      each.download(1, 4, MemoryKind::pageable);
      repeat(8, [&](Index) {
        each.host(60_us);
        each.kernel(1, 2_us);
      });
    });
  });
  EXPECT_THAT(problems(program.report()), ElementsAre("dynamic-shapes"));
}

TEST(DynamicShapes, AreKnownByAGridThatFollowsWhatTheSameCallReadBack) {
  const auto first_problem = [](Index by_step) {
    Program program;
    Index step = 0;
    program.passes(10, [&](Program& each) {
      ++step;
      repeat(16, [&](Index row) {
        each.kernel(1, 2_us, {.name = "sum"});
        each.download(1, 8, MemoryKind::pageable);
        each.kernel(1, 2_us, {.name = "gather", .blocks = 100 + row + step * by_step});
      });
    });
    Trace& made = program.trace();
    made.names.emplace_back("repeat_interleave");
    made.stacks.push_back({{.line = 29, .python = true, .callee = static_cast<NameId>(made.names.size() - 1)}});
    for (Call& call : made.calls) call.stack = 0;
    return problems(program.report()).at(0);
  };
  EXPECT_EQ(first_problem(1), "dynamic-shapes");
  EXPECT_EQ(first_problem(0), "sync-stall") << "layers differ, but are the same in each step";
}

TEST(Steps, ThatLackTheirMarkerStillEndWithTheirDownload) {
  Program program;
  repeat(60, [&](Index step) {
    program.upload(1, kibibyte);
    layers(program, 20, 50_us);
    program.download(1, kibibyte);
    step == 30 ? program.host(1_ms) : program.sync(1);
  });
  EXPECT_EQ(program.report().steps.value().all.size(), 60U);
}

TEST(Steps, AreNotGroupedByAKernelThatALibraryPicksNowAndThen) {
  Program program;
  repeat(24, [&](Index step) {
    program.upload(1, mebibyte);
    layers(program, 4, 200_us);
    program.kernel(1, 200_us, {.name = step % 8 == 4 ? "gemm_large" : "gemm_small"});
    program.download(1, kibibyte, MemoryKind::pageable);
    program.host(100_us);
  });
  EXPECT_GE(program.report().steps.value().all.size(), 23U);
}

TEST(SyncStall, GivesNoFigureWhereMovingTheWaitsGainsNextToNothing) {
  Program program;
  program.passes(10, [](Program& each) {
    repeat(40, [&](Index) {
      repeat(8, [&](Index) {
        each.host(60_us);
        each.kernel(1, 2_us);
      });
      each.download(1, 4, MemoryKind::pageable);
    });
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.code, "sync-stall");
  EXPECT_EQ(finding.level, Level::problem);
  EXPECT_EQ(finding.speedup, std::nullopt);
}

TEST(Steps, OfTrainingHoldTheEvaluationThatFollowsThem) {
  Program program;
  repeat(60, [&](Index step) {
    repeat(step % 20 == 10 ? 3 : 1, [&](Index batch) {
      program.upload(1, kibibyte);
      layers(program, 40, 100_us);
      if (batch == 0) program.kernel(1, 100_us, {.name = "FusedAdam"});
      program.sync(1);
    });
  });
  EXPECT_EQ(program.report().steps.value().all.size(), 60U);
}

TEST(Steps, OfTrainingOwnTheWorkOfTheBackwardThread) {
  Program program;
  repeat(20, [&](Index) {
    program.range("train", [&] {
      program.kernel(1, 1_ms);
      program.switch_to_thread(1);
      program.kernel(1, 2_ms, {.name = "linear_backward"});
      program.switch_to_thread(0);
      program.kernel(1, 100_us, {.name = "FusedAdam"});
      program.sync(1);
    });
  });
  const Report report = program.report();
  EXPECT_EQ(report.ranges.at(0).gpu_ns, report.windows.at(0).kernel_ns);
}

TEST(Steps, OfThreadsThatShareAStreamEndWithTheirWaits) {
  Program program;
  std::vector<Call>& calls = program.trace().calls;
  repeat(60, [&](Index round) {
    std::vector<std::size_t> waits;
    repeat(3, [&](Index turn) {
      program.switch_to_thread((round + turn) % 3);
      program.upload(1, kibibyte);
      program.kernel(1, 1_ms);
      waits.push_back(calls.size());
      program.call("cudaStreamSynchronize", 1_us);
    });
    program.sync(1);
    calls.pop_back();
    for (const std::size_t wait : waits) calls[wait].end = program.now();
  });
  EXPECT_LT(program.report().steps.value().latency.p90_ns, 3200_us);
}

TEST(Steps, ABatchJobWithTheSameKernelsIsNoRequest) {
  Program program;
  Nanos rests_since = 0;
  repeat(200, [&](Index request) {
    program.sleep(4_ms);
    layers(program, 4, 20_us);
    program.sync(1);
    if (request % 20 != 19) return;
    program.switch_to_thread(1);
    program.trace().sleeps.push_back({rests_since, program.now(), 1, 0});
    layers(program, 40, 20_us);
    program.sync(1);
    rests_since = program.now();
    program.switch_to_thread(0);
  });
  EXPECT_LE(program.report().steps.value().all.size(), 200U);
}

TEST(SyncStall, IsNotAWaitThatOutlastsTheLastRecordedKernel) {
  Program program;
  repeat(100, [&](Index) {
    program.kernel(1, 5_us, {.name = "parent"});
    program.hidden_work(1, 600_us);
    program.sync(1);
    program.host(100_us);
  });
  EXPECT_EQ(find(program.report(), "sync-stall"), nullptr);
}

TEST(Steps, TakeInTheRangesThatFollowAStage) {
  Program program;
  repeat(30, [&](Index) {
    program.range("segment", [&] { layers(program, 20, 100_us); });
    program.range("export", [&] {
      program.download(1, 4 * kibibyte);
      program.sync(1);
      program.host(1_ms);
    });
  });
  const StepFigures steps = program.report().steps.value();
  EXPECT_EQ(steps.name, "step");
  EXPECT_NEAR(static_cast<double>(steps.latency.p50_ns), static_cast<double>(program.now()) / 30, 50e3);
}

}  // namespace
}  // namespace dispatchprobe::test
