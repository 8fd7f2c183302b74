// A traced program computes, prints and exits as it would alone, and however it ends, its finished work is kept.
#include <gmock/gmock.h>

#include "record/tracing.hpp"

namespace dispatchprobe::test {
namespace {

using Harmless = Tracing;
using Ending = Tracing;

// Clang links a sanitizer's own _exit into the program, which then never calls the C library's.
#ifdef __clang__
constexpr bool has_own_exit = __has_feature(address_sanitizer);
#else
constexpr bool has_own_exit = false;
#endif

TEST_F(Harmless, AwkwardCallsGiveTheSameResultsUnderEveryOption) {
  const Words steps{"init", "awkward", "exit=5"};
  const Outcome alone = run_program({tracing_program(), steps, environment});
  ASSERT_THAT(alone.output, testing::HasSubstr("write: 33554432"));
  Words command = steps;
  command.insert(command.begin(), tracing_program().string());
  for (const Words& options : std::vector<Words>{{},
                                                 {"--stacks"},
                                                 {"--graphs", "whole"},
                                                 {"--stacks", "--duration", "50ms"},
                                                 {"--stacks", "--delay", "50ms"},
                                                 {"--capture-profiler"},
                                                 {"--capture-range", "wanted"},
                                                 {"--try", "--html", (folder.path() / "page.html").string()}}) {
    const Outcome traced = trace_command(options, command);
    EXPECT_EQ(std::tie(traced.status, traced.output), std::tie(alone.status, alone.output))
        << testing::PrintToString(options);
  }
}

TEST_F(Ending, WithoutHandlersKeepsEverything) {
  for (const auto& [step, status] : {std::pair("_exit=3", 3), {"_exit-in-handler", 4}, {"exec=false", 1}}) {
    const Trace trace = trace_steps(std::string("init push=open launch=1000 sync ") + step, {}, status);
    if (has_own_exit && std::string_view(step).starts_with("_exit")) {
      EXPECT_FALSE(trace.complete) << step;
      continue;
    }
    EXPECT_EQ(trace.operations.size(), 1000) << step;
    EXPECT_EQ(trace.ranges.size(), 1) << step;
    EXPECT_TRUE(trace.complete) << step;
  }
}

TEST_F(Ending, ByAnExecThatFailsIsNoEnd) {
  const Trace trace = trace_steps("init launch=2 sync exec=no-such-program launch=3");
  EXPECT_EQ(trace.operations.size(), 5);
  EXPECT_TRUE(trace.complete);
  EXPECT_FALSE(trace_steps("init launch=2 sync exec=no-such-program kill", {}, 137).complete);
}

TEST_F(Ending, WhileThreadsLaunchBlamesNoDisk) {
  const Trace trace = trace_steps("init keep-launching sleep=100");
  EXPECT_EQ(trace.warnings, Words{});
  EXPECT_TRUE(trace.complete);
}

}  // namespace
}  // namespace dispatchprobe::test
