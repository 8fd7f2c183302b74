#include "store/sample.hpp"

#include <gtest/gtest.h>

#include <tuple>

#include "store/writer.hpp"

namespace dispatchprobe::test {
namespace {

constexpr Nanos epoch = 1'800'000'000'000'000'000;
constexpr StreamKey sample_stream{41, 1, 13};
constexpr ThreadKey sample_thread{41, 42};
const KernelShape sample_shape{{15, 2, 3}, {256, 4, 5}, 40, 128, 6144, 50, 8, 16};
const Gpu sample_gpu{1,     "H100", 9,     0,      132,    32,   1024, 2048,  31,
                     65535, 65536,  49152, 232448, 233472, 1023, 3,    false, 80 * gibibyte};
const Trial sample_trial{"graph", "by node", "no room", 11, 12, 13, 14, 4.5, 4.25, 4.75, 15, true, 16, 0.5, 4.125};

void write_sample_records(store::Writer& writer) {
  writer.name_process(41, "solver");
  writer.add(StreamRecord{sample_stream, StreamRole::non_blocking, -2});
  writer.add(RangeRecord{epoch, epoch + 900, sample_thread, writer.intern("pass"), RangeKind::profiler_step});
  writer.add(CallRecord{epoch + 10, epoch + 20, sample_thread, writer.intern("cuLaunchKernel"), 7});
  writer.add(CallRecord{epoch + 30, epoch + 40, sample_thread, writer.intern("cuEventRecord"), 8});
  writer.add(CallRecord{epoch + 50, epoch + 60, sample_thread, writer.intern("cuStreamWaitEvent"), 9});
  writer.add(CallDetailRecord{.process = 41, .correlation = 7, .stack = 5});
  writer.add(CallDetailRecord{41, 8, sample_stream, 3, 4});
  writer.add(CallDetailRecord{41, 9, sample_stream, 3, 4, 8});
  writer.add(OperationRecord{{.start = epoch + 300,
                              .end = epoch + 450,
                              .bytes = 5 * gibibyte,
                              .channel = 0,
                              .copy_count = 6,
                              .kind = OperationKind::copy,
                              .direction = CopyDirection::to_host,
                              .source = MemoryKind::managed,
                              .destination = MemoryKind::pinned,
                              .in_graph = true,
                              .migration = true,
                              .whole_graph = true},
                             sample_stream});
  writer.add(OperationRecord{{.start = epoch + 100,
                              .end = epoch + 200,
                              .queued = epoch + 12,
                              .submitted = epoch + 15,
                              .name = writer.intern("step")},
                             sample_stream,
                             7,
                             sample_shape});
  writer.add(OverheadRecord{epoch + 70, epoch + 80, sample_thread, OverheadKind::command_buffer_full});
  writer.add(StackRecord{41, 5, {{"advance", "solver.cu", 77}, {.module = "/opt/libm.so", .address = 0x1F}}});
  writer.add(HostSampleRecord{epoch + 500, sample_thread, 5});
  writer.add(ReadingRecord{epoch + 1, epoch + 2, 350.5, 41, 1, Metric::gpu_power});
  writer.count_skipped(2);
}

auto fields_of(const Gpu& gpu) {
  return std::tuple(gpu.id, gpu.name, gpu.compute_major, gpu.compute_minor, gpu.sm_count, gpu.warp_size,
                    gpu.max_threads_per_block, gpu.max_threads_per_sm, gpu.max_blocks_per_sm, gpu.registers_per_block,
                    gpu.registers_per_sm, gpu.shared_bytes_per_block, gpu.shared_bytes_per_block_opt_in,
                    gpu.shared_bytes_per_sm, gpu.reserved_shared_bytes_per_block, gpu.async_engines, gpu.integrated,
                    gpu.memory_bytes);
}

auto fields_of(const Trial& trial) {
  return std::tuple(trial.strategy, trial.variant, trial.skipped, trial.pass_ns, trial.host_ns, trial.setup_ns,
                    trial.latency_ns, trial.speedup, trial.low, trial.high, trial.samples, trial.verified,
                    trial.pays_after_passes, trial.occupancy, trial.predicted_speedup, trial.urgent_jobs);
}

void expect_sample_facts(const Trace& trace) {
  const Provenance& from = trace.provenance;
  EXPECT_EQ(std::tie(from.title, from.framework, from.iteration_range, from.rank, from.tracer_cost_per_call),
            std::tuple("chain · 6 streams", "pytorch", "pass", 3, 1350));
  EXPECT_TRUE(from.tracer == Tracer::nsight_systems && from.synthetic && from.timed_kernels);
  EXPECT_FALSE(from.knows_sleeps);
  const Machine& machine = trace.machine;
  EXPECT_EQ(std::tie(machine.os, machine.cpu, machine.driver_model, machine.vendor, machine.driver_version,
                     machine.cuda_version),
            std::tuple("Linux", "Xeon", DriverModel::wsl2, Vendor::amd, "580.1", 13000));
  EXPECT_EQ(machine.settings, (CudaSettings{{connections_variable, "1"}}));
  ASSERT_EQ(machine.gpus.size(), 1);
  EXPECT_EQ(fields_of(machine.gpus[0]), fields_of(sample_gpu));
  ASSERT_EQ(trace.trials.size(), 2);
  EXPECT_EQ(fields_of(trace.trials[0]), fields_of(Trial{.strategy = baseline_name}));
  EXPECT_EQ(fields_of(trace.trials[1]), fields_of(sample_trial));
  EXPECT_EQ(trace.warnings, std::vector<std::string>{"a warning"});
  EXPECT_EQ(trace.skipped_records, 2);
  EXPECT_TRUE(trace.complete);
}

void expect_sample_operations(const Trace& trace) {
  ASSERT_EQ(trace.operations.size(), 2);
  const Operation& kernel = trace.operations[0];
  EXPECT_EQ(
      std::tie(kernel.start, kernel.end, kernel.queued, kernel.submitted, kernel.bytes, kernel.call, kernel.channel),
      std::tuple(100, 200, 12, 15, no_bytes, 0U, no_index));
  EXPECT_EQ(trace.names[kernel.name], "step");
  EXPECT_EQ(trace.shapes.at(kernel.shape), sample_shape);
  const Operation& copy = trace.operations[1];
  EXPECT_EQ(std::tie(copy.start, copy.end, copy.queued, copy.bytes, copy.channel, copy.copy_count, copy.shape),
            std::tuple(300, 450, no_time, 5 * gibibyte, 0U, 6U, no_index));
  EXPECT_EQ(std::tie(copy.kind, copy.direction, copy.source, copy.destination),
            std::tuple(OperationKind::copy, CopyDirection::to_host, MemoryKind::managed, MemoryKind::pinned));
  EXPECT_TRUE(copy.in_graph && copy.whole_graph && copy.migration);
  const Stream& stream = trace.streams.at(copy.stream);
  EXPECT_EQ(std::tie(stream.device, stream.id, stream.role, stream.priority),
            std::tuple(1, 13U, StreamRole::non_blocking, -2));
  EXPECT_EQ(trace.processes.at(stream.process).name, "solver");
}

void expect_sample_host_records(const Trace& trace) {
  ASSERT_EQ(trace.calls.size(), 3);
  const Call& wait = trace.calls[2];
  EXPECT_EQ(std::tie(wait.start, wait.end, wait.kind, wait.stream, wait.event_record),
            std::tuple(50, 60, CallKind::stream_wait, 0U, 1U));
  EXPECT_EQ(trace.threads.at(wait.thread).id, 42);
  const Stack& stack = trace.stacks.at(trace.calls[0].stack);
  EXPECT_EQ(std::tie(trace.names[stack.at(0).function], trace.names[stack[0].file], stack[0].line),
            std::tuple("advance", "solver.cu", 77U));
  EXPECT_EQ(trace.names[stack.at(1).function], "libm.so+0x1f");
  const Range& range = trace.ranges.at(0);
  EXPECT_EQ(std::tie(range.end, trace.names[range.name], range.kind),
            std::tuple(900, "pass", RangeKind::profiler_step));
  const Overhead& overhead = trace.overheads.at(0);
  EXPECT_EQ(std::tie(overhead.start, overhead.end, overhead.thread, overhead.kind),
            std::tuple(70, 80, 0U, OverheadKind::command_buffer_full));
  const HostSample& sample = trace.host_samples.at(0);
  EXPECT_EQ(std::tie(sample.time, sample.thread, sample.stack), std::tuple(500, 0U, trace.calls[0].stack));
  const Reading& reading = trace.readings.at(0);
  EXPECT_EQ(std::tie(reading.start, reading.end, reading.value, reading.device, reading.metric),
            std::tuple(1, 2, 350.5, 1, Metric::gpu_power));
}

}  // namespace

void write_sample(const std::filesystem::path& path) {
  store::Writer writer(path);
  write_sample_records(writer);
  writer.end_part();
  store::end_recording(path, {{Tracer::nsight_systems, "chain · 6 streams", "pytorch", "pass", 3, 1350, true, true},
                              {"Linux",
                               "Xeon",
                               DriverModel::wsl2,
                               Vendor::amd,
                               "580.1",
                               13000,
                               {sample_gpu},
                               CudaSettings{{connections_variable, "1"}}},
                              {{.strategy = baseline_name}, sample_trial},
                              {"a warning"}});
}

void expect_sample(const Trace& trace) {
  EXPECT_EQ(trace.origin, epoch);
  expect_sample_facts(trace);
  expect_sample_operations(trace);
  expect_sample_host_records(trace);
}

void write_sample_of_losses(const std::filesystem::path& path) {
  store::Writer writer(path);
  writer.name_process(9, "solver");
  const StreamKey stream{9, 0, 13};
  writer.add(StreamRecord{stream, StreamRole::non_blocking, 0, 16});
  const auto kernel = [&](std::uint64_t correlation, const char* name) {
    const auto time = static_cast<Nanos>(correlation) * millisecond;
    writer.add(CallRecord{time, time + 10, {9, 9}, writer.intern("cudaLaunchKernel"), correlation});
    return OperationRecord{{.name = writer.intern(name)}, stream, correlation, KernelShape{}};
  };
  OperationRecord timed = kernel(1, "timed");
  writer.add(PendingRecord{1, timed});
  writer.add(PendingRecord{2, kernel(2, "hung")});
  timed.operation.start = millisecond + 20;
  timed.operation.end = millisecond + 30;
  writer.add(timed);
  writer.settle(1);
  writer.end_part();
  writer.resume_part();
  writer.add(CallRecord{3 * millisecond, 4 * millisecond, {9, 9}, writer.intern("cudaDeviceSynchronize"), 3, true});
  writer.add(ProgressRecord{.time = 7 * millisecond, .process = 9});
  writer.add(SleepRecord{2 * millisecond + 50, 3 * millisecond, {9, 9}, 1.5});
  writer.add(StackRecord{9, 4, {{"save", "train.py", 77}}, true, "torch.save(model, path)", "torch.save"});
  writer.add(HostSampleRecord{2 * millisecond, {9, 9}, 4, true});
  writer.report_loss("A loss.");
  writer.flush();
  store::end_recording(path, {.provenance = {.knows_sleeps = true}});
}

void expect_sample_of_losses(const Trace& trace) {
  EXPECT_EQ(trace.shapes.at(trace.operations.at(0).shape).sm_limit, 16);
  ASSERT_EQ(trace.untimed.size(), 1);
  EXPECT_FALSE(trace.untimed[0].finished);  // the synchronization failed
  ASSERT_EQ(trace.warnings.size(), 3);
  EXPECT_EQ(trace.warnings[0], "A loss.");
  EXPECT_TRUE(trace.warnings[1].starts_with("Process 9 (solver) stopped with the recording still open"));
  EXPECT_NE(trace.warnings[2].find("kernel 'hung' in stream 13, issued 5"), std::string::npos) << trace.warnings[2];
  EXPECT_FALSE(trace.complete);
  const Sleep& sleep = trace.sleeps.at(0);
  EXPECT_EQ(std::tie(sleep.start, sleep.end, sleep.thread, sleep.others_busy),
            std::tuple(millisecond + 50, 2 * millisecond, 0U, 1.5F));
  EXPECT_TRUE(trace.provenance.knows_sleeps);
  const Frame& frame = trace.stacks.at(trace.host_samples.at(0).stack).at(0);
  EXPECT_EQ(std::tie(frame.python, trace.names[frame.source], trace.names[frame.callee], trace.host_samples[0].drives),
            std::tuple(true, "torch.save(model, path)", "torch.save", true));
}

void write_sample_of_measurements(const std::filesystem::path& path) {
  store::Writer writer(path);
  CounterValues values;
  values.set(Counter::sm_active, 0.5);
  values.set(Counter::lanes_active, 0);
  writer.add(CallRecord{epoch, epoch + 20, sample_thread, writer.intern("cudaMalloc"), 7});
  writer.add(CallDetailRecord{.process = 41, .correlation = 7, .stack = 5});
  writer.add(StackRecord{41, 5, {{"keep", "solver.cu", 12}}});
  writer.add(
      OperationRecord{{.start = epoch + 100, .end = epoch + 900}, sample_stream, 0, KernelShape{.local_bytes = 488}});
  writer.add(CounterRecord{{epoch + 100, epoch + 200, values, true}, 41, 1});
  writer.add(AllocationRecord{epoch + 10, 4096, 0x7000, 7, 41, 1, MemorySpace::managed});
  writer.add(AllocationRecord{epoch + 300, -4096, 0x7000, 8, 41, 1, MemorySpace::managed});
  writer.add(AllocationRecord{.time = epoch + 400, .bytes = 64, .process = 41, .space = MemorySpace::host, .stack = 5});
  writer.end_part();
  store::end_recording(path, {.provenance = {.lists_memory = true}, .trials = {{.counters = values}}});
}

void expect_sample_of_measurements(const Trace& trace) {
  EXPECT_TRUE(trace.complete && trace.provenance.lists_memory);
  EXPECT_EQ(trace.shapes.at(0).local_bytes, 488U);
  const CounterTrack& track = trace.counters.at(0);
  const CounterSample& sample = track.samples.at(0);
  EXPECT_EQ(std::tie(track.process, track.device, sample.start, sample.end, sample.shared),
            std::tuple(0U, 1, 100, 200, true));
  EXPECT_EQ(std::tuple(sample.values[Counter::sm_active], sample.values[Counter::lanes_active],
                       sample.values[Counter::pcie_rx]),
            std::tuple(0.5, 0.0, std::nullopt));
  EXPECT_EQ(trace.trials.at(0).counters, sample.values);
  ASSERT_EQ(trace.memory.size(), 3U);
  const MemoryChange& release = trace.memory[1];
  EXPECT_EQ(std::tie(release.time, release.bytes, release.allocated, release.device, release.space, release.stack),
            std::tuple(300, -4096, 10, 1, MemorySpace::managed, trace.calls.at(0).stack));
  EXPECT_EQ(trace.stacks.at(trace.memory[2].stack).at(0).line, 12U);
}

}  // namespace dispatchprobe::test
