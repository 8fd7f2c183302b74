#include "formats/builder/trace_builder.hpp"

#include <gtest/gtest.h>

#include <limits>

namespace dispatchprobe {
namespace {

// Times are offsets from a moment on a clock that counts from 1970.
class TraceBuilding : public testing::Test {
 protected:
  static constexpr Nanos epoch = 1'800'000'000 * second;
  static constexpr std::int64_t process = 40;
  static constexpr StreamKey stream{process, 0, 7};

  void call(std::string_view name, Nanos start, Nanos end, std::uint64_t id, ThreadKey thread = {process, 1}) {
    builder.add(CallRecord{epoch + start, epoch + end, thread, builder.intern(name), id});
  }

  static OperationRecord kernel_record(Nanos start, Nanos end, std::uint64_t id) {
    return {.operation = {.start = epoch + start, .end = epoch + end}, .stream = stream, .correlation = id};
  }

  void kernel(Nanos start, Nanos end, std::uint64_t id) { builder.add(kernel_record(start, end, id)); }

  void healthy_launches(Nanos count) {
    for (Nanos at = 0; at < count; ++at) {
      call("cudaLaunchKernel", at * 100, at * 100 + 10, 1000 + at);
      kernel(at * 100 + 20, at * 100 + 50, 1000 + at);
    }
  }

  Trace finish() { return std::move(builder).finish(); }

  TraceBuilder builder;
};

TEST_F(TraceBuilding, SortsRecordsAndCountsFromTheFirst) {
  kernel(500, 600, 2);
  kernel(300, 400, 1);
  call("cudaLaunchKernel_v7000", 200, 250, 2);
  call("cudaLaunchKernel_v7000", 100, 150, 1);
  builder.add(RangeRecord{epoch + 100, epoch + 160, {process, 1}, builder.intern("inner")});
  builder.add(RangeRecord{epoch + 100, epoch + 700, {process, 1}, builder.intern("outer")});
  const Trace trace = finish();
  EXPECT_EQ(trace.origin, epoch + 100);
  EXPECT_EQ(trace.operations.at(0).start, 200);
  EXPECT_EQ(trace.operations.at(0).call, 0U);
  EXPECT_EQ(trace.operations.at(1).call, 1U);
  EXPECT_EQ(trace.names[trace.calls.at(0).name], "cudaLaunchKernel");
  EXPECT_EQ(trace.names[trace.ranges.at(0).name], "outer");
}

TEST_F(TraceBuilding, ACallThatOwnsWorkIsItsLaunchWhateverItsName) {
  std::uint64_t id = 0;
  for (const char* name : {"cuLaunchKernelEx", "cudaLaunchKernel_ptsz", "cudaSomethingNew"}) {
    const auto start = static_cast<Nanos>(++id) * 5 * millisecond;
    call(name, start, start + 10, id);
    kernel(start + 20, start + 30, id);
  }
  const Trace trace = finish();
  ASSERT_EQ(trace.operations.size(), 3U);
  for (const Operation& operation : trace.operations) EXPECT_EQ(trace.calls.at(operation.call).kind, CallKind::launch);
}

TEST_F(TraceBuilding, NestedCallsCountOnceAndNestedLoadsBecomeOverhead) {
  call("cuLibraryLoadData", 10, 60, 2);
  call("cuLaunchKernel", 70, 90, 3);
  call("cudaLaunchKernel", 0, 100, 1);
  call("cudaStreamQuery", 20, 30, 4, {process, 2});
  builder.add(OverheadRecord{epoch + 10, epoch + 60, ThreadKey{process, 1}, OverheadKind::loading});
  kernel(110, 120, 3);
  const Trace trace = finish();
  ASSERT_EQ(trace.calls.size(), 2U);
  EXPECT_EQ(trace.names[trace.calls.at(trace.operations.at(0).call).name], "cudaLaunchKernel");
  ASSERT_EQ(trace.overheads.size(), 1U);
  EXPECT_EQ(trace.overheads[0].end - trace.overheads[0].start, 50);
}

TEST_F(TraceBuilding, ACallOfNoLengthIsNotNestedInTheNext) {
  call("cudaLaunchKernel", 1000, 5000, 2);
  call("cudaEventRecord", 1000, 1000, 1);
  const Trace trace = finish();
  ASSERT_EQ(trace.calls.size(), 2U);
  EXPECT_EQ(trace.calls[0].kind, CallKind::event_record);
}

TEST_F(TraceBuilding, IdsRecurAcrossProcessesAndOverTime) {
  call("cudaLaunchKernel", 0, 10, 1, {process + 1, 1});
  call("cudaLaunchKernel", 20, 30, 1);
  call("cudaLaunchKernel", 200, 210, 1);
  kernel(40, 50, 1);
  kernel(220, 230, 1);
  const Trace trace = finish();
  EXPECT_EQ(trace.operations.at(0).call, 1U);
  EXPECT_EQ(trace.operations.at(1).call, 2U);
}

TEST_F(TraceBuilding, AGraphLaunchOwnsEveryPassOfItsLoop) {
  call("cudaGraphLaunch", 0, 10, 1);
  for (Nanos pass = 1; pass <= 3; ++pass) kernel(pass * 100, pass * 100 + 50, 1);
  const Trace trace = finish();
  ASSERT_EQ(trace.operations.size(), 3U);
  for (const Operation& operation : trace.operations) EXPECT_TRUE(operation.in_graph && operation.call == 0);
}

TEST_F(TraceBuilding, AWaitIsOnTheLatestRecordOfItsEventAndAQueryOnNone) {
  std::uint64_t id = 0;
  for (const char* name : {"cudaEventRecord", "cudaEventRecord", "cudaStreamWaitEvent", "cudaEventQuery",
                           "cudaEventRecord", "cudaEventSynchronize"}) {
    const auto start = static_cast<Nanos>(++id) * 10;
    call(name, start, start + 5, id);
    builder.add(CallDetailRecord{.process = process, .correlation = id, .stream = stream, .event = 9});
  }
  const Trace trace = finish();
  EXPECT_EQ(trace.calls.at(2).event_record, 1U);
  EXPECT_EQ(trace.calls.at(2).stream, 0U);
  EXPECT_EQ(trace.calls.at(3).event_record, no_index);
  EXPECT_EQ(trace.calls.at(5).event_record, 4U);
}

TEST_F(TraceBuilding, AWaitThatNamesItsRecordIsBelieved) {
  call("cudaEventRecord", 0, 5, 1);
  call("cudaEventRecord", 10, 15, 2);
  call("cudaStreamWaitEvent", 20, 25, 3);
  builder.add(CallDetailRecord{.process = process, .correlation = 3, .event = 9, .event_sync = 50});
  builder.add(CallDetailRecord{.process = process, .correlation = 2, .event = 9, .event_sync = 51});
  builder.add(CallDetailRecord{.process = process, .correlation = 1, .event = 9, .event_sync = 50});
  EXPECT_EQ(finish().calls.at(2).event_record, 0U);
}

TEST_F(TraceBuilding, ImpossibleTimesAreCountedAndNeverMoveTheOrigin) {
  healthy_launches(10);
  constexpr Nanos other_clock = 100'000 * second;
  kernel(-other_clock, -other_clock + 10, 1000);
  kernel(other_clock, other_clock + 10, 1001);
  kernel(-60 * second, -60 * second + 10, 1002);
  kernel(-epoch, -epoch, 1003);
  kernel(-epoch, 500, 1004);
  kernel(500, 400, 1005);
  kernel(500, other_clock, 1006);
  kernel(500, std::numeric_limits<Nanos>::max() - epoch, 1007);
  call("cudaMalloc", -epoch, 300, 5);
  builder.add(RangeRecord{0, epoch + 100, {process, 1}});
  const Trace trace = finish();
  EXPECT_EQ(trace.skipped_records, 10U);
  EXPECT_EQ(trace.origin, epoch);
  EXPECT_EQ(trace.operations.size(), 10U);
  EXPECT_EQ(trace.calls.size(), 10U);
}

TEST_F(TraceBuilding, ZeroIsNoTimeOnAClockThatStartsWithTheCaptureEither) {
  const Nanos soon = 400 * millisecond - epoch;
  call("cudaLaunchKernel", soon, soon + 10, 1);
  call("cudaDeviceSynchronize", -epoch, soon + 90, 2);
  kernel(-epoch, soon + 50, 1);
  const Trace trace = finish();
  EXPECT_EQ(trace.skipped_records, 2U);
  EXPECT_EQ(trace.origin, 400 * millisecond);
}

TEST_F(TraceBuilding, KeepsWorkAcrossHoursOfIdlenessAndSlightlyBeforeItsCall) {
  healthy_launches(3);
  constexpr Nanos later = 5 * 3600 * second;
  call("cudaLaunchKernel", later, later + 10, 1);
  kernel(later - 2000, later + 50, 1);
  EXPECT_EQ(finish().operations.size(), 4U);
}

TEST_F(TraceBuilding, KeepsLatencyTimestampsOnlyWhereTheyArePossible) {
  call("cudaGraphLaunch", 100, 200, 1);
  for (const auto& [queued, submitted] : {std::pair(150, 180), std::pair(50, 180), std::pair(150, 900)}) {
    OperationRecord record = kernel_record(300, 400, 1);
    record.operation.queued = epoch + queued;
    record.operation.submitted = epoch + submitted;
    builder.add(record);
  }
  const Trace trace = finish();
  EXPECT_EQ(trace.operations.at(0).queued, 50);
  EXPECT_EQ(trace.operations.at(0).submitted, 80);
  EXPECT_EQ(trace.operations.at(1).queued, no_time);
  EXPECT_EQ(trace.operations.at(2).submitted, no_time);
}

TEST_F(TraceBuilding, ListsOnlyStreamsInUseAndStoresEachShapeOnce) {
  builder.add(StreamRecord{{process, 0, 8}, StreamRole::non_blocking});
  for (const std::uint32_t blocks : {4U, 8U, 4U}) {
    OperationRecord record = kernel_record(0, 10, 0);
    record.shape = KernelShape{.grid = {blocks, 1, 1}};
    builder.add(record);
  }
  builder.add(StreamRecord{stream, StreamRole::legacy_default, -1});
  const Trace trace = finish();
  ASSERT_EQ(trace.streams.size(), 1U);
  EXPECT_EQ(trace.streams[0].role, StreamRole::legacy_default);
  EXPECT_EQ(trace.shapes.size(), 2U);
}

}  // namespace
}  // namespace dispatchprobe
