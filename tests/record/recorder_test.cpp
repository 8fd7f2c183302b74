#include "record/recorder.hpp"

#include <gtest/gtest.h>
#include <nvtx3/nvToolsExt.h>

#include <future>
#include <thread>

#include "platform/files.hpp"
#include "platform/threads.hpp"
#include "record/buffer_pool.hpp"
#include "record/cupti.hpp"
#include "record/spool.hpp"
#include "record/stand_in/cupti_control.hpp"
#include "record/stand_ins.hpp"
#include "store/reader.hpp"

namespace dispatchprobe::record {
namespace {

// The stand-in shares our headers, so only these can show that a compiler lays the records out as NVIDIA's does.
static_assert(sizeof(CUpti_ActivityKernel9) == 208 && sizeof(CUpti_ActivityMemcpy5) == 88);
static_assert(sizeof(CUpti_ActivityAPI) == 40 && offsetof(CUpti_ActivityKernel9, name) == 104);

class Recorded : public testing::Test {
 protected:
  Recorded() {
    platform::set_environment_variable(cupti_variable, test::stand_in_cupti_file().string());
    load_cupti(13000);
    cupti = test::CuptiControl::loaded();
    start(130001);
  }

  void start(std::uint32_t version) {
    recorder.reset();
    std::filesystem::remove(path);
    cupti->restart(version);
    recorder.emplace(path, 13000);
  }

  Trace finish() {
    recorder->finish();
    store::end_recording(path, {});
    return store::read_recording(path);
  }

  // Emits the record as the work of one call, to start a microsecond later.
  template <typename Activity>
  void issue(Activity activity) {
    cupti->call("cuLaunchKernel", nullptr, [&](std::uint32_t correlation) {
      activity.correlationId = correlation;
      activity.start = cupti->now() + 1000;
      activity.end = activity.start + 500;
      if constexpr (requires { activity.queued; }) {
        activity.queued = activity.start - 900;
        activity.submitted = activity.start - 800;
      }
      cupti->emit(activity);
    });
  }

  // Records an event in stream 13, and has stream 14 wait for it.
  void record_and_wait(std::uint64_t recorded_sync_id, std::uint64_t awaited_sync_id) {
    cupti->emit(CUpti_ActivityContext3{.kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 1});
    for (const std::uint64_t sync_id : {recorded_sync_id, recorded_sync_id + 1}) {
      cupti->call("cudaEventRecord", nullptr, [&](std::uint32_t id) {
        cupti->emit(CUpti_ActivityCudaEvent2{.kind = CUPTI_ACTIVITY_KIND_CUDA_EVENT,
                                             .correlationId = id,
                                             .contextId = 1,
                                             .streamId = 13,
                                             .eventId = 5,
                                             .cudaEventSyncId = sync_id});
      });
    }
    cupti->call("cudaStreamWaitEvent", nullptr, [&](std::uint32_t id) {
      cupti->emit(CUpti_ActivitySynchronization2{.kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
                                                 .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_WAIT_EVENT,
                                                 .correlationId = id,
                                                 .contextId = 1,
                                                 .streamId = 14,
                                                 .cudaEventId = 5,
                                                 .cudaEventSyncId = awaited_sync_id});
    });
  }

  platform::TemporaryFolder folder;
  std::filesystem::path path = folder.path() / "a.dprobe";
  test::CuptiControl* cupti = nullptr;
  std::optional<Recorder> recorder;
};

TEST_F(Recorded, KernelHasItsShapeChannelAndCall) {
  issue(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                              .registersPerThread = 40,
                              .deviceId = 2,
                              .streamId = 13,
                              .gridX = 15,
                              .gridY = 2,
                              .gridZ = 1,
                              .blockX = 256,
                              .blockY = 1,
                              .blockZ = 1,
                              .staticSharedMemory = 64,
                              .dynamicSharedMemory = 6144,
                              .name = "_Z4stepPf",
                              .sharedMemoryCarveoutRequested = 25,
                              .channelID = 9,
                              .channelType = CUPTI_CHANNEL_TYPE_COMPUTE});
  const Trace trace = finish();
  const Operation& kernel = trace.operations.at(0);
  EXPECT_EQ(trace.names[kernel.name], "step(float*)");
  EXPECT_EQ(trace.shapes.at(kernel.shape), (KernelShape{{15, 2, 1}, {256, 1, 1}, 40, 64, 6144}));
  EXPECT_EQ(std::tuple(kernel.channel, kernel.start - kernel.queued, kernel.start - kernel.submitted),
            std::tuple(9U, 900, 800));
  EXPECT_EQ(std::tie(trace.streams[kernel.stream].device, trace.streams[kernel.stream].id), std::tuple(2, 13U));
  EXPECT_EQ(trace.threads[trace.calls.at(kernel.call).thread].id, platform::thread_id());
  EXPECT_TRUE(trace.complete);
}

TEST_F(Recorded, GraphNodeHasNoStaleLatency) {
  issue(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .graphId = 3});
  const Operation node = finish().operations.at(0);
  EXPECT_EQ(std::tie(node.in_graph, node.queued, node.channel), std::tuple(true, no_time, no_index));
}

TEST_F(Recorded, CopiesAndMemsetsSayWhatTheyMoved) {
  issue(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                              .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
                              .srcKind = CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                              .dstKind = CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                              .bytes = 4096,
                              .copyCount = 8});
  issue(CUpti_ActivityMemcpyPtoP4{.kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP});
  issue(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 64});
  const auto operations = finish().operations;
  ASSERT_EQ(operations.size(), 3);
  const Operation& upload = operations[0];
  EXPECT_EQ(std::tie(upload.direction, upload.source, upload.destination, upload.bytes, upload.copy_count),
            std::tuple(CopyDirection::to_device, MemoryKind::pageable, MemoryKind::device, 4096U, 8U));
  EXPECT_EQ(operations[1].direction, CopyDirection::peer);
  EXPECT_EQ(std::tie(operations[2].kind, operations[2].bytes), std::tuple(OperationKind::memset, 64U));
}

TEST_F(Recorded, WaitFindsTheRecordThatItsSyncIdNames) {
  record_and_wait(70, 70);
  const Trace trace = finish();
  EXPECT_EQ(trace.calls.at(2).event_record, 0);
  EXPECT_EQ(trace.streams.at(trace.calls[2].stream).id, 14);
  EXPECT_EQ(trace.streams.at(trace.calls[0].stream).id, 13);
}

TEST_F(Recorded, FieldsThatAnOlderCuptiLacksAreNotRead) {
  start(cupti_12_4);
  record_and_wait(70, 70);
  issue(CUpti_ActivityMemcpy6{.kind = CUPTI_ACTIVITY_KIND_MEMCPY, .copyCount = 8});
  const Trace trace = finish();
  EXPECT_EQ(trace.calls.at(2).event_record, 1);
  EXPECT_EQ(trace.operations.at(0).copy_count, 1);
}

TEST_F(Recorded, EventsComeFromArgumentsWhereTheirRecordsWouldSerializeStreams) {
  for (const std::uint32_t version : {26, 28}) {
    start(version);
    EXPECT_FALSE(cupti->records(CUPTI_ACTIVITY_KIND_CUDA_EVENT)) << version;
    const std::array<std::uintptr_t, 2> event_and_stream{0x500, 13};
    const std::array<std::uintptr_t, 2> stream_and_event{14, 0x500};
    cupti->call("cudaEventRecord", &event_and_stream, [](std::uint32_t) {});
    cupti->call("cudaStreamWaitEvent", &stream_and_event, [](std::uint32_t) {});
    const Trace trace = finish();
    EXPECT_EQ(trace.calls.at(1).event_record, 0);
    EXPECT_EQ(trace.streams.at(trace.calls[0].stream).id, 13);
    EXPECT_EQ(trace.streams.at(trace.calls[1].stream).id, 14);
  }
}

TEST_F(Recorded, LatencyTimestampsStayOffWhereTheyCanDeadlock) {
  start(130400);
  EXPECT_FALSE(cupti->takes_latency_timestamps());
  start(130401);
  EXPECT_TRUE(cupti->takes_latency_timestamps());
}

TEST_F(Recorded, KernelInAGreenContextHasOnlyItsSms) {
  cupti->emit(CUpti_ActivityContext3{
      .kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 2, .isGreenContext = 1, .numMultiprocessors = 16});
  for (const std::uint32_t context : {1, 2})
    issue(CUpti_ActivityKernel9{
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .contextId = context, .streamId = context});
  const Trace trace = finish();
  EXPECT_EQ(trace.shapes.at(trace.operations.at(0).shape).sm_limit, 0);
  EXPECT_EQ(trace.shapes.at(trace.operations.at(1).shape).sm_limit, 16);
}

// As NCCL does.
TEST_F(Recorded, RangeThatIsPoppedWithAPayloadEndsThere) {
  std::array<std::intptr_t, 16> slots{};
  const NvtxExtension::Segment segment{0, slots.size(), slots.data()};
  attach_to_nvtx_extension({.module = 2, .segment_count = 1, .segments = &segment});
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  nvtxEventAttributes_t event{.version = NVTX_VERSION, .size = sizeof event, .messageType = NVTX_MESSAGE_TYPE_ASCII};
  event.message.ascii = "ncclCommInitRank";
  nvtxDomainRangePushEx(domain, &event);
  reinterpret_cast<int (*)(nvtxDomainHandle_t, const void*, std::size_t)>(slots[4])(domain, nullptr, 0);
  issue(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET});
  const Trace trace = finish();
  EXPECT_LE(trace.ranges.at(0).end, trace.calls.at(0).start);
}

TEST_F(Recorded, StreamIsPlacedByAContextThatComesLater) {
  cupti->emit(CUpti_ActivityStream{CUPTI_ACTIVITY_KIND_STREAM, 4, 13, static_cast<std::uint32_t>(-5),
                                   CUPTI_ACTIVITY_STREAM_CREATE_FLAG_NON_BLOCKING});
  cupti->emit(
      CUpti_ActivityContext3{.kind = CUPTI_ACTIVITY_KIND_CONTEXT, .contextId = 4, .deviceId = 1, .nullStreamId = 7});
  cupti->emit(CUpti_ActivityStream{CUPTI_ACTIVITY_KIND_STREAM, 4, 7, 0, CUPTI_ACTIVITY_STREAM_CREATE_FLAG_DEFAULT});
  for (const std::uint32_t stream : {13, 7}) {
    issue(CUpti_ActivityMemset4{.kind = CUPTI_ACTIVITY_KIND_MEMSET, .deviceId = 1, .contextId = 4, .streamId = stream});
  }
  const auto streams = finish().streams;
  EXPECT_EQ(std::tie(streams.at(0).role, streams[0].priority), std::tuple(StreamRole::non_blocking, -5));
  EXPECT_EQ(streams.at(1).role, StreamRole::legacy_default);
}

TEST_F(Recorded, HostFunctionHasItsStream) {
  CUstream per_thread_default = nullptr;
  cupti->call("cudaLaunchHostFunc", static_cast<const void*>(&per_thread_default), [](std::uint32_t) {});
  const Trace trace = finish();
  EXPECT_EQ(trace.streams.at(trace.calls.at(0).stream).id, 8);
}

TEST_F(Recorded, TrivialCallsAreLeftOut) {
  cupti->call("cudaGetDevice", nullptr, [](std::uint32_t) {});
  EXPECT_TRUE(finish().calls.empty());
}

TEST_F(Recorded, LazyLoadingIsToldFromTheTracersOwnWork) {
  for (const auto kind : {CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING, CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH}) {
    cupti->emit(CUpti_ActivityOverhead3{
        CUPTI_ACTIVITY_KIND_OVERHEAD, kind, CUPTI_ACTIVITY_OBJECT_THREAD, {{1, 77}}, cupti->now(), cupti->now() + 9});
  }
  const Trace trace = finish();
  EXPECT_EQ(trace.overheads.at(0).kind, OverheadKind::loading);
  EXPECT_EQ(trace.overheads.at(1).kind, OverheadKind::tracer);
  EXPECT_EQ(trace.threads.at(trace.overheads[0].thread).id, 77);
}

TEST_F(Recorded, RangesOfEveryFormAreKept) {
  const nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
  nvtxEventAttributes_t event{
      .version = NVTX_VERSION, .size = sizeof event, .messageType = NVTX_MESSAGE_TYPE_REGISTERED};
  event.message.registered = nvtxDomainRegisterStringA(domain, "registered");
  EXPECT_LT(nvtxRangePop(), 0);
  EXPECT_EQ(nvtxRangePushW(L"größe"), 0);
  EXPECT_EQ(nvtxDomainRangePushEx(domain, &event), 0);
  EXPECT_EQ(nvtxRangePushA("aten::mm, seq = 3, op_id = 9"), 1);
  std::thread(nvtxRangeEnd, nvtxRangeStartA("handed over")).join();
  nvtxRangePop();
  nvtxDomainRangePop(domain);
  const Trace trace = finish();
  nvtxRangePop();

  std::vector<std::string> names;
  names.reserve(trace.ranges.size());
  for (const Range& range : trace.ranges) names.push_back(trace.names[range.name]);
  ASSERT_EQ(names, (std::vector<std::string>{"größe", "registered", "aten::mm", "handed over"}));
  EXPECT_EQ(trace.ranges[2].kind, RangeKind::framework_operator);
  EXPECT_GE(trace.ranges[0].end, trace.ranges[1].end);
}

TEST_F(Recorded, DroppedAndUntimedRecordsAreCounted) {
  cupti->drop_records(4);
  cupti->call("cuLaunchKernel", nullptr, [&](std::uint32_t id) {
    cupti->emit(CUpti_ActivityKernel9{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .correlationId = id});
  });
  const Trace trace = finish();
  EXPECT_EQ(trace.skipped_records, 4);
  EXPECT_EQ(trace.untimed.size(), 1);
  EXPECT_FALSE(trace.complete);
}

TEST_F(Recorded, LaunchesWithNoKernelsAreSuspect) {
  cupti->call("cudaLaunchKernel", nullptr, [](std::uint32_t) {});
  EXPECT_NE(finish().warnings.at(0).find("recorded none. The GPU may be newer"), std::string::npos);
}

TEST_F(Recorded, LaunchesThatAreCapturedIntoAGraphAreNot) {
  for (const char* name : {"cudaLaunchKernel", "cudaStreamEndCapture", "cudaStreamBeginCapture", "cudaLaunchKernel"})
    cupti->call(name, nullptr, [](std::uint32_t) {});
  EXPECT_TRUE(finish().complete);
}

TEST_F(Recorded, SpoolRefusesWorkWhileTheDiskIsStuck) {
  Spool spool(folder.path() / "b.dprobe", {});
  std::promise<void> unstuck;
  EXPECT_TRUE(spool.post([&](store::Writer&) { unstuck.get_future().wait(); }, Spool::most_waiting_bytes));
  EXPECT_FALSE(spool.post([](store::Writer&) {}));
  unstuck.set_value();
  EXPECT_EQ(spool.close([](store::Writer&) {}), std::nullopt);
}

TEST(BufferSize, SettlesAtAFractionOfASecondsRecords) {
  for (const double bytes_per_second : {1e5, 1e6, 4e6}) {
    for (std::size_t size : {smallest_buffer, largest_buffer}) {
      const auto fill_time = [&] { return static_cast<Nanos>(static_cast<double>(size) / bytes_per_second * second); };
      for (int request = 0; request < 6; ++request) size = next_buffer_size(size, fill_time());
      EXPECT_GE(fill_time(), 100 * millisecond);
      EXPECT_LE(fill_time(), 400 * millisecond);
    }
  }
}

}  // namespace
}  // namespace dispatchprobe::record
