#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "samples.hpp"
#include "support/places.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

// jax_steps of tests/gpu/trace/frameworks.py on an H200, where `trace` counts the same work.
Trace jax_profile() { return import_bytes(read_file(fixture("formats/jax.trace.json.gz"))); }

TEST(JaxProfile, HasAllItsWorkEachWithItsCall) {
  const Trace trace = jax_profile();
  EXPECT_EQ(trace.provenance.tracer, Tracer::xla);
  EXPECT_EQ(trace.provenance.framework, "jax");
  EXPECT_TRUE(trace.complete);
  EXPECT_EQ(trace.skipped_records, 0U);
  EXPECT_EQ(std::ranges::count(trace.operations, OperationKind::kernel, &Operation::kind), 460);
  EXPECT_EQ(std::ranges::count(trace.operations, CopyDirection::to_device, &Operation::direction), 220);
  EXPECT_EQ(std::ranges::count(trace.operations, CopyDirection::to_host, &Operation::direction), 20);
  EXPECT_EQ(std::ranges::count(trace.operations, true, &Operation::in_graph), 240);
  EXPECT_EQ(std::ranges::count(trace.operations, no_index, &Operation::call), 0);
  EXPECT_THAT(trace.warnings, testing::ElementsAre(testing::HasSubstr("python_tracer_level")));
}

TEST(JaxProfile, HasShapesSizesAndKindsOfMemory) {
  const Trace trace = jax_profile();
  const Operation& upload = trace.operations.at(0);
  EXPECT_EQ(upload.bytes, 65536U);
  EXPECT_EQ(upload.source, MemoryKind::pinned);
  EXPECT_EQ(upload.destination, MemoryKind::device);
  const auto sum = std::ranges::find(trace.operations, "input_reduce_fusion",
                                     [&](const Operation& operation) { return trace.names[operation.name]; });
  ASSERT_NE(sum, trace.operations.end());
  EXPECT_EQ(trace.shapes.at(sum->shape).block[0], 1024U);
  EXPECT_EQ(trace.shapes.at(sum->shape).registers, 22U);
}

TEST(JaxProfile, TellsStepsAndTheUsersRangesFromTheRuntimes) {
  const Trace trace = jax_profile();
  std::map<RangeKind, std::map<std::string, int>> counts;
  for (const Range& range : trace.ranges) ++counts[range.kind][trace.names[range.name]];
  EXPECT_THAT(counts[RangeKind::profiler_step], testing::ElementsAre(testing::Pair("train", 20)));
  EXPECT_THAT(counts[RangeKind::annotation], testing::ElementsAre(testing::Pair("tidy", 20)));
  EXPECT_EQ(counts[RangeKind::framework_operator]["PjitFunction(add)"], 100);
  EXPECT_FALSE(counts[RangeKind::framework_operator].contains("ParseArguments"));
}

TEST(JaxProfile, RowsThatSumUpStreamsAreNoWork) {
  const Trace trace = import_bytes(R"({"traceEvents": [
      {"ph": "M", "pid": 2, "name": "process_name", "args": {"name": "/device:GPU:1"}},
      {"ph": "X", "pid": 2, "tid": 9, "ts": 5, "dur": 9, "name": "jit_step"},
      {"ph": "X", "pid": 2, "tid": 14, "ts": 5, "dur": 1, "name": "fusion", "args": {"correlation_id": "4"}}, {}]})");
  ASSERT_EQ(trace.operations.size(), 1U);
  EXPECT_EQ(trace.streams.at(trace.operations[0].stream).device, 1);
  EXPECT_EQ(trace.skipped_records, 0U);
}

}  // namespace
}  // namespace dispatchprobe::test
