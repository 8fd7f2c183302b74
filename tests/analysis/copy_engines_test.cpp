#include <set>

#include "analysis/expectations.hpp"

namespace dispatchprobe::test {
namespace {

constexpr std::uint64_t piece = 16 * kibibyte;
constexpr int lanes = 6;

// Upload, kernel and a second copy, stream by stream.
Program pipeline(Program::Hardware hardware, const std::function<void(Program&, Index)>& last,
                 MemoryKind memory = MemoryKind::pinned) {
  return Program(hardware).passes(4, [&](Program& program) {
    repeat(4 * lanes, [&](Index index) {
      const Index stream = 1 + index % lanes;
      program.upload(stream, piece, memory);
      program.kernel(stream, 1_ms, few_blocks(15));
      last(program, stream);
    });
  });
}

void copy_up(Program& program, Index stream) { program.upload(stream, piece); }
void copy_down(Program& program, Index stream) { program.download(stream, piece); }

TEST(Pipeline, OverlappingStreamsGetAQuietReport) {
  const Report report = pipeline({}, copy_down).report();
  ASSERT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings[0].code, "kernel-bound");
  EXPECT_GT(report.overlap.kernel_concurrency.value(), 5.5);
  EXPECT_GT(report.overlap.copy_overlap.value(), 0.9);
}

TEST(CopyQueueBlocking, NamesBlockerBlockedAndChannel) {
  const Program blocked = pipeline({.copy_channels = 1}, copy_up);
  const Finding finding = expect_cured("copy-queue-blocking", blocked, pipeline({}, copy_up));
  EXPECT_EQ(number(finding, "blocker_stream"), 1);
  EXPECT_EQ(number(finding, "blocked_stream"), 2);
  EXPECT_EQ(number(finding, "channel"), 100);
  const Report report = blocked.report();
  EXPECT_EQ(find(report, "kernel-bound"), nullptr) << "though kernels fill the critical path";
  EXPECT_EQ(find(report, "copy-contention"), nullptr);
  const Timeline::Span wait = report.timeline.lanes.at(1).spans.at(0);
  EXPECT_EQ(wait.kind, SpanKind::blocked);
  EXPECT_NEAR(static_cast<double>(wait.end_ns - wait.start_ns), 1e6, 2e4);
}

TEST(CopyQueueBlocking, IsInferredWithoutChannelIds) {
  const Finding finding =
      expect_cured("copy-queue-blocking", pipeline({.copy_channels = 1, .names_channels = false}, copy_up),
                   pipeline({.names_channels = false}, copy_up));
  EXPECT_THAT(finding.summary, HasSubstr("inferred"));
}

TEST(CopyQueueBlocking, IsFoundWhereOnlySomeStreamsShareAChannel) {
  for (const bool names_channels : {true, false}) {
    expect_cured("copy-queue-blocking", pipeline({.copy_channels = 4, .names_channels = names_channels}, copy_up),
                 pipeline({}, copy_up));
  }
}

TEST(CopyQueueBlocking, IsNotMistakenForTheHostFunctionsBesideIt) {
  const auto then_call_back = [](Program& program, Index stream) {
    copy_up(program, stream);
    program.host_function(stream, 30_us);
  };
  const Program::Hardware bare{.copy_channels = 1, .names_channels = false, .names_arguments = false};
  expect_cured("copy-queue-blocking", pipeline(bare, then_call_back), pipeline({}, then_call_back));
}

TEST(CopyQueueBlocking, AnEventIsNotAQueue) {
  for (const bool names_arguments : {true, false}) {
    const Program ordered =
        pipeline({.names_channels = false, .names_arguments = names_arguments}, [](Program& program, Index stream) {
          copy_up(program, stream);
          program.wait_event(1 + stream % lanes, program.record_event(stream));
        });
    const Report report = ordered.report();
    EXPECT_THAT(problems(report), IsEmpty());
    EXPECT_NEAR(report.windows[0].replay_error.value(), 0, 0.01);
  }
}

TEST(CopyQueueBlocking, KernelsThatFillTheGpuCannotOverlapAnyway) {
  const Program full = Program({.copy_channels = 1}).passes(4, [](Program& program) {
    repeat(lanes, [&](Index index) {
      copy_up(program, 1 + index);
      program.kernel(1 + index, 1_ms);
      copy_up(program, 1 + index);
    });
  });
  EXPECT_EQ(find(full.report(), "copy-queue-blocking"), nullptr);
}

Program beside_bulk_uploads(const std::function<void(Program&, Index)>& urgent) {
  return Program().passes(4, [&](Program& program) {
    repeat(3, [&](Index) { program.upload(1, 64 * mebibyte); });
    urgent(program, 2);
    program.kernel(2, 6_ms);
  });
}

TEST(CopyContention, OnlyACopyInTheSameDirectionWaits) {
  const Finding finding = expect_cured("copy-contention", beside_bulk_uploads(copy_up), beside_bulk_uploads(copy_down));
  EXPECT_EQ(number(finding, "stream"), 2);
  EXPECT_EQ(number(finding, "blocker_stream"), 1);
}

TEST(CopyContention, ASaturatedLinkIsOnlyAHint) {
  const Report report =
      Program()
          .passes(4,
                  [](Program& program) { repeat(4, [&](Index index) { program.upload(1 + index, 64 * mebibyte); }); })
          .report();
  EXPECT_THAT(problems(report), IsEmpty());
  EXPECT_EQ(report.findings.at(0).code, "copy-contention");
  EXPECT_NEAR(report.overlap.directions.at(0).bytes_per_second.value(), 25e9, 1e8);
}

Program pageable_pipeline() {
  return pipeline(
      {}, [](Program& program, Index stream) { program.download(stream, piece, MemoryKind::pageable); },
      MemoryKind::pageable);
}

TEST(PageableCopy, AnAsyncDownloadBlocksTheHost) {
  expect_cured("pageable-copy", pageable_pipeline(), pipeline({}, copy_down));
  EXPECT_THAT(problems(pageable_pipeline().report()), ElementsAre("pageable-copy"));
}

TEST(PageableCopy, AnIntegratedGpuNeedsNoCopy) {
  Program program = pageable_pipeline();
  program.trace().machine.gpus[0].integrated = true;
  EXPECT_THAT(program.report().findings.at(0).advice, HasSubstr("mapped"));
}

TEST(PageableCopy, AValueThatIsWaitedForIsASyncStall) {
  const Program reading = Program().passes(4, [](Program& program) {
    repeat(50, [&](Index) {
      program.kernel(1, 100_us);
      program.download(1, 4, MemoryKind::pageable);
      program.sync(1);
      program.host(80_us);
    });
  });
  EXPECT_THAT(problems(reading.report()), ElementsAre("sync-stall"));
}

Program uploads(int count, std::uint64_t bytes) {
  return Program().passes(4, [=](Program& program) { repeat(count, [&](Index) { program.upload(1, bytes); }); });
}

TEST(SmallCopies, OwnTheTimeThatLooksLaunchBound) {
  Program small = uploads(1024, 4 * kibibyte);
  small.trace().machine.gpus[0].compute_major = 8;  // whose usual link is about as fast as the made-up one
  expect_cured("small-copies", small, uploads(1, 4 * mebibyte), 0.2);
  EXPECT_EQ(find(small.report(), "launch-bound"), nullptr);
  EXPECT_THAT(uploads(64, 4 * mebibyte).report().findings, IsEmpty());
}

void add_migration(Program& program, Nanos start, Nanos time, std::uint64_t bytes, CopyDirection direction) {
  program.trace().operations.push_back({.start = start,
                                        .end = start + time,
                                        .bytes = bytes,
                                        .stream = 9,
                                        .kind = OperationKind::copy,
                                        .direction = direction,
                                        .migration = true});
}

TEST(ManagedMigration, FaultsStretchTheKernel) {
  const auto managed = [](bool on_demand) {
    return Program().passes(4, [=](Program& program) {
      const Operation kernel = program.kernel(1, on_demand ? 5_ms : 1_ms);
      repeat(on_demand ? 100 : 0, [&](Index index) {
        const Nanos start = kernel.start + index * 41_us;
        add_migration(program, start, 40_us, 4 * kibibyte, CopyDirection::to_device);
      });
    });
  };
  expect_cured("managed-migration", managed(true), managed(false));
}

TEST(ManagedMigration, ASleepOnAPageFaultIsNoWaitForInput) {
  Program program;
  repeat(100, [&](Index) {
    repeat(20, [&](Index page) {
      add_migration(program, program.now() + page * 150_us, 15_us, 64 * kibibyte, CopyDirection::to_host);
    });
    program.sleep(3_ms);
    program.kernel(1, 2_ms);
    program.sync(1);
  });
  const StepFigures steps = program.report().steps.value();
  EXPECT_FALSE(steps.paced);
  EXPECT_NEAR(static_cast<double>(steps.latency.p50_ns), 5e6, 1e5);
}

TEST(ManagedMigration, PagesThatGoBackAndForthAreNoHostStall) {
  const Report report = Program()
                            .passes(6,
                                    [](Program& program) {
                                      const auto migrate = [&](Nanos from, CopyDirection direction) {
                                        repeat(100, [&](Index index) {
                                          const Nanos start = from + index * 41_us;
                                          add_migration(program, start, 30_us, 64 * kibibyte, direction);
                                        });
                                      };
                                      migrate(program.now(), CopyDirection::to_host);
                                      program.host(4200_us);
                                      migrate(program.kernel(1, 4200_us).start, CopyDirection::to_device);
                                    })
                            .report();
  ASSERT_THAT(problems(report), ElementsAre("managed-migration"));
  EXPECT_THAT(report.findings[0].headline, HasSubstr("back and forth"));
  EXPECT_THAT(report.findings[0].summary, HasSubstr("6.25 MiB of managed memory to the GPU and 6.25 MiB to the host"));
}

TEST(DefaultStream, AMemsetOrdersBlockingStreams) {
  const auto with_memset = [](Program& program, Index stream) {
    copy_down(program, stream);
    program.memset(0);
  };
  const Finding finding =
      expect_cured("default-stream", pipeline({.blocking_streams = true}, with_memset), pipeline({}, with_memset));
  EXPECT_THAT(finding.summary, HasSubstr("memset"));
  EXPECT_THAT(problems(pipeline({.blocking_streams = true}, copy_down).report()), IsEmpty());
}

Program many_streams(Program::Hardware hardware, const Launch& launch = few_blocks(1)) {
  return Program(hardware).passes(
      3, [&](Program& program) { repeat(160, [&](Index index) { program.kernel(1 + index / 10, 2_ms, launch); }); });
}

TEST(StreamAliasing, SixteenStreamsShareEightChannels) {
  EXPECT_EQ(expect_cured("stream-aliasing", many_streams({.compute_channels = 8}), many_streams({})).strategy,
            "connections");
  const Finding inferred =
      expect_cured("stream-aliasing", many_streams({.compute_channels = 8, .names_channels = false}),
                   many_streams({.names_channels = false}));
  EXPECT_THAT(inferred.summary, HasSubstr("inferred"));
}

TEST(StreamAliasing, ALoweredSettingIsInferredThoughEventsTimeThePasses) {
  Program timed = Program({.compute_channels = 1, .names_channels = false}).passes(3, [](Program& program) {
    program.record_event(1);
    repeat(60, [&](Index index) { program.kernel(1 + index / 10, 2_ms, few_blocks(1)); });
  });
  timed.trace().machine.settings.reset();
  EXPECT_THAT(problems(timed.report()), ElementsAre("stream-aliasing"));
}

TEST(StreamAliasing, FullSmsAreNotAliasing) {
  for (const bool names_channels : {true, false}) {
    const Report report = many_streams({.compute_channels = 8, .names_channels = names_channels}, {}).report();
    EXPECT_EQ(report.findings.at(0).code, "kernel-bound");
    EXPECT_NEAR(report.windows[0].replay_error.value(), 0, 0.01);
  }
}

TEST(SingleStream, IsAProblemWhereThreadsWithStepsOfTheirOwnShareIt) {
  Program program;
  repeat(120, [&](Index turn) {
    program.switch_to_thread(turn % 3);
    program.range("request", [&] {
      program.upload(1, 64 * kibibyte);
      program.kernel(1, 1_ms, few_blocks());
      program.download(1, 64 * kibibyte);
    });
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.level, Level::problem);
  EXPECT_EQ(finding.headline, "Your 3 threads share one stream, so they take turns.");
}

TEST(SingleStream, HoldsThreadsUpEvenWithNoCopiesIfTheirKernelsLeaveRoom) {
  const auto of_threads_that_launch = [](const Launch& launch) {
    Program program;
    repeat(120, [&](Index turn) {
      program.switch_to_thread(turn % 3);
      program.range("request", [&] { program.kernel(1, 1_ms, launch); });
    });
    return program.report();
  };
  const Report small = of_threads_that_launch(few_blocks());
  ASSERT_THAT(problems(small), ElementsAre("single-stream"));
  EXPECT_NEAR(small.findings[0].speedup.value(), 3, 0.15);
  EXPECT_THAT(problems(of_threads_that_launch({})), IsEmpty());
}

TEST(SingleStream, IsSeenWhereTheHostWaitsOnlyForAnOlderEvent) {
  Program program;
  std::vector<Index> done;
  repeat(60, [&](Index strip) {
    if (strip >= 3) program.sync_event(done[strip - 3]);
    program.upload(1, 24 * mebibyte);
    program.kernel(1, 1_ms);
    done.push_back(program.record_event(1));
  });
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.code, "single-stream");
  EXPECT_NEAR(finding.speedup.value(), 2, 0.15);
}

TEST(SingleStream, StaysAHintSinceIndependenceCannotBeSeen) {
  const auto in_one_stream = [](std::uint64_t bytes) {
    return Program()
        .passes(4,
                [=](Program& program) {
                  repeat(12, [&](Index) {
                    program.upload(1, bytes);
                    program.kernel(1, 1_ms);
                    program.download(1, bytes);
                  });
                })
        .report();
  };
  const Finding finding = in_one_stream(24 * mebibyte).findings.at(0);
  EXPECT_EQ(finding.code, "single-stream");
  EXPECT_EQ(finding.level, Level::hint);
  EXPECT_NEAR(finding.speedup.value(), 36.0 / 14, 0.1);
  EXPECT_EQ(find(in_one_stream(piece), "single-stream"), nullptr)
      << "the kernels fill the GPU, and the copies are brief";
}

TEST(ManagedMigration, AHostThatReadsTheResultsCannotRunAheadOfTheKernel) {
  Program program;
  program.kernel(1, 2_ms);
  program.sync_device();
  repeat(20, [&](Index) {
    add_migration(program, program.now(), 10_us, 128 * kibibyte, CopyDirection::to_host);
    program.host(200_us);
  });
  program.release();
  const Finding finding = program.report().findings.at(0);
  EXPECT_EQ(finding.code, "host-stall");
  EXPECT_EQ(finding.speedup, std::nullopt);
  EXPECT_THAT(finding.advice, HasSubstr("on the GPU"));
}

// The streams of the copies that the finding's calls issued.
std::set<Index> streams_blamed(const Program& program, std::string_view code) {
  const Trace trace = program.finish();
  const Report report = program.report();
  std::set<Index> streams;
  for (const Operation& operation : trace.operations) {
    if (std::ranges::count(find(report, code)->calls, operation.call) == 0) continue;
    EXPECT_EQ(operation.kind, OperationKind::copy);
    streams.insert(static_cast<Index>(trace.streams[operation.stream].id));
  }
  return streams;
}

TEST(Lines, AreOfTheCopiesThatHoldOthersUp) {
  EXPECT_THAT(streams_blamed(beside_bulk_uploads(copy_up), "copy-contention"), ElementsAre(1));
  EXPECT_THAT(streams_blamed(pipeline({.copy_channels = 1}, copy_up), "copy-queue-blocking"), testing::SizeIs(lanes));
}

TEST(SingleStream, DoesNotClaimTheGainOfRemovingAHostFunction) {
  Program program;
  program.passes(4, [](Program& pass) {
    repeat(20, [&](Index) {
      pass.kernel(1, 2_ms);
      pass.download(1, 64 * kibibyte);
      pass.host_function(1, 2_ms);
    });
  });
  const Report report = program.report();
  EXPECT_THAT(problems(report), ElementsAre("callback-stall"));
  EXPECT_EQ(find(report, "single-stream"), nullptr);
}

TEST(SingleStream, TwoStreamsThatShareOneBufferTakeTurns) {
  const auto with_buffers = [](Index buffers) {
    Program program;
    std::vector<Index> consumed;
    repeat(100, [&](Index turn) {
      if (turn >= buffers) program.wait_event(1, consumed[turn - buffers]);
      program.upload(1, 16 * mebibyte);
      program.wait_event(2, program.record_event(1));
      program.kernel(2, 800_us);
      consumed.push_back(program.record_event(2));
    });
    program.sync(2);
    return program;
  };
  const Program one = with_buffers(1);
  const Program two = with_buffers(2);
  const Finding finding = one.report().findings.at(0);
  EXPECT_THAT(finding.advice, HasSubstr("two buffers"));
  EXPECT_NEAR(finding.speedup.value(), share_of(one.now(), two.now()), 0.1);
  EXPECT_EQ(find(two.report(), "single-stream"), nullptr);
}

}  // namespace
}  // namespace dispatchprobe::test
