#include <gmock/gmock.h>

#include "analysis/analyze.hpp"
#include "platform/child_process.hpp"
#include "record/tracing.hpp"
#include "support/places.hpp"
#include "tracing/heap_log.hpp"

namespace dispatchprobe::test {
namespace {

using ::testing::HasSubstr;

std::string source_line_of(const Holding& holding) {
  std::istringstream lines(read_file(source_root() / "tests/record/stand_in/program.cpp"));
  std::string line;
  for (std::uint32_t number = 0; number < holding.site.value().line; ++number) std::getline(lines, line);
  return line;
}

TEST_F(Tracing, AllocationsAreAlwaysRecordedAndHaveTheirLinesWithMemory) {
  const MemoryFigure plain = analysis::analyze(trace_steps("init leak=20")).memory.at(0);
  EXPECT_EQ(plain.peak_bytes, 48 * mebibyte);
  EXPECT_EQ(plain.growth_bytes, 2 * mebibyte);
  EXPECT_FALSE(plain.gained.at(0).site);

  const Trace trace = trace_steps("init leak=20", {"--memory", "device"});
  const MemoryFigure listed = analysis::analyze(trace).memory.at(0);
  EXPECT_THAT(source_line_of(listed.gained.at(0)), HasSubstr("the line that leaks the GPU"));
  EXPECT_EQ(listed.at_peak.size(), 2U);
  EXPECT_EQ(trace.calls.at(trace.operations.at(0).call).stack, no_index) << "launches pay for no stack";
}

bool is_sanitized() {
#ifdef __SANITIZE_ADDRESS__
  return true;
#elif defined(__has_feature)
  return __has_feature(address_sanitizer) != 0;
#else
  return false;
#endif
}

TEST_F(Tracing, TheHeapComesFromHeaptrackWithoutTheTracersOwn) {
  if (is_sanitized()) GTEST_SKIP() << "the sanitizer has an allocator of its own";
  if (!platform::find_on_path("heaptrack")) GTEST_SKIP() << "heaptrack is not installed";
  const Trace trace = trace_steps("init leak=80", {"--memory", "host"});
  EXPECT_TRUE(trace.complete && trace.warnings.empty());
  const MemoryFigure heap = analysis::analyze(trace).memory.at(1);
  EXPECT_EQ(heap.space, MemorySpace::host);
  EXPECT_NEAR(static_cast<double>(heap.growth_bytes.value()) / mebibyte, 1, 0.1);
  EXPECT_LE(heap.peak_bytes, 81 * mebibyte);
  EXPECT_THAT(source_line_of(heap.gained.at(0)), HasSubstr("the line that leaks the heap"));
}

TEST_F(Tracing, HeaptrackIsKeptFromAnExecutableThatItWouldCrash) {
  if (is_sanitized()) GTEST_SKIP() << "the sanitizer has an allocator of its own";
  write_file(folder.path() / "heaptrack.so", "never loaded");
  environment[tracing::heaptrack_variable] = (folder.path() / "heaptrack.so").string();
  const auto program = tracing_program().parent_path() / "fixed_addresses";
  const Outcome outcome = trace_command({"--memory", "host"}, {program.string()});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const Trace trace = store::read_recording(recording);
  EXPECT_TRUE(warns(trace, "not position-independent"));
  EXPECT_EQ(trace.operations.size(), 1U);
}

TEST_F(Tracing, WithoutHeaptrackTheProgramIsNotStarted) {
  environment["PATH"] = "/nonexistent";
  const Outcome outcome = run_steps("say=started", {"--memory", "all"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("apt install heaptrack"));
  EXPECT_EQ(outcome.output, "");
}

TEST_F(Tracing, AHeaptrackThatDoesNotLoadCostsOnlyTheHeap) {
  write_file(folder.path() / "broken.so", "not a library");
  environment[tracing::heaptrack_variable] = (folder.path() / "broken.so").string();
  const Trace trace = trace_steps("init leak=3", {"--memory", "host"});
  EXPECT_TRUE(warns(trace, "The host's heap was not recorded"));
  EXPECT_EQ(trace.operations.size(), 3U);
}

TEST_F(Tracing, AHeapLogOfAnotherFormatOrWithNonsenseIsSurvived) {
  const tracing::TracedProcess process{
      .id = 7, .part = folder.path() / "part.dprobe", .heap_log = folder.path() / "log"};
  write_file(process.heap_log, "v 20000 9\n+ 10 1 1\n");
  EXPECT_THAT(tracing::store_heap_log(process).value_or(""), HasSubstr("its format is unknown"));
  write_file(process.heap_log, "v 10400 3\n\nm ffff x\nt 5 99\n+ 8000 77 1\n+ 8000 1 2\n- 9\nc a\n+ 80");
  EXPECT_EQ(tracing::store_heap_log(process), std::nullopt);
  EXPECT_EQ(store::read_stacks(process.side_file(tracing::heap_extension)).size(), 1U);
  EXPECT_FALSE(std::filesystem::exists(process.heap_log));
}

}  // namespace
}  // namespace dispatchprobe::test
