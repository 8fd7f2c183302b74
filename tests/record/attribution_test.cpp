#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "analysis/analyze.hpp"
#include "base/error.hpp"
#include "formats/builder/trace_builder.hpp"
#include "formats/export/exporters.hpp"
#include "model/range_tree.hpp"
#include "report/text_report.hpp"

namespace dispatchprobe::test {
namespace {

constexpr Nanos loop_step = 10 * millisecond;
constexpr int loop_steps = 20;

// Each step fetches for 9 ms, sampled three times in read() and once in decode(), then launches one kernel.
Trace fetching_loop(Nanos kernel_time = millisecond) {
  constexpr ThreadKey thread{1, 1};
  TraceBuilder builder;
  const NameId file = builder.intern("/src/app.cpp");
  const Frame in_main{builder.intern("main"), file, 30};
  builder.trace().stacks = {{{builder.intern("void train<float>(int)"), file, 20}, in_main},
                            {{builder.intern("read()"), file, 5}, in_main},
                            {{builder.intern("read()"), file, 6}, in_main},
                            {{builder.intern("decode()"), file, 9}, in_main}};
  for (int step = 0; step < loop_steps; ++step) {
    const Nanos start = second + step * loop_step;
    const Nanos launch = start + loop_step - 10 * microsecond;
    const std::uint64_t correlation = step + 1;
    builder.add(RangeRecord{start, start + loop_step, thread, builder.intern("step " + std::to_string(step))});
    builder.add(RangeRecord{start, start + 9 * millisecond, thread, builder.intern("fetch; wait")});
    builder.add(CallRecord{launch, launch + 4 * microsecond, thread, builder.intern("cudaLaunchKernel"), correlation});
    builder.add(CallDetailRecord{.process = 1, .correlation = correlation, .stack = 0});
    const Nanos runs = launch + 6 * microsecond + step * std::max<Nanos>(0, kernel_time + microsecond - loop_step);
    builder.add(OperationRecord{
        {.start = runs, .end = runs + kernel_time, .name = builder.intern("relax(float*)")}, {1, 0, 7}, correlation});
  }
  Trace trace = std::move(builder).finish();
  for (int step = 0; step < loop_steps; ++step) {
    Nanos time = step * loop_step;
    for (const Index stack : {1, 2, 2, 3}) trace.host_samples.push_back({time += 2 * millisecond, 0, stack});
  }
  return trace;
}

Finding first_finding_with(Trace trace, Metric metric, double value) {
  for (Nanos start = 0; start < second; start += 50 * millisecond) {
    trace.readings.push_back({.start = start, .end = start + 50 * millisecond, .value = value, .metric = metric});
  }
  return analysis::analyze(trace).findings.at(0);
}

std::string folded(const Trace& trace, formats::Weight weight) {
  std::ostringstream out;
  formats::write_folded(trace, weight, out);
  return out.str();
}

TEST(Attribution, HostStallNamesTheSampledFunctionAndItsRange) {
  const Report report = analysis::analyze(fetching_loop());
  const Finding& stall = report.findings.at(0);
  ASSERT_EQ(stall.code, "host-stall");
  ASSERT_EQ(stall.sites.size(), 2);
  EXPECT_EQ(std::tie(stall.sites[0].function, stall.sites[0].line, stall.sites[0].share), std::tuple("read", 6U, 0.75));
  EXPECT_EQ(stall.ranges.at(0).path, (std::vector<std::string>{"step #", "fetch; wait"}));
  EXPECT_NEAR(stall.ranges[0].share, 0.9, 0.01);
  EXPECT_NE(report::render_text(report, {}).find("at read (app.cpp:6) 75%, decode (app.cpp:9) 25%"), std::string::npos);
}

TEST(Attribution, RangesNestAndAccountForTheWindow) {
  const Report report = analysis::analyze(fetching_loop());
  ASSERT_EQ(report.ranges.size(), 2);
  const RangeEntry& step = report.ranges[0];
  const RangeEntry& fetch = report.ranges[1];
  const Window& window = report.windows.front();
  EXPECT_EQ(std::tie(step.depth, fetch.depth, fetch.gpu_ns), std::tuple(0U, 1U, 0));
  EXPECT_EQ(step.gpu_ns, window.busy_ns);
  EXPECT_EQ(step.gpu_ns + step.idle_ns, window.end_ns - window.start_ns);
  EXPECT_EQ(fetch.findings, std::vector<std::string>{"host-stall"});
}

TEST(Attribution, HostStallSaysWhenTheProcessWasStarvedOrReading) {
  const Trace trace = fetching_loop();
  EXPECT_TRUE(
      first_finding_with(trace, Metric::process_cpu_wait, 0.6)
          .context.at(0)
          .starts_with("The process was starved of CPU: a submitting thread waited for a core 60% of the time."));
  EXPECT_EQ(first_finding_with(trace, Metric::process_disk_read, 200 * mebibyte).context.at(0),
            "The process was reading from disk, at 200 MiB/s.");
  EXPECT_TRUE(first_finding_with(trace, Metric::process_cpu_wait, 0.02).context.empty());
  EXPECT_TRUE(first_finding_with(trace, Metric::process_disk_read, mebibyte).context.empty());
}

TEST(Attribution, KernelBoundSaysWhenTheClocksWereHeldDown) {
  const Trace trace = fetching_loop(30 * millisecond);
  const Finding capped = first_finding_with(trace, Metric::gpu_clock_reasons, 0x4);
  ASSERT_EQ(capped.code, "kernel-bound");
  EXPECT_NE(capped.context.at(0).find("held down by its power cap"), std::string::npos);
  EXPECT_TRUE(first_finding_with(trace, Metric::gpu_clock_reasons, 0x1).context.empty());
}

TEST(RangeTree, RangeThatOutlivesItsParentKeepsItsPath) {
  const Trace trace{.names = {"", "a", "b"}, .threads = {{}}, .ranges = {{0, 10, 0, 1}, {5, 20, 0, 2}}};
  const RangeTree tree(trace);
  std::map<std::vector<NameId>, Nanos> times;
  tree.split(0, -3, 25, [&](Index node, Nanos time) { times[tree.path_of(node)] += time; });
  EXPECT_EQ(times, (std::map<std::vector<NameId>, Nanos>{{{}, 8}, {{1}, 5}, {{1, 2}, 15}}));
}

TEST(Folded, WeighsStacksByGpuTimeIdleTimeOrSamples) {
  Trace trace = fetching_loop();
  for (Range& range : trace.ranges) range.name = trace.ranges[range.end - range.start == loop_step ? 0 : 1].name;
  EXPECT_EQ(folded(trace, formats::Weight::gpu), "step 0;main;train;relax 20000000\n");
  EXPECT_EQ(folded(trace, formats::Weight::idle), "step 0;main;train;relax 171000000\n");
  EXPECT_EQ(folded(trace, formats::Weight::samples),
            "step 0;fetch, wait;main;decode 20\nstep 0;fetch, wait;main;read 60\n");
}

TEST(Folded, RefusesWhatTheTraceLacks) {
  EXPECT_THROW(folded({}, formats::Weight::samples), BadInput);
  EXPECT_THROW(folded({}, formats::Weight::gpu), BadInput);
}

}  // namespace
}  // namespace dispatchprobe::test
