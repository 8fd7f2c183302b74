#include "twin/work.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/occupancy.hpp"

namespace dispatchprobe::twin {
namespace {

constexpr std::uint64_t state_bytes = 8;
constexpr std::uint64_t largest_piece = 256 * kibibyte;  // of a run that strategies might merge
constexpr std::uint64_t widest_run = 64 * mebibyte;
constexpr std::uint32_t most_registers = 255;

bool can_be_repeated(const Operation& operation) {
  if (operation.bytes == no_bytes || operation.bytes == 0) return false;
  if (operation.source == MemoryKind::managed || operation.destination == MemoryKind::managed) return false;
  return operation.kind == OperationKind::memset || analysis::crosses_host_link(operation) ||
         operation.direction == CopyDirection::on_device;
}

std::uint32_t within(double count, double most) { return static_cast<std::uint32_t>(std::clamp(count, 1.0, most)); }

}  // namespace

WorkMaker::WorkMaker(const analysis::Graph& graph, const Excerpt& excerpt, Pace pace, Plan& plan)
    : graph_(graph), pace_(pace), plan_(plan), crowding_(find_crowding(graph, excerpt)) {}

Slice WorkMaker::slice(Lane lane, Role role, Memory memory, std::uint64_t offset, std::uint64_t bytes) {
  static constexpr auto role_names = spelt("data", "spare", "upload", "download");
  const auto [entry, is_new] = buffers_.try_emplace({lane, role, memory}, static_cast<Index>(plan_.buffers.size()));
  if (is_new) {
    const std::size_t number = lane_numbers_.try_emplace(lane, lane_numbers_.size()).first->second;
    plan_.buffers.push_back({fmt::format("{}{}-{}", memory == Memory::pageable ? "pageable-" : "",
                                         role_names.at(static_cast<std::size_t>(role)), number),
                             memory});
  }
  Buffer& buffer = plan_.buffers[entry->second];
  buffer.bytes = std::max(buffer.bytes, offset + bytes);
  return {entry->second, offset, bytes};
}

Kernel WorkMaker::make_kernel(Index task, Lane lane) {
  const analysis::Task& recorded = graph_.tasks[task];
  const Operation& operation = graph_.operation(recorded);
  Kernel kernel{.tag = static_cast<std::uint32_t>(names_.size()),
                .writes = {slice(lane, Role::data, Memory::device, 0, state_bytes)},
                .duration = analysis::span_of(operation).length(),
                .whole_launch = true};
  names_.push_back(operation.kind == OperationKind::kernel && !operation.whole_graph
                       ? analysis::short_name(graph_.trace.names[operation.name])
                       : "");
  if (operation.shape != no_index) {
    const KernelShape& shape = graph_.trace.shapes[operation.shape];
    kernel.grid = within(analysis::blocks_of(shape), 0x7FFFFFFF);
    kernel.block = within(analysis::threads_of(shape), 1024);
    kernel.shared_bytes = static_cast<std::uint32_t>(
        std::min(gibibyte, std::uint64_t{shape.static_shared_bytes} + shape.dynamic_shared_bytes));
    kernel.registers = std::min(shape.registers.value_or(0), most_registers);
  }
  if (pace_ == Pace::untraced) kernel.duration = std::max<Nanos>(0, kernel.duration - tracer_per_kernel);
  const auto crowded = crowding_.find(task);
  const Crowding crowding = crowded == crowding_.end() ? Crowding{} : crowded->second;
  if (crowding.beside) kernel.registers = 0;
  kernel.grid = crowding.most_blocks.value_or(kernel.grid);
  kernel.duration = std::max<Nanos>(0, kernel.duration - crowding.behind);
  crowded_ += crowding.most_blocks || 10 * crowding.behind > kernel.duration ? 1 : 0;

  const auto edges = graph_.edges_of(task);
  if (edges.empty() || edges.front().link != analysis::Link::stream) return kernel;
  const analysis::Task& before = graph_.tasks[edges.front().from];
  const Nanos gap = operation.start - graph_.operation(before).end;
  if (edges.front().overlaps) {
    kernel.early_start = graph_.could_launch_early(before, recorded);
    kernel.duration = std::max<Nanos>(0, kernel.duration + std::min<Nanos>(0, gap + crowding.behind));
  } else if (pace_ == Pace::recorded) {
    kernel.duration += std::clamp<Nanos>(gap, 0, graph_.tracer_between(before, recorded));
  }
  return kernel;
}

// The pieces of a run lie apart, so that merging them costs the packing that real ones may need.
Copy WorkMaker::make_copy(const Operation& operation, std::uint64_t bytes, Lane lane) {
  Run& run = runs_[lane];
  const bool continues = run.direction == operation.direction && bytes <= largest_piece && run.next_offset < widest_run;
  const std::uint64_t offset = continues ? run.next_offset : 0;
  run = {bytes <= largest_piece ? operation.direction : CopyDirection::unknown, offset + 2 * bytes};
  const Slice data = slice(lane, Role::data, Memory::device, offset, bytes);
  const Memory host = analysis::is_pageable(operation) ? Memory::pageable : Memory::pinned;
  switch (operation.direction) {
    case CopyDirection::to_device: return {slice(lane, Role::upload, host, offset, bytes), data};
    case CopyDirection::to_host: return {data, slice(lane, Role::download, host, offset, bytes)};
    default: return {data, slice(lane, Role::spare, Memory::device, offset, bytes)};
  }
}

Action WorkMaker::make(Index task, Lane lane) {
  const Operation& operation = graph_.operation(graph_.tasks[task]);
  const bool is_real = operation.kind != OperationKind::kernel && can_be_repeated(operation);
  if (!is_real || operation.kind == OperationKind::memset) runs_.erase(lane);
  if (!is_real) {
    stand_ins_ += operation.kind == OperationKind::kernel ? 0 : 1;
    return make_kernel(task, lane);
  }
  if (operation.kind == OperationKind::memset)
    return Memset{slice(lane, Role::data, Memory::device, 0, operation.bytes)};
  const std::uint64_t piece = operation.bytes / std::max(1U, operation.copy_count);
  const bool is_batch = operation.copy_count > 1 && !graph_.tasks[task].in_graph && piece > 0 &&
                        piece <= largest_piece && 2 * operation.bytes < widest_run &&
                        plan_.streams[lane.stream].kind != StreamKind::legacy;
  if (!is_batch) return make_copy(operation, operation.bytes, lane);
  runs_.erase(lane);
  CopyBatch batch;
  while (batch.copies.size() < operation.copy_count) batch.copies.push_back(make_copy(operation, piece, lane));
  return batch;
}

HostWork WorkMaker::host_work(Nanos duration) {
  names_.emplace_back();
  return {static_cast<std::uint32_t>(names_.size() - 1), duration};
}

// Its size is not recorded. A small one is quick to allocate, and the step's pace makes up the recorded time.
Index WorkMaker::new_scratch_buffer(std::size_t number) {
  plan_.buffers.push_back({.name = fmt::format("scratch-{}", number), .bytes = kibibyte, .transient = true});
  return static_cast<Index>(plan_.buffers.size() - 1);
}

}  // namespace dispatchprobe::twin
