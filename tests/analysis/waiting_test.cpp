#include <array>
#include <random>

#include "analysis/analyze.hpp"
#include "analysis/loops.hpp"

namespace dispatchprobe::test {
namespace {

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

TEST(Waiting, AGraphDoesNotSaveTheTimeThatAThreadTakesToWake) {
  const auto step_as_a_graph = [](Nanos waking) {
    Program program;
    repeat(50, [&](Index) {
      program.sleep(9_ms);
      program.range("frame", [&] {
        program.host(waking);
        repeat(60, [&](Index launch) {
          program.kernel(1, 2_us);
          program.host(launch == 0 ? 120_us : launch < 59 ? 30_us : 0);
        });
        program.sync(1);
      });
    });
    const Report report = program.report();
    return static_cast<double>(report.steps.value().latency.p50_ns) / find(report, "launch-bound")->speedup.value();
  };
  EXPECT_NEAR(step_as_a_graph(100_us) - step_as_a_graph(0), 100e3, 15e3);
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
  EXPECT_GE(report.steps.value().all.size(), 98U);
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

TEST(Recompilation, OwnsTheTracingBeforeTheCompiler) {
  Program program;
  repeat(20, [&](Index) {
    program.host(20_ms);
    program.range("XlaCompile", [&] { program.host(15_ms); });
    layers(program, 4, 100_us);
    program.sync(1);
  });
  EXPECT_EQ(find(program.report(), "host-stall"), nullptr);
  EXPECT_NE(find(program.report(), "recompilation"), nullptr);
}

TEST(Waiting, IsNoFaultInASpanThatTheUserChose) {
  const Trace trace = camera(false, sleeps).finish();
  for (const analysis::Options& options : {analysis::Options{.from = 500_ms, .to = 1500_ms}, {.whole = true}}) {
    const Report report = analysis::analyze(trace, options);
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_GT(booked(report, Cause::waiting), 0.9);
  }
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

TEST(Waiting, ThatKeepsNoClockMayBeASlowFetch) {
  std::mt19937 random(1);
  const auto up_to = [&](Nanos most) { return static_cast<Nanos>(random()) % most; };
  const auto fetches = [&](Program& program, Index) { program.sleep(2_ms + up_to(100_us)); };
  const Report report = camera(false, fetches).report();
  EXPECT_TRUE(report.steps.value().paced);
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.findings.at(0).strategy, "prefetch");
  EXPECT_THAT(report.findings[0].summary, HasSubstr("keep to no clock"));
  EXPECT_EQ(report.findings[0].speedup, std::nullopt);

  const auto ticks = [&](Program& program, Index frame) {
    program.sleep((frame + 1) * 3_ms + up_to(100_us) - program.now());
  };
  const auto serves = [&](Program& program, Index) { program.sleep(1_ms + up_to(20_ms)); };
  Nanos woke = 0;
  const auto sleeps_what_is_left = [&](Program& program, Index) {
    program.call("cudaGetLastError", up_to(1_ms));
    program.sleep(woke + 5_ms + up_to(50_us) - program.now());
    woke = program.now();
  };
  EXPECT_EQ(find(camera(false, sleeps_what_is_left).report(), "host-stall"), nullptr);
  EXPECT_EQ(find(camera(false, ticks).report(), "host-stall"), nullptr);
  EXPECT_EQ(find(camera(false, serves).report(), "host-stall"), nullptr);
  EXPECT_EQ(find(camera(true, fetches).report(), "host-stall"), nullptr);
}

TEST(Waiting, InsideARangeCountsIfItKeepsAClockThoughFramesAreDropped) {
  std::mt19937 random(1);
  const auto frames = [&](bool sleeps_first, bool clocked) {
    Program program;
    repeat(100, [&](Index frame) {
      const auto wait = [&] {
        program.sleep((clocked ? (frame + 1 + frame / 30) * 16_ms - program.now() : 12_ms) +
                      static_cast<Nanos>(random() % 100_us));
      };
      program.range("frame", [&] {
        if (sleeps_first) wait();
        layers(program, 4, 1_ms);
        program.sync(1);
        if (!sleeps_first) wait();
      });
    });
    return program.report();
  };
  for (const bool sleeps_first : {true, false}) {
    const Report report = frames(sleeps_first, true);
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_TRUE(report.steps.value().paced);
    EXPECT_NEAR(static_cast<double>(report.steps->latency.p50_ns), 4e6, 1e5);
    EXPECT_THAT(problems(frames(sleeps_first, false)), testing::Contains("host-stall"));
  }
}

TEST(Waiting, InsideARangeCountsIfItIsForWhatIsLeftOfThePeriod) {
  std::mt19937 random(1);
  const auto frames = [&](bool makes_up) {
    Program program;
    repeat(40, [&](Index) {
      program.range("frame", [&] {
        const Nanos began = program.now();
        layers(program, 4, 800_us + static_cast<Nanos>(random() % 400_us));
        program.sync(1);
        program.sleep((makes_up ? began + 16_ms - program.now() : 12_ms) + static_cast<Nanos>(random() % 100_us));
      });
    });
    return problems(program.report());
  };
  EXPECT_THAT(frames(true), IsEmpty());
  EXPECT_THAT(frames(false), testing::Contains("host-stall"));
}

TEST(Waiting, ForRequestsThatComeAtRandomIsInNoStepEvenWhereSleepsAreUnknown) {
  std::mt19937 random(1);
  const Report report = camera(true, [&](Program& program, Index) {
                          program.host(static_cast<Nanos>(random() % 8_ms) * (random() % 8 == 0 ? 10 : 1));
                        }).report();
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_LT(report.steps.value().latency.max_ns, 600_us);
}

TEST(Waiting, LeavesWorkInsideAStepAFaultWhoseFixCannotBeatThePace) {
  const Report report = camera(true, sleeps, 3_ms).report();
  ASSERT_THAT(problems(report), ElementsAre("host-stall"));
  EXPECT_NEAR(report.findings[0].speedup.value(), 3.5 / 0.5, 0.7);
  EXPECT_EQ(report.findings[0].after_ns, report.windows.at(0).end_ns - report.windows.at(0).start_ns);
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

TEST(Waiting, RequestsThatQueuedUpAreAStepEachButTheTilesOfAFrameAreOne) {
  const auto steps_with = [](const std::function<int(Index)>& after_waking) {
    Program program;
    repeat(30, [&](Index waking) {
      program.sleep(20_ms);
      repeat(after_waking(waking), [&](Index) {
        repeat(3, [&](Index) { program.kernel(1, 300_us); });
        program.download(1, kibibyte);
        program.sync(1);
      });
    });
    return static_cast<double>(program.report().steps.value().all.size());
  };
  EXPECT_NEAR(steps_with([](Index waking) { return 2 + static_cast<int>(waking % 5); }), 120, 3);
  EXPECT_NEAR(steps_with([](Index) { return 4; }), 30, 1);
}

TEST(Waiting, ThreadsThatTakeTurnsDoNotWaitForInput) {
  Program program;
  program.trace().provenance.knows_sleeps = true;
  std::array<Nanos, 4> since{};
  repeat(200, [&](Index turn) {
    const Index thread = turn % 4;
    program.switch_to_thread(thread);
    program.host(100_us);
    program.trace().sleeps.push_back({since.at(thread), program.now(), thread, 1});
    program.kernel(1 + thread, 4_ms, few_blocks());
    program.sync(1 + thread);
    since.at(thread) = program.now();
  });
  EXPECT_FALSE(program.report().steps.value().paced);
}

TEST(Waiting, ALoopThatAsksOnceEachTickIsPaced) {
  Program program;
  repeat(100, [&](Index) {
    program.kernel(1, 200_us);
    program.call("cudaEventQuery", 2_us);
    program.sleep(16_ms);
    program.call("cudaEventQuery", 2_us);
  });
  const Report report = program.report();
  EXPECT_TRUE(report.steps.value().paced);
  EXPECT_THAT(problems(report), IsEmpty());
}

TEST(Waiting, WorkBetweenTwoQueriesIsNoPolling) {
  Program program;
  repeat(100, [&](Index) {
    program.sleep(10_ms);
    program.kernel(1, 200_us);
    program.call("cudaEventQuery", 2_us);
    program.host(8_ms);
    program.call("cudaEventQuery", 2_us);
  });
  EXPECT_EQ(program.report().findings.at(0).strategy, "prefetch");
}

TEST(Waiting, TwoLoadsAreStillNoProblem) {
  Program program;
  repeat(100, [&](Index frame) {
    program.sleep(9_ms);
    program.range("frame", [&] {
      if (frame == 30 || frame == 60) program.call("cuModuleLoadData", 100_ms);
      layers(program, 3, 150_us);
      program.sync(1);
    });
  });
  EXPECT_THAT(problems(program.report()), IsEmpty());
}

TEST(Waiting, ASleepBetweenTwoQueriesIsPartOfTheStep) {
  Program program;
  repeat(100, [&](Index) {
    program.sleep(10_ms);
    program.kernel(1, 200_us);
    program.call("cudaEventQuery", 2_us);
    program.sleep(5_ms);
    program.call("cudaEventQuery", 2_us);
  });
  const Report report = program.report();
  EXPECT_GT(report.steps.value().latency.p50_ns, 5_ms);
  ASSERT_THAT(problems(report), ElementsAre("host-stall"));
  EXPECT_EQ(report.findings[0].strategy, "events");
}

TEST(Waiting, IsToldFromAStallByTheLoadUnlessThePythonLineSays) {
  const auto is_paced_in = [](const char* callee, float others_busy) {
    return camera(false,
                  [&](Program& program, Index frame) {
                    Trace& trace = program.trace();
                    if (frame == 0) {
                      trace.stacks.push_back(
                          {{.line = 3, .python = true, .callee = static_cast<NameId>(trace.names.size())}});
                      trace.names.emplace_back(callee);
                    }
                    trace.host_samples.push_back({program.now() + 2_ms, 0, 0});
                    program.sleep(9_ms, others_busy);
                  })
        .report()
        .steps.value()
        .paced;
  };
  EXPECT_TRUE(is_paced_in("time.sleep", 2));
  EXPECT_FALSE(is_paced_in("queue.Queue.get", 2));
  EXPECT_TRUE(is_paced_in("queue.Queue.get", 0));
  EXPECT_FALSE(is_paced_in("concurrent.Future.result", 0));
}

TEST(Waiting, ALoopThatCatchesUpAfterAStallHasAClock) {
  Program program;
  repeat(300, [&](Index frame) {
    program.sleep(std::max<Nanos>(0, (frame + 1) * 2_ms - program.now()));
    program.upload(1, mebibyte);
    program.kernel(1, frame % 30 == 10 ? 9_ms : 100_us);
    program.sync(1);
  });
  EXPECT_EQ(find(program.report(), "host-stall"), nullptr);
}

}  // namespace
}  // namespace dispatchprobe::test
