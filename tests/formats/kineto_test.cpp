#include <fmt/core.h>
#include <gtest/gtest.h>

#include "formats/kineto/numbers.hpp"
#include "samples.hpp"

namespace dispatchprobe::test {
namespace {

TEST(Kineto, ReadsGpuWorkToTheNanosecondAndJoinsIdsPastTwoToThe53) {
  const Trace trace = import_bytes(sample_kineto());
  ASSERT_EQ(trace.operations.size(), 3U);
  const Operation& scale = trace.operations[1];
  const Operation& reduce = trace.operations[2];
  EXPECT_EQ(scale.start, 50'100);
  EXPECT_EQ(scale.end, 150'350);
  EXPECT_EQ(reduce.start - scale.end, 100);
  EXPECT_EQ(trace.names[trace.calls.at(scale.call).name], "cuLaunchKernelEx");
  EXPECT_EQ(trace.names[trace.calls.at(reduce.call).name], "cudaLaunchKernel");
  EXPECT_EQ(trace.shapes.at(scale.shape),
            (KernelShape{.grid = {8, 2, 1}, .block = {128, 1, 1}, .registers = 32, .dynamic_shared_bytes = 1024}));
  EXPECT_EQ(reduce.shape, no_index);
}

TEST(Kineto, ReadsACopyFromItsName) {
  const Operation upload = import_bytes(sample_kineto()).operations.at(0);
  EXPECT_EQ(upload.direction, CopyDirection::to_device);
  EXPECT_EQ(upload.source, MemoryKind::pageable);
  EXPECT_EQ(upload.bytes, 4096U);
  const Operation download =
      import_bytes(replaced(sample_kineto(), "HtoD (Pageable -> Device)", "AtoH (Array -> Pinned)")).operations.at(0);
  EXPECT_EQ(download.direction, CopyDirection::to_host);
  EXPECT_EQ(download.destination, MemoryKind::pinned);
}

TEST(Kineto, JoinsAWaitToItsRecordAndBothToTheirStreams) {
  const Trace trace = import_bytes(sample_kineto());
  const Call& wait = trace.calls.at(3);
  EXPECT_EQ(trace.streams.at(wait.stream).id, 20U);
  EXPECT_EQ(trace.streams.at(trace.calls.at(wait.event_record).stream).id, 7U);
}

TEST(Kineto, ReadsRangesOverheadsAndThePropertiesThatFollowTheEvents) {
  const Trace trace = import_bytes(sample_kineto());
  ASSERT_EQ(trace.ranges.size(), 2U);
  EXPECT_EQ(trace.ranges[0].kind, RangeKind::profiler_step);
  EXPECT_EQ(trace.ranges[1].kind, RangeKind::framework_operator);
  EXPECT_EQ(trace.overheads.at(0).kind, OverheadKind::loading);
  EXPECT_EQ(trace.machine.gpus.at(0).id, trace.streams.at(0).device);
  EXPECT_EQ(trace.machine.gpus.at(0).sm_count, 132);
  EXPECT_EQ(trace.machine.gpus.at(0).compute_minor, 0);
  EXPECT_EQ(trace.provenance.rank, 5);
  EXPECT_EQ(trace.processes.at(0).id, 40);
  EXPECT_EQ(trace.processes.at(0).name, "python3");
}

TEST(Kineto, ReadsTheSpellingOf2021AndKeysInAnyOrder) {
  const Trace trace = import_bytes(R"([
    {"args": {"correlation": 5}, "cat": "Runtime", "dur": 4, "name": "cudaLaunchKernel", "ph": "X", "pid": 9, "tid": "3004", "ts": 1610366728298100},
    {"args": {"correlation": 5}, "cat": "Kernel", "dur": "90", "name": "k", "ph": "X", "pid": 2, "tid": "stream 7", "ts": "1610366728298146"}])");
  EXPECT_EQ(trace.operations.at(0).start, 46 * microsecond);
  EXPECT_EQ(trace.operations.at(0).call, 0U);
  EXPECT_EQ(trace.streams.at(0).id, 7U);
  EXPECT_EQ(trace.streams.at(0).device, 2);
  EXPECT_EQ(trace.threads.at(0).id, 3004);
}

TEST(Kineto, KnowsRocmByItsCalls) {
  EXPECT_EQ(import_bytes(sample_kineto()).machine.vendor, Vendor::nvidia);
  EXPECT_EQ(import_bytes(replaced(sample_kineto(), "cudaLaunch", "hipLaunch")).machine.vendor, Vendor::amd);
}

TEST(Kineto, KeepsKernelsThatOverlapInOneStream) {
  const Trace trace = import_bytes(R"([
    {"ph": "X", "cat": "kernel", "name": "first", "ts": 0, "dur": 100, "args": {"stream": 7}},
    {"ph": "X", "cat": "kernel", "name": "second", "ts": 60, "dur": 100, "args": {"stream": 7}}])");
  EXPECT_EQ(trace.operations.at(0).end, 100 * microsecond);
  EXPECT_EQ(trace.operations.at(1).start, 60 * microsecond);
}

TEST(Kineto, CountsEventsWithImpossibleTimes) {
  for (const char* times : {"0, \"dur\": 0", "0, \"dur\": 5", "1800000000000150, \"dur\": -1", "1e300, \"dur\": 1",
                            "null, \"dur\": 1", "1800000000000150, \"dur\": 9e15", "1799900000000150, \"dur\": 1"}) {
    const Trace trace = import_bytes(replaced(sample_kineto(), "1800000000000150.451, \"dur\": 0", times));
    EXPECT_EQ(trace.skipped_records, 1U) << times;
    EXPECT_EQ(trace.operations.size(), 2U) << times;
    EXPECT_EQ(trace.origin, 1'800'000'000'000'000'001) << times;
  }
}

TEST(Kineto, SaysWhyCountersLeaveNoGpuWork) {
  const Trace trace = import_bytes(R"([{"ph": "X", "cat": "cuda_profiler_range", "name": "k", "ts": 5, "dur": 1}])");
  EXPECT_TRUE(trace.operations.empty());
  EXPECT_NE(trace.warnings.at(0).find("counters"), std::string::npos);
}

TEST(KinetoNumbers, AreExactInEverySpelling) {
  using formats::scaled_number;
  EXPECT_EQ(scaled_number("1712195495519689.047", 3), 1'712'195'495'519'689'047);
  EXPECT_EQ(scaled_number("1.712195495519689e+15 ", 3), 1'712'195'495'519'689'000);
  EXPECT_EQ(scaled_number("\"2.7199999\"", 3), 2720);
  EXPECT_EQ(scaled_number("-5E-3", 3), -5);
  EXPECT_EQ(scaled_number("0e9999", 3), 0);
  for (const char* text : {"", "N/A", "1e19", "1,5", "1e", "\"\""}) EXPECT_FALSE(scaled_number(text, 3)) << text;
}

TEST(Kineto, ReadsTheGpusTensorsAndWhatWasHeldBefore) {
  const auto event = [](int time, int device_type, int bytes, int total) {
    return fmt::format(R"({{"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 1, "tid": 1, "ts": {},
        "args": {{"Device Type": {}, "Device Id": 0, "Addr": 64, "Bytes": {}, "Total Allocated": {}}}}},)",
                       time, device_type, bytes, total);
  };
  const Trace trace =
      import_bytes(R"({"traceEvents": [)" + event(30, 1, -512, 4096) + event(20, 1, 512, 4608) + event(25, 0, 8, 8) +
                   R"({"ph": "X", "cat": "kernel", "name": "scale", "pid": 0, "tid": 7, "ts": 10, "dur": 50}]})");
  std::vector<std::pair<Nanos, std::int64_t>> changes;
  changes.reserve(trace.memory.size());
  for (const MemoryChange& change : trace.memory) changes.emplace_back(change.time, change.bytes);
  EXPECT_EQ(changes, (decltype(changes){{0, 4096}, {10'000, 512}, {20'000, -512}}));
}

}  // namespace
}  // namespace dispatchprobe::test
