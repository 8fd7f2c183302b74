#include "formats/builder/xla_waits.hpp"

#include "analysis/analyze.hpp"
#include "analysis/expectations.hpp"

namespace dispatchprobe::test {
namespace {

enum class Then : std::uint8_t { goes_on, reads, blocks, reads_and_sleeps, also_compiles };

// As XLA does it: the program's thread launches and falls silent, and another thread downloads.
Report jax_loop(Then then) {
  Program program;
  Trace& made = program.trace();
  made.provenance.framework = "jax";
  const auto line = [&](std::uint32_t number, const char* callee) {
    made.names.emplace_back(callee);
    made.stacks.push_back({{.line = number, .python = true, .callee = static_cast<NameId>(made.names.size() - 1)}});
    return static_cast<Index>(made.stacks.size() - 1);
  };
  const Index launching = line(10, "step");
  const Index waiting = line(11, then == Then::blocks ? "loss.block_until_ready" : "float");
  const Index sleeping = line(12, "time.sleep");
  const auto stay = [&](Index stack, Nanos time) {
    for (Nanos at = 50_us; at < time; at += 200_us) made.host_samples.push_back({program.now() + at, 0, stack});
    program.sleep(time);
  };
  repeat(60, [&](Index step) {
    program.host(300_us);
    program.kernel(1, 1_ms);
    made.calls.back().stack = launching;
    if (then == Then::goes_on) return;
    stay(waiting, 1200_us);
    if (then != Then::blocks) {
      program.switch_to_thread(1);
      program.download(2, 4);
      made.calls.back().stack = waiting;
      program.switch_to_thread(0);
    }
    stay(waiting, 600_us);
    if (then >= Then::reads_and_sleeps) stay(sleeping, 9_ms);
    if (then == Then::also_compiles && step % 20 == 10) stay(launching, 400_ms);
  });
  Trace trace = program.finish();
  add_xla_waits(trace);
  for (const Operation& operation : trace.operations) EXPECT_FALSE(analysis::is_sync(trace.calls[operation.call].kind));
  return analysis::analyze(trace, {});
}

TEST(XlaWaits, AReadOrABlockInEachStepIsASyncStallAtItsLine) {
  for (const Then then : {Then::reads, Then::blocks}) {
    const Report report = jax_loop(then);
    EXPECT_FALSE(report.steps.value().paced);
    ASSERT_EQ(problems(report).at(0), "sync-stall");
    EXPECT_EQ(report.findings[0].sites.at(0).line, 11U);
  }
}

// Each step's upload is on another of XLA's threads, which idles until then.
Report jax_loop_with_uploads(std::uint64_t bytes, const std::function<void(Program&, Index)>& before_upload) {
  Program program;
  program.trace().provenance.framework = "jax";
  repeat(64, [&](Index step) {
    program.call("cuEventRecord", 2_us);
    before_upload(program, step);
    program.switch_to_thread(1 + step % 3);
    program.upload(1, bytes);
    program.switch_to_thread(0);
    program.kernel(1, 100_us);
    program.sync(1);
  });
  return program.report();
}

TEST(XlaThreads, DoNotHoldUpAReplayWithoutCompiling) {
  const Report report = jax_loop_with_uploads(kibibyte, [](Program& program, Index step) {
    if (step % 8 != 7) return;
    program.host(200_ms);
    program.call("cuModuleLoadData", 1_ms);
    program.host(300_us);
    program.call("cuEventRecord", 2_us);
  });
  EXPECT_EQ(problems(report).at(0), "recompilation");
}

TEST(XlaThreads, DoNotAddTheirOwnSleepToAServersWaiting) {
  const Report report = jax_loop_with_uploads(mebibyte, [](Program& program, Index) {
    program.sleep(5_ms);
    program.call("cuEventRecord", 2_us);
    program.host(5_ms);
  });
  EXPECT_NEAR(booked(report, Cause::waiting), 0.5, 0.05);
}

TEST(XlaThreads, UploadEachLeafOfTheArgumentsByItself) {
  const Report report = jax_loop_with_uploads(4, [](Program& program, Index) {
    repeat(40, [&](Index leaf) {
      program.switch_to_thread(1 + leaf % 3);
      program.host(80_us);
      program.call("cuEventRecord", 2_us);
      program.upload(1, 4);
    });
  });
  EXPECT_EQ(report.findings.at(0).strategy, "coalesce");
}

TEST(XlaThreads, UploadsWithWorkBetweenThemAreNoArguments) {
  const Report report = jax_loop_with_uploads(4, [](Program& program, Index) {
    repeat(16, [&](Index) {
      program.host(5_ms);
      program.upload(1, 4);
    });
  });
  EXPECT_EQ(find(report, "small-copies"), nullptr);
}

TEST(XlaThreads, StageLargeNumPyArguments) {
  const auto strategy_for = [](std::uint64_t bytes) {
    return jax_loop_with_uploads(bytes, [](Program& program, Index) { program.host(8_ms); }).findings.at(0).strategy;
  };
  EXPECT_EQ(strategy_for(100 * mebibyte), "pin");
  EXPECT_EQ(strategy_for(mebibyte), "prefetch");
}

TEST(XlaWaits, AreNotSeenInALoopThatRunsAhead) { EXPECT_THAT(problems(jax_loop(Then::goes_on)), IsEmpty()); }

TEST(XlaWaits, LeaveAServerPaced) {
  EXPECT_TRUE(jax_loop(Then::reads_and_sleeps).steps.value().paced);
  EXPECT_TRUE(jax_loop(Then::also_compiles).steps.value().paced);
}

}  // namespace
}  // namespace dispatchprobe::test
