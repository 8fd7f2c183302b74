#pragma once

#include <concepts>
#include <type_traits>

#include "model/records.hpp"
#include "store/codec.hpp"

// The stored fields of each record, in order. A new field goes at the end of its record, under
// `if (io.has_later_fields())`, and raises the minor version. Keys, shapes and frames lie inside records and cannot
// grow: append to the record that holds them.
namespace dispatchprobe::store {

template <typename Given, typename Record>
concept Is = std::same_as<std::remove_const_t<Given>, Record>;

void fields(auto& io, Is<StreamKey> auto& key) { io(key.process, key.device, key.id); }

void fields(auto& io, Is<ThreadKey> auto& key) { io(key.process, key.id); }

void fields(auto& io, Is<KernelShape> auto& shape) {
  io(shape.grid[0], shape.grid[1], shape.grid[2], shape.block[0], shape.block[1], shape.block[2], shape.registers,
     shape.static_shared_bytes, shape.dynamic_shared_bytes, shape.carve_out_percent, shape.cluster_blocks,
     shape.max_active_clusters);
}

void fields(auto& io, Is<FrameRecord> auto& frame) {
  io(frame.function, frame.file, frame.line, frame.module, frame.address);
}

void span_fields(auto& io, auto& span) {
  io.time(span.start);
  io.time_after(span.end, span.start);
}

void fields(auto& io, Is<Process> auto& process) { io(process.id, process.name); }

void fields(auto& io, Is<StreamRecord> auto& record) {
  io(record.stream, record.priority);
  io.choice(record.role, StreamRole::legacy_default);
  if (io.has_later_fields()) io(record.sm_limit);
}

void fields(auto& io, Is<OperationRecord> auto& record) {
  auto& operation = record.operation;
  span_fields(io, operation);
  io.correlation(record.correlation);
  io.optional_time_after(operation.queued, operation.start);
  io.optional_time_after(operation.submitted, operation.start);
  io.choice(operation.kind, OperationKind::memset);
  io.choice(operation.direction, CopyDirection::on_host);
  io.choice(operation.source, MemoryKind::managed);
  io.choice(operation.destination, MemoryKind::managed);
  io.or_none(operation.bytes);
  io.or_none(operation.channel);
  io(record.stream, operation.name, operation.copy_count, operation.in_graph, operation.whole_graph,
     operation.migration, record.shape);
  if (record.shape && io.has_later_fields()) io(record.shape->local_bytes);
}

void fields(auto& io, Is<CallRecord> auto& record) {
  span_fields(io, record);
  io.correlation(record.correlation);
  io(record.thread, record.name);
  if (io.has_later_fields()) io(record.failed);
}

void fields(auto& io, Is<PendingRecord> auto& record) {
  io(record.id);
  fields(io, record.work);
}

void fields(auto& io, Is<ProgressRecord> auto& record) {
  io.time(record.time);
  io(record.process, record.ends_capture);
}

void fields(auto& io, Is<CallDetailRecord> auto& record) {
  io.correlation(record.correlation);
  io(record.process, record.stream, record.event, record.event_sync, record.record_correlation);
  io.or_none(record.stack);
}

void fields(auto& io, Is<RangeRecord> auto& record) {
  span_fields(io, record);
  io(record.thread, record.name);
  io.choice(record.kind, RangeKind::profiler_step);
}

void fields(auto& io, Is<OverheadRecord> auto& record) {
  span_fields(io, record);
  io(record.thread);
  io.choice(record.kind, OverheadKind::unrecorded);
}

void fields(auto& io, Is<SleepRecord> auto& record) {
  span_fields(io, record);
  io(record.thread, record.others_busy);
}

void fields(auto& io, Is<StackRecord> auto& record) {
  io(record.process, record.id, record.frames);
  if (io.has_later_fields()) io(record.python, record.source, record.callee);
}

void fields(auto& io, Is<HostSampleRecord> auto& record) {
  io.time(record.time);
  io(record.thread, record.stack);
  if (io.has_later_fields()) io(record.drives);
}

void fields(auto& io, Is<ReadingRecord> auto& record) {
  span_fields(io, record);
  io(record.process, record.device, record.value);
  io.choice(record.metric, Metric::gpu_memory_allocated);
}

// They end their record, so that a later version may add counters.
void fields(auto& io, Is<CounterValues> auto& values) {
  for (auto& steps : values.steps) {
    if (io.has_later_fields()) io(steps);
  }
}

void fields(auto& io, Is<CounterRecord> auto& record) {
  span_fields(io, record.sample);
  io(record.process, record.device, record.sample.shared, record.sample.values);
}

void fields(auto& io, Is<AllocationRecord> auto& record) {
  io.time(record.time);
  io.correlation(record.correlation);
  io(record.process, record.device, record.bytes, record.address);
  io.choice(record.space, MemorySpace::host);
  io.or_none(record.stack);
}

// Each GPU is a record of its own.
void fields(auto& io, Is<Machine> auto& machine) {
  io(machine.os, machine.cpu, machine.driver_version, machine.cuda_version, machine.settings);
  io.choice(machine.driver_model, DriverModel::mcdm);
  io.choice(machine.vendor, Vendor::amd);
  if (!io.has_later_fields()) return;
  io.choice(machine.pending_driver_model, DriverModel::mcdm);
  io(machine.hardware_scheduling);
}

void fields(auto& io, Is<Gpu> auto& gpu) {
  io(gpu.id, gpu.name, gpu.compute_major, gpu.compute_minor, gpu.sm_count, gpu.warp_size, gpu.max_threads_per_block,
     gpu.max_threads_per_sm, gpu.max_blocks_per_sm, gpu.registers_per_block, gpu.registers_per_sm,
     gpu.shared_bytes_per_block, gpu.shared_bytes_per_block_opt_in, gpu.shared_bytes_per_sm,
     gpu.reserved_shared_bytes_per_block, gpu.async_engines, gpu.integrated, gpu.memory_bytes);
}

void fields(auto& io, Is<Provenance> auto& provenance) {
  io.choice(provenance.tracer, Tracer::xla);
  io(provenance.title, provenance.framework, provenance.iteration_range, provenance.rank,
     provenance.tracer_cost_per_call, provenance.synthetic, provenance.timed_kernels);
  if (io.has_later_fields()) io(provenance.knows_sleeps);
  if (io.has_later_fields()) io(provenance.command);
  if (io.has_later_fields()) io(provenance.lists_memory);
}

void fields(auto& io, Is<Trial> auto& trial) {
  io(trial.strategy, trial.variant, trial.skipped, trial.pass_ns, trial.host_ns, trial.setup_ns, trial.latency_ns,
     trial.speedup, trial.low, trial.high, trial.samples, trial.verified, trial.pays_after_passes, trial.occupancy,
     trial.predicted_speedup);
  if (io.has_later_fields()) io(trial.urgent_jobs);
  io(trial.counters);
}

}  // namespace dispatchprobe::store
