#include <gmock/gmock.h>

#include "samples.hpp"
#include "support/product.hpp"

namespace dispatchprobe::test {
namespace {

constexpr std::string_view many_more_kernels = R"(
    WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 600)
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL
    SELECT 20000 + n * 100, 20050 + n * 100, 0, 13, 0, 281475647799296, 3, 32, 1, 1, 1, 32, 1, 1, 0, 0 FROM counter)";

Machine machine_with(std::string_view platform, std::string_view driver, std::string_view kernel_release = {}) {
  return import_bytes(sample_nsight("INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('SoftwarePlatform', '" +
                                    std::string(platform) + "'), ('NvDriverVersion', '" + std::string(driver) +
                                    "'), ('SoftwareReleaseVersion', '" + std::string(kernel_release) + "')"))
      .machine;
}

TEST(Nsight, ReadsGpuWorkAndJoinsItToCalls) {
  for (const std::string& bytes : {sample_nsight(), gzipped(sample_nsight())}) {
    const Trace trace = import_bytes(bytes, on_windows ? "odd name#%.db" : "odd name?#%.db");
    EXPECT_TRUE(trace.complete);
    ASSERT_EQ(trace.operations.size(), 2U);
    const Operation& copy = trace.operations[0];
    EXPECT_EQ(copy.source, MemoryKind::pageable);
    EXPECT_EQ(copy.direction, CopyDirection::to_device);
    const Operation& kernel = trace.operations[1];
    EXPECT_EQ(kernel.start, 9000);
    EXPECT_EQ(trace.names[kernel.name], "scale(float *)");
    EXPECT_EQ(trace.shapes.at(kernel.shape).static_shared_bytes, 256U);
    EXPECT_EQ(trace.names[trace.calls.at(kernel.call).name], "cudaLaunchKernel");
  }
}

TEST(Nsight, ReadsStreamsWaitsRangesOverheadsAndCallChains) {
  const Trace trace = import_bytes(sample_nsight());
  const Call& wait = trace.calls.at(2);
  EXPECT_EQ(trace.streams.at(wait.stream).role, StreamRole::non_blocking);
  EXPECT_EQ(trace.streams.at(wait.stream).priority, -5);
  EXPECT_EQ(trace.streams.at(trace.calls.at(wait.event_record).stream).role, StreamRole::legacy_default);
  ASSERT_EQ(trace.ranges.size(), 1U);
  EXPECT_EQ(trace.names[trace.ranges[0].name], "step");
  EXPECT_EQ(trace.overheads.at(0).kind, OverheadKind::command_buffer_full);
  EXPECT_EQ(trace.overheads.at(1).kind, OverheadKind::tracer);
  EXPECT_EQ(trace.names[trace.stacks.at(trace.calls.at(3).stack).at(0).function], "train()");
  EXPECT_EQ(trace.skipped_records, 0U);
}

TEST(Nsight, TakesBlockingSystemCallsOfCudaThreadsForSleeps) {
  const std::string table = "CREATE TABLE OSRT_API (start, end, globalTid, nameId);";
  EXPECT_FALSE(import_bytes(sample_nsight(table)).provenance.knows_sleeps);
  const Trace trace = import_bytes(sample_nsight(table + R"(
      INSERT INTO StringIds VALUES (90, 'pthread_cond_timedwait'), (91, 'ioctl'), (92, 'poll'), (93, 'futex');
      INSERT INTO OSRT_API VALUES (5100, 5900, 281475647799337, 92), (3100, 3900, 281475647799337, 90),
        (3200, 3800, 281475647799337, 93), (7100, 7900, 281475647799337, 91), (2000, 9000, 281475647799338, 92))"));
  EXPECT_TRUE(trace.provenance.knows_sleeps);
  ASSERT_EQ(trace.sleeps.size(), 2U);
  EXPECT_EQ(trace.sleeps[0].start + trace.origin, 3100);
  EXPECT_EQ(trace.sleeps[0].end + trace.origin, 3900);
  EXPECT_EQ(trace.sleeps[1].thread, trace.calls.at(0).thread);
  EXPECT_LT(trace.sleeps[1].others_busy, 0);
}

TEST(Nsight, KnowsAFrameworkByItsNames) {
  const auto framework_with = [](const std::string& kernel, const std::string& range) {
    return import_bytes(sample_nsight("UPDATE StringIds SET value = '" + kernel + "' WHERE id = 3;" +
                                      "UPDATE StringIds SET value = '" + range + "' WHERE id = 6"))
        .provenance.framework;
  };
  EXPECT_EQ(framework_with("scale", "step"), "");
  EXPECT_EQ(framework_with("cupy_fill", "step"), "cupy");
  EXPECT_EQ(framework_with("scale", "cupy.asnumpy"), "cupy");
  EXPECT_EQ(framework_with("cupy_fill", "aten::add"), "pytorch");
  EXPECT_EQ(framework_with("void at::native::fill()", "step"), "pytorch");
  EXPECT_EQ(framework_with("loop_add_fusion", "XlaModule:#hlo_module=jit_add,program_id=3#"), "jax");
}

TEST(Nsight, GivesAKernelInAGreenContextOnlyItsSms) {
  const Trace trace = import_bytes(sample_nsight(R"(
      ALTER TABLE CUPTI_ACTIVITY_KIND_KERNEL ADD greenContextId DEFAULT 5;
      ALTER TABLE TARGET_INFO_CUDA_CONTEXT_INFO ADD isGreenContext;
      ALTER TABLE TARGET_INFO_CUDA_CONTEXT_INFO ADD numMultiprocessors;
      INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO (processId, contextId, isGreenContext, numMultiprocessors)
      SELECT processId, 5, 1, 16 FROM TARGET_INFO_CUDA_CONTEXT_INFO)"));
  EXPECT_EQ(trace.shapes.at(0).sm_limit, 16);
}

TEST(Nsight, MapsCudaDevicesPastOtherAdapters) {
  for (const char* change : {"", "DROP TABLE TARGET_INFO_CUDA_DEVICE"}) {
    const Trace trace = import_bytes(sample_nsight(change));
    ASSERT_EQ(trace.machine.gpus.size(), 1U);
    EXPECT_EQ(trace.machine.gpus[0].max_threads_per_sm, 1536);
    EXPECT_EQ(trace.streams.at(0).device, trace.machine.gpus[0].id);
  }
}

TEST(Nsight, ReadsTheDeviceTableOf2021) {
  const Trace trace = import_bytes(sample_nsight(R"(
      DROP TABLE TARGET_INFO_GPU; DROP TABLE TARGET_INFO_CUDA_DEVICE;
      CREATE TABLE TARGET_INFO_CUDA_GPU (deviceId, name, numMultiprocessors, computeCapabilityMajor);
      INSERT INTO TARGET_INFO_CUDA_GPU VALUES (0, 'Old GPU', 80, 7))"));
  EXPECT_EQ(trace.machine.gpus.at(0).sm_count, 80);
  EXPECT_EQ(trace.machine.gpus.at(0).compute_major, 7);
}

TEST(Nsight, KeepsOnlyTheDispatchVariablesOfTheEnvironment) {
  EXPECT_EQ(import_bytes(sample_nsight()).machine.settings,
            (CudaSettings{{connections_variable, "2"}, {launch_blocking_variable, "0"}}));
}

TEST(Nsight, TellsTheDriverModel) {
  EXPECT_EQ(machine_with("L4X", "550.54.15").driver_model, DriverModel::linux_native);
  EXPECT_EQ(machine_with("L4X", "550.67", "6.8.0-generic").driver_model, DriverModel::linux_native);
  EXPECT_EQ(machine_with("L4X", "560.35.02", "5.15.153.1-microsoft-standard-WSL2").driver_model, DriverModel::wsl2);
  EXPECT_EQ(machine_with("Windows", "58180").driver_model, DriverModel::wddm);
  EXPECT_EQ(machine_with("Windows", "58180").driver_version, "581.80");
}

TEST(Nsight, ADriverNumberAloneDoesNotMeanWsl2) {
  const auto model_with = [](const std::string& copy_engines) {
    return import_bytes(sample_nsight(R"(
        INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('SoftwarePlatform', 'L4X'), ('NvDriverVersion', '550.67');
        DROP TABLE TARGET_INFO_GPU; DROP TABLE TARGET_INFO_CUDA_DEVICE;
        CREATE TABLE TARGET_INFO_GPU (id, name, smCount, asyncEngines);
        INSERT INTO TARGET_INFO_GPU VALUES (0, 'GeForce', 34, )" +
                                      copy_engines + ")"))
        .machine.driver_model;
  };
  EXPECT_EQ(model_with("1"), DriverModel::wsl2);
  EXPECT_EQ(model_with("2"), DriverModel::unknown);
}

TEST(Nsight, ReadsMigrationsAndGraphsTracedAsWholes) {
  const Trace trace = import_bytes(sample_nsight(R"(
      INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (11000, 12000, 0, 0, 0, 281475647799296, 65536, 11, NULL, NULL);
      CREATE TABLE CUPTI_ACTIVITY_KIND_GRAPH_TRACE (start, end, deviceId, streamId, correlationId, globalPid, graphId);
      INSERT INTO CUPTI_ACTIVITY_KIND_GRAPH_TRACE VALUES (30000, 40000, 0, 13, 0, 281475647799296, 2))"));
  EXPECT_TRUE(trace.operations.at(2).migration);
  EXPECT_TRUE(trace.operations.at(3).whole_graph);
  EXPECT_THAT(trace.warnings, testing::Contains(testing::HasSubstr("--cuda-graph-trace=node")));
}

TEST(Nsight, AnExportWithoutCudaTablesHasNoGpuWork) {
  const Trace trace = import_bytes(sqlite_file("CREATE TABLE StringIds (id, value)"));
  EXPECT_TRUE(trace.complete && trace.operations.empty());
}

TEST(DamagedSqlite, ACutGivesTheRowsOfWholePages) {
  const std::string whole = sample_nsight(many_more_kernels);
  const std::string packed = gzipped(whole);
  for (const std::string& cut : {whole.substr(0, whole.size() - 20 * 512), whole.substr(0, whole.size() - 10'000),
                                 packed.substr(0, packed.size() - 1500)}) {
    const Trace trace = import_bytes(cut);
    EXPECT_FALSE(trace.complete);
    EXPECT_THAT(trace.operations.size(), testing::AllOf(testing::Gt(200U), testing::Lt(600U)));
    EXPECT_EQ(trace.skipped_records, 0U);
    EXPECT_EQ(trace.operations.back().end - trace.operations.back().start, 50);
  }
  for (const std::size_t length : {20U, 200U, 600U}) {
    EXPECT_THAT(refusal_of(whole.substr(0, length)), testing::HasSubstr("cut short")) << length;
  }
}

TEST(HostileSqlite, NoSqlOfTheFileRuns) {
  const Trace trace = import_bytes(sample_nsight(R"(
      DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL;
      CREATE VIEW CUPTI_ACTIVITY_KIND_KERNEL AS
        WITH RECURSIVE endless(start, end) AS (SELECT 1, 2 UNION ALL SELECT start + 1, end + 1 FROM endless)
        SELECT * FROM endless;
      ALTER TABLE CUPTI_ACTIVITY_KIND_MEMCPY ADD COLUMN copyCount AS (40 + 2);
      PRAGMA writable_schema = ON;
      UPDATE sqlite_master SET type = 'table', rootpage = 2 WHERE type = 'view')"));
  ASSERT_EQ(trace.operations.size(), 1U);
  EXPECT_EQ(trace.operations[0].copy_count, 1U);
}

TEST(HostileSqlite, RowsCannotOutweighTheirFile) {
  const Trace trace = import_bytes(
      sample_nsight("WITH RECURSIVE counter(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 1000) "
                    "INSERT INTO NVTX_EVENTS SELECT n, n + 1, 59, NULL, 1, NULL FROM counter;"
                    "ALTER TABLE NVTX_EVENTS DROP COLUMN text; ALTER TABLE NVTX_EVENTS ADD COLUMN text DEFAULT '" +
                    std::string(100'000, 'x') + "'"));
  EXPECT_FALSE(trace.complete);
  EXPECT_LT(trace.ranges.size(), 10U);
}

TEST(HostileSqlite, AHeaderPastTheLimitIsRefusedBeforeUnpacking) {
  std::string bytes = sample_nsight();
  bytes[28] = 0x7F;  // the page count's highest byte
  EXPECT_THAT(refusal_of(gzipped(bytes)), testing::HasSubstr("limit of 64 GiB"));
}

TEST(Nsight, ReadsGpuMetricsIntoCounters) {
  const Trace trace = import_bytes(sample_nsight(R"(
      CREATE TABLE TARGET_INFO_GPU_METRICS (typeId, metricId, metricName);
      INSERT INTO TARGET_INFO_GPU_METRICS VALUES (258, 1, 'SMs Active [Throughput %]'),
        (258, 2, 'Compute Warps in Flight [Throughput %]'), (258, 3, 'Compute Warps in Flight [Avg]'),
        (258, 4, 'DRAM Read Bandwidth [Throughput %]'), (258, 5, 'DRAM Write Bandwidth');
      CREATE TABLE GPU_METRICS (timestamp, typeId, metricId, value);
      INSERT INTO GPU_METRICS VALUES (5000, 258, 1, 0), (7000, 258, 1, 80), (7000, 258, 2, 20), (7000, 258, 3, 99999),
        (7000, 258, 4, 30), (7000, 258, 5, 15), (9000, 258, 1, 0))"));
  const CounterTrack& track = trace.counters.at(0);
  EXPECT_EQ(track.device, trace.streams.at(0).device);
  const CounterSample& sample = track.samples.at(1);
  EXPECT_EQ(sample.start + trace.origin, 5000);
  EXPECT_EQ(sample.values.achieved_occupancy(), 0.25);
  EXPECT_EQ(sample.values[Counter::dram_throughput], 0.45);
  EXPECT_EQ(sample.values[Counter::tensor_active], std::nullopt);
}

TEST(Nsight, ReadsAllocationsAndTheirReleases) {
  const Trace trace = import_bytes(sample_nsight(R"(
      CREATE TABLE CUDA_GPU_MEMORY_USAGE_EVENTS (start, globalPid, deviceId, address, bytes, memKind, memoryOperationType);
      INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (3000, 281475647799296, 0, 4096, 500, 2, 0),
        (4000, 281475647799296, 0, 8192, 70, 1, 0), (5000, 281475647799296, 0, 4096, 500, 2, 1))"));
  ASSERT_EQ(trace.memory.size(), 3U);
  EXPECT_EQ(trace.memory[1].space, MemorySpace::pinned);
  EXPECT_EQ(std::tie(trace.memory[2].bytes, trace.memory[2].allocated), std::tuple(-500, trace.memory[0].time));
}

}  // namespace
}  // namespace dispatchprobe::test
