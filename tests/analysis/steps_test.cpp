#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"

namespace dispatchprobe::test {
namespace {

void layers(Program& program, int count, Nanos each) {
  repeat(count, [&](Index layer) { program.kernel(1, each, {.name = "layer" + std::to_string(layer % 4)}); });
}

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

Program saving_every_eighth() {
  Program program;
  repeat(48, [&](Index step) {
    layers(program, 40, 250_us);
    program.sync(1);
    repeat(step % 8 == 5 ? 20 : 0, [&](Index) {
      program.download(1, kibibyte, MemoryKind::pageable);
      program.host(2_ms);
    });
  });
  return program;
}

TEST(SlowSteps, ACheckpointIsCountedWithItsPeriod) {
  const Report report = saving_every_eighth().report();
  const StepFigures& steps = report.steps.value();
  EXPECT_EQ(steps.all.size(), 48U);
  ASSERT_EQ(steps.slow.size(), 6U);
  EXPECT_EQ(steps.slow[0].cause, Cause::host);
  EXPECT_NEAR(static_cast<double>(steps.latency.p50_ns), 10e6, 2e5);
  EXPECT_NEAR(static_cast<double>(steps.latency.p99_ns), 50e6, 1e6);
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_THAT(report.findings[0].headline, HasSubstr("every 8th"));
  EXPECT_NEAR(per_iteration(report, report.findings[0].after_ns.value()), 10.1e6, 3e5);
  for (const Finding& finding : report.findings) EXPECT_THAT(finding.summary, Not(HasSubstr("times a step")));
}

TEST(SlowSteps, ATwinOfTheUsualStepDoesNotHideThem) {
  Program program;
  repeat(60, [&](Index step) {
    program.range("step", [&] {
      layers(program, 8, 100_us);
      if (step % 10 == 4) program.call("cudaMalloc", 40_ms);
      program.sync(1);
    });
  });
  const analysis::Tried tried{.outcome = {.recorded_ns = 820_us, .reproduced_ns = 820_us},
                              .trials = {{.strategy = baseline_name, .pass_ns = 820_us, .speedup = 1, .verified = true},
                                         {.strategy = "pool", .pass_ns = 820_us, .speedup = 1, .verified = true}}};
  EXPECT_THAT(problems(analysis::analyze(program.finish(), {}, tried)), ElementsAre("slow-steps", "alloc-stall"));
}

// `between` passes the time from one frame to the next.
Program camera(bool marked, const std::function<void(Program&, Index)>& between, Nanos inside = 0) {
  Program program;
  repeat(200, [&](Index frame) {
    between(program, frame);
    const auto body = [&] {
      program.host(inside);
      program.upload(1, mebibyte);
      layers(program, 3, 150_us);
      program.sync(1);
    };
    marked ? program.range("frame", body) : body();
  });
  return program;
}

void sleeps(Program& program, Index /*frame*/) { program.sleep(9_ms); }

TEST(Waiting, ACameraAsleepBetweenFramesIsHealthy) {
  for (const bool marked : {true, false}) {
    const Report report = camera(marked, sleeps).report();
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_TRUE(report.steps.value().paced);
    EXPECT_GE(report.steps->all.size(), 199U);
    EXPECT_NEAR(static_cast<double>(report.steps->latency.p99_ns), 520e3, 40e3);
    EXPECT_GT(booked(report, Cause::waiting), 0.9);
  }
}

TEST(Waiting, EndsBeforeTheHostWorkThatPrecedesAStepsFirstCall) {
  const Nanos bare = camera(false, sleeps).report().steps.value().latency.p50_ns;
  const Nanos with_work = camera(false, sleeps, 900_us).report().steps.value().latency.p50_ns;
  EXPECT_NEAR(static_cast<double>(with_work - bare), 800e3, 100e3);
}

// The alarm's code is read from the disk, and the frames that came meanwhile follow with no sleep.
Report camera_with_an_alarm(Nanos inside) {
  Program program;
  repeat(100, [&](Index frame) {
    if (frame <= 40 || frame > 80) program.sleep(9_ms);
    program.upload(1, mebibyte);
    layers(program, 3, 150_us);
    program.sync(1);
    if (inside > 0) {
      program.host(inside);
      layers(program, 1, 10_us);
      program.sync(1);
    }
    repeat(frame == 40 ? 8 : 0, [&](Index part) {
      program.sleep(40_ms);
      program.call("cuModuleLoadData", 5_ms);
      program.kernel(1, 20_us, {.name = "alarm" + std::to_string(part)});
    });
  });
  return program.report();
}

TEST(Waiting, AFrameThatIsTheFirstToNeedSomeCodeCounts) {
  const Report report = camera_with_an_alarm(0);
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.findings.at(0).code, "lazy-loading");
  EXPECT_GE(report.steps.value().all.size(), 99U);
  EXPECT_NEAR(static_cast<double>(report.steps->latency.max_ns), 360e6, 5e6);
  EXPECT_THAT(problems(camera_with_an_alarm(1_ms)), testing::Contains("host-stall"));
}

TEST(Waiting, IsNotHiddenByACompilersBusyThreads) {
  const Report report = camera(false, [](Program& program, Index frame) {
                          program.sleep(3_ms);
                          if (frame % 24 != 23) return;
                          program.range("XlaCompile", [&] { program.sleep(150_ms, 3); });
                          program.call("cuModuleLoadData", 1_ms);
                        }).report();
  EXPECT_TRUE(report.steps.value().paced);
  EXPECT_EQ(problems(report).at(0), "recompilation");
}

TEST(Waiting, IsNoFaultInASpanThatTheUserChose) {
  const Trace trace = camera(false, sleeps).finish();
  for (const analysis::Options& options : {analysis::Options{.from = 500_ms, .to = 1500_ms}, {.whole = true}}) {
    const Report report = analysis::analyze(trace, options);
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_GT(booked(report, Cause::waiting), 0.9);
  }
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

TEST(Waiting, ForABusyLoaderIsAStall) {
  for (const bool marked : {true, false}) {
    const Report report = camera(marked, [](Program& program, Index) { program.sleep(9_ms, 1); }).report();
    EXPECT_THAT(problems(report), testing::Contains("host-stall"));
    EXPECT_FALSE(report.steps.value().paced);
  }
}

TEST(Waiting, GetsBothReadingsWhereTheRecordingCannotTell) {
  for (const bool marked : {true, false}) {
    const Report report = camera(marked, [](Program& program, Index) { program.host(9_ms); }).report();
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_THAT(report.findings.at(0).headline, HasSubstr("or it is waiting for input"));
  }
}

TEST(Waiting, InALoopThatAsksForNoResultMayBeASlowFetch) {
  Program program;
  repeat(100, [&](Index) {
    program.sleep(8_ms);
    program.upload(1, mebibyte);
    layers(program, 4, 500_us);
  });
  const Report report = program.report();
  EXPECT_FALSE(report.steps.value().paced);
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.findings.at(0).strategy, "prefetch");
  EXPECT_THAT(report.findings[0].summary, HasSubstr("The host was asleep"));
}

TEST(SlowSteps, AHiccupIsNotCountedWithALongPause) {
  Program program;
  repeat(200, [&](Index request) {
    if (request % 50 != 21) program.sleep(8_ms);  // or it was queued behind the pause
    program.upload(1, mebibyte);
    program.host(request % 50 == 20 ? 200_ms : request == 33 || request == 140 ? 3_ms : 0);
    layers(program, 4, 150_us);
    if (request == 90) program.sleep(2_ms);  // for a lock
    layers(program, 4, 150_us);
    program.sync(1);
  });
  EXPECT_THAT(program.report().findings.at(0).headline, HasSubstr("every 50th takes 201 ms"));
}

TEST(Steps, OnePassOfVllmIsNotItsLayers) {
  Program program;
  program.range("execute_context_1(888)_generation_0(0)", [&] { layers(program, 80, 100_us); });
  EXPECT_EQ(program.report().steps.value().all.size(), 1U);
}

TEST(Waiting, LeavesWorkInsideAStepAFaultWhoseFixCannotBeatThePace) {
  const Report report = camera(true, sleeps, 3_ms).report();
  ASSERT_THAT(problems(report), ElementsAre("host-stall"));
  EXPECT_NEAR(report.findings[0].speedup.value(), 3.5 / 0.5, 0.7);
  EXPECT_EQ(report.findings[0].after_ns, report.windows.at(0).end_ns - report.windows.at(0).start_ns);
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

TEST(Waiting, AStageOfAFrameIsNoStep) {
  const Report report = two_stages("grade").report();
  EXPECT_TRUE(report.steps.value().paced);
  EXPECT_GT(report.steps->latency.p50_ns, 2_ms);
  EXPECT_THAT(problems(report), ElementsAre("pageable-copy"));
}

TEST(Waiting, NoGainUndercutsTheKernelsOfAMarkedStep) {
  const Report report = two_stages("frame").report();
  EXPECT_LT(report.steps.value().latency.p50_ns, 500_us);
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST(SlowSteps, ComeAfterTheFaultOfEveryStepThatTheyHaveMoreOf) {
  Program program;
  repeat(40, [&](Index frame) {
    program.sleep(15_ms);
    program.kernel(1, 100_us);
    program.download(1, (frame % 10 == 5 ? 192 : 48) * mebibyte, MemoryKind::pageable);
  });
  EXPECT_THAT(problems(program.report()), ElementsAre("pageable-copy", "slow-steps"));
}

TEST(Waiting, AHelperThatSleepsIsNotAtWork) {
  Program program;
  repeat(200, [&](Index frame) {
    if (frame % 20 == 19) {
      program.switch_to_thread(1);
      program.trace().sleeps.push_back({program.now() - 75_ms, program.now(), 1, 0});
      program.upload(2, mebibyte);
      program.sync(2);
      program.switch_to_thread(0);
    }
    program.sleep(4_ms);
    program.kernel(1, 100_us);
    program.sync(1);
  });
  program.switch_to_thread(1);
  program.upload(2, mebibyte);
  EXPECT_GT(booked(program.report(), Cause::waiting), 0.8);
}

TEST(SlowSteps, FramesThatWaitBehindAnotherThreadsKernelNameIt) {
  const Report report = camera(true, [](Program& program, Index frame) {
                          program.sleep(9_ms);
                          if (frame % 40 != 20) return;
                          program.switch_to_thread(1);
                          program.kernel(2, 6_ms, {.name = "recalibrate", .blocks = 100'000});
                          program.switch_to_thread(0);
                        }).report();
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_THAT(report.findings[0].summary, HasSubstr("5 waited behind kernel 'recalibrate'"));
  EXPECT_EQ(report.findings[0].strategy, "priority");
  EXPECT_EQ(report.steps.value().slow.at(0).blocker, "recalibrate");
}

TEST(SlowSteps, ThatWaitForTheWholeDeviceAreToldToWaitForTheirStream) {
  const auto ticks = [](bool for_device) {
    Program program;
    repeat(200, [&](Index tick) {
      program.sleep(8_ms);
      program.kernel(1, 100_us);
      if (tick % 23 == 17) program.kernel(2, 5_ms, {.name = "bake"});
      for_device ? program.sync_device() : program.sync(1);
    });
    return program.report();
  };
  const Report report = ticks(true);
  ASSERT_THAT(problems(report), ElementsAre("slow-steps"));
  EXPECT_EQ(report.findings[0].strategy, "events");
  EXPECT_THAT(report.findings[0].summary, HasSubstr("'bake' on stream"));
  const Report fixed = ticks(false);
  EXPECT_THAT(problems(fixed), IsEmpty());
  EXPECT_LT(fixed.steps.value().latency.p99_ns, 1_ms);
}

TEST(SlowSteps, ThatBuildAGraphAreToldToKeepIt) {
  Program program;
  repeat(200, [&](Index request) {
    program.sleep(4_ms);
    program.range("request", [&] {
      if (request * request % 7 == 1) {
        program.host(4_ms);
        program.call("cudaGraphInstantiateWithFlags", 300_us);
      }
      program.graph(1, 20, 20_us);
      program.sync(1);
    });
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.strategy, "graph-update");
  EXPECT_GT(finding.speedup, 3);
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

TEST(DynamicShapes, AreKnownByAGridThatFollowsWhatTheSameCallReadBack) {
  const auto first_problem = [](bool grid_varies) {
    Program program;
    program.passes(10, [&](Program& each) {
      repeat(16, [&](Index row) {
        each.kernel(1, 2_us, {.name = "sum"});
        each.download(1, 8, MemoryKind::pageable);
        each.kernel(1, 2_us, {.name = "gather", .blocks = grid_varies ? 100 + row : 100});
      });
    });
    Trace& made = program.trace();
    made.names.emplace_back("repeat_interleave");
    made.stacks.push_back({{.line = 29, .python = true, .callee = static_cast<NameId>(made.names.size() - 1)}});
    for (Call& call : made.calls) call.stack = 0;
    return problems(program.report()).at(0);
  };
  EXPECT_EQ(first_problem(true), "dynamic-shapes");
  EXPECT_EQ(first_problem(false), "sync-stall");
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

TEST(Waiting, TheLinesOfABatchJobAreNotBlamedForARequestsLaunches) {
  Program program;
  Nanos rests_since = 0;
  const auto slow_launches = [&](int count) {
    repeat(count, [&](Index) {
      program.host(60_us);
      program.kernel(1, 5_us);
    });
    program.sync(1);
  };
  repeat(200, [&](Index request) {
    program.sleep(4_ms);
    slow_launches(12);
    if (request % 20 != 19) return;
    program.switch_to_thread(1);
    program.trace().sleeps.push_back({rests_since, program.now(), 1, 0});
    slow_launches(400);
    rests_since = program.now();
    program.switch_to_thread(0);
  });
  Trace& trace = program.trace();
  const auto name = static_cast<NameId>(trace.names.size());
  trace.names.insert(trace.names.end(), {"serve", "refresh", "shop.cpp"});
  trace.stacks = {{{name, name + 2, 10}}, {{name + 1, name + 2, 20}}};
  for (Call& call : trace.calls) call.stack = call.thread;
  const Report report = program.report();
  const Finding* finding = find(report, "launch-bound");
  ASSERT_NE(finding, nullptr);
  EXPECT_THAT(finding->sites, ElementsAre(testing::Field(&Site::function, "serve")));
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

}  // namespace
}  // namespace dispatchprobe::test
