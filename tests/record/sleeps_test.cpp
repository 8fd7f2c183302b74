#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

// The bounds are wide, since the machine may be busy with other work.
class Sleeps : public Tracing {
 protected:
  struct Pause {
    double asleep = 0;       // the share of it
    double others_busy = 0;  // the mean over its sleeps
    int sleeps = 0;
  };

  // Of what the program does between its last two launches.
  Pause pause_of(const std::string& steps) const {
    const Trace trace = trace_steps("init launch=1 sleep=200 launch=1 " + steps + " launch=1 sleep=100");
    EXPECT_TRUE(trace.provenance.knows_sleeps);
    EXPECT_TRUE(trace.complete);
    const Call& before = trace.calls.at(trace.operations.at(1).call);
    const Call& after = trace.calls.at(trace.operations.at(2).call);
    Pause pause;
    for (const Sleep& sleep : trace.sleeps) {
      const auto length = static_cast<double>(std::min(sleep.end, after.start) - std::max(sleep.start, before.end));
      // A poll may place the start of the program's last sleep, whose load is unknown, just before the launch.
      if (length <= 0 || sleep.start + (sleep.end - sleep.start) / 2 > after.start) continue;
      EXPECT_EQ(sleep.thread, before.thread);
      pause.asleep += length;
      pause.others_busy += length * sleep.others_busy;
      ++pause.sleeps;
    }
    pause.others_busy /= std::max(pause.asleep, 1.0);
    pause.asleep /= static_cast<double>(after.start - before.end);
    return pause;
  }
};

#ifdef _WIN32

TEST_F(Sleeps, AreUnknownOnWindows) {
  const Trace trace = trace_steps("init launch=1 sleep=200 launch=1");
  EXPECT_FALSE(trace.provenance.knows_sleeps);
  EXPECT_TRUE(trace.sleeps.empty());
}

#else

TEST_F(Sleeps, OfAnIdleProgramHaveNobodyBusy) {
  const Pause pause = pause_of("sleep=200 epoll=200");
  EXPECT_GT(pause.asleep, 0.85);
  EXPECT_GE(pause.others_busy, 0);
  EXPECT_LT(pause.others_busy, 0.05);
}

TEST_F(Sleeps, ArePartedByAWakingShorterThanAPoll) {
  if (!std::filesystem::exists("/proc/self/schedstat")) GTEST_SKIP() << "this system does not count a thread's turns";
  EXPECT_GE(pause_of("sleep=80 sleep=80 sleep=80 sleep=80").sleeps, 4);
}

TEST_F(Sleeps, LeaveOutASpinningThread) { EXPECT_LT(pause_of("spin=400").asleep, 0.1); }

TEST_F(Sleeps, CountTheBusyThreadOrChildThatIsAwaited) {
  for (const char* steps : {"busy-thread=500", "busy-child=500", "busy-child=60 busy-child=60 busy-child=60"}) {
    const Pause pause = pause_of(steps);
    EXPECT_GT(pause.asleep, 0.6) << steps;
    EXPECT_GT(pause.others_busy, 0.08) << steps;
    EXPECT_LT(pause.others_busy, 1.4) << steps;
  }
}

#endif

}  // namespace
}  // namespace dispatchprobe::test
