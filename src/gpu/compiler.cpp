#include "gpu/compiler.hpp"

#include <algorithm>

#include "gpu/copy_shapes.hpp"
#include "gpu/graph_runner.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::gpu {
namespace {

bool may_block(const Plan& plan, const Step& step) {
  const auto is_pageable = [&](const Slice& side) { return plan.buffers[side.buffer].memory == Memory::pageable; };
  if (const auto* copy = step.as<Copy>()) return is_pageable(copy->from) || is_pageable(copy->to);
  return step.stream == no_index || step.as<Sync>() != nullptr || step.as<Conditional>() != nullptr;
}

}  // namespace

// Streams are made in the plan's order, because the driver deals them to its channels in the order of their making.
Compiler::Compiler(Context& context, const Plan& plan, PassKind kind)
    : context_(context), plan_(plan), kind_(kind), launches_(context, plan, kind) {
  for (Index stream = 0; stream < plan.streams.size(); ++stream)
    streams_.push_back(context.stream(stream, plan.streams[stream]));
  for (const Buffer& buffer : plan.buffers) buffers_.push_back(&context.buffer(buffer));
}

command::Thread Compiler::compile_thread(const Steps& steps) {
  command::Thread thread{compile(steps, events_, false)};
  ++threads_compiled_;
  std::vector<CUstream> unfinished;
  for (const command::Command& next : thread.steps) {
    const auto* wait = std::get_if<command::HostWait>(&next.action);
    if (wait != nullptr && wait->event == nullptr && next.stream == nullptr) unfinished.clear();
    if (next.stream == nullptr) continue;
    std::erase(unfinished, next.stream);
    if (wait == nullptr || wait->event != nullptr) unfinished.push_back(next.stream);
  }
  for (CUstream stream : unfinished) thread.closing.push_back({stream, command::HostWait{}});
  return thread;
}

command::Commands Compiler::compile(const Steps& steps, std::map<Index, command::Event*>& events, bool in_graph) {
  Target target{.events = &events, .in_graph = in_graph};
  for (const Step& step : steps) {
    target.stream = step.stream == no_index ? nullptr : streams_[step.stream];
    const bool is_default = target.stream == CU_STREAM_LEGACY || target.stream == CU_STREAM_PER_THREAD;
    if (in_graph && (is_default || plan_.threads.size() > 1)) {
      target.stream = context_.capture_stream(threads_compiled_, is_default ? no_index : step.stream);
    }
    const std::size_t first = target.commands.size();
    std::visit([&](const auto& action) { this->compile(target, action); }, step.action);
    if (kind_ != PassKind::timed || in_graph) continue;
    target.commands[first].pace = step.pace;
    target.commands[first].may_block = may_block(plan_, step);
    const auto* sync = step.as<Sync>();
    if (sync != nullptr && sync->implied && first > 0)
      target.commands[first - 1].starts_clock =
          std::holds_alternative<command::Transfer>(target.commands[first - 1].action);
  }
  return std::move(target.commands);
}

void Compiler::delay_in(PassKind kind, Target& target) {
  if (kind_ == kind) target.add(launches_.make_delay());
}

command::Event* Compiler::new_event() {
  command::Event& event = event_storage_.emplace_back();
  context_.driver().cuEventCreate(&event.handle, CU_EVENT_DISABLE_TIMING);
  event_owner_.add([this, handle = event.handle] { context_.driver().cuEventDestroy.unchecked(handle); });
  return &event;
}

command::Event* Compiler::event_of(Target& target, Index event) {
  command::Event*& known = (*target.events)[event];
  if (known == nullptr) known = new_event();
  return known;
}

command::Place Compiler::place_of(const Slice& slice) const { return {buffers_[slice.buffer], slice.offset}; }

Bytes Compiler::host_bytes(const Slice& slice) const {
  return {buffers_[slice.buffer]->on_host() + slice.offset, slice.bytes};
}

void Compiler::compile(Target& target, const Kernel& kernel) {
  if (kernel.body != Body::timed) delay_in(PassKind::slow_kernels, target);  // timed ones delay themselves
  target.add(launches_.make(kernel));
}

void Compiler::compile(Target& target, const KernelChain& chain) { target.add(launches_.make(chain)); }

void Compiler::compile(Target& target, const Copy& copy) {
  delay_in(PassKind::slow_copies, target);
  const command::Transfer transfer{direction_of(plan_, copy), place_of(copy.from), place_of(copy.to), copy.from.bytes};
  if (!copy.tile) return target.add(transfer);
  target.add(command::TileTransfer{std::make_shared<CUDA_MEMCPY3D>(
      copy_shape(transfer.direction, transfer.from.address(), transfer.to.address(), *copy.tile))});
}

void Compiler::compile(Target& target, const CopyBatch& batch) {
  if (batch.mover == Mover::host) {
    command::HostMoves moves;
    for (const Copy& copy : batch.copies) {
      for (const Copy& row : rows_of(copy)) moves.moves.emplace_back(host_bytes(row.from), host_bytes(row.to).data());
    }
    return target.add(std::move(moves));
  }
  delay_in(PassKind::slow_copies, target);
  batch.mover == Mover::kernel ? target.add(launches_.make_mover(batch.copies)) : add_batch_call(target, batch);
}

void Compiler::add_batch_call(Target& target, const CopyBatch& batch) {
  if (!context_.driver().batch_copy_12 && !context_.driver().batch_copy_13) {
    throw Unsupported("batch copies need a driver for CUDA 12.8 or later");
  }
  const unsigned flags = batch.mover == Mover::batch_call_overlapping ? CU_MEMCPY_FLAG_PREFER_OVERLAP_WITH_COMPUTE
                                                                      : CU_MEMCPY_FLAG_DEFAULT;
  command::Batch plain{.flags = flags};
  command::TileBatch tiled;
  for (const Copy& copy : batch.copies) {
    const CUdeviceptr from = place_of(copy.from).address();
    const CUdeviceptr to = place_of(copy.to).address();
    if (copy.tile) {
      tiled.tiles.push_back(batched_shape(from, to, *copy.tile, flags));
      continue;
    }
    plain.sources.push_back(from);
    plain.targets.push_back(to);
    plain.sizes.push_back(copy.from.bytes);
  }
  tiled.tiles.empty() ? target.add(std::move(plain)) : target.add(std::move(tiled));
}

void Compiler::compile(Target& target, const Memset& memset) {
  delay_in(PassKind::slow_copies, target);
  target.add(command::Fill{place_of(memset.target), memset.value, memset.target.bytes, memset.fills_words()});
}

void Compiler::compile(Target& target, const RecordEvent& record) {
  target.add(command::Record{event_of(target, record.event)});
}

void Compiler::compile(Target& target, const WaitEvent& wait) {
  target.add(command::Wait{event_of(target, wait.event)});
}

void Compiler::compile(Target& target, const Sync& sync) {
  target.add(command::HostWait{sync.event == no_index ? nullptr : event_of(target, sync.event)});
}

void Compiler::compile(Target& target, const Flush& /*flush*/) { target.add(command::Query{}); }

void Compiler::compile(Target& target, const HostWork& work) {
  if (kind_ == PassKind::timed) return target.add(command::HostTask{work.duration});
  const bool slow = kind_ == PassKind::slow_kernels && !work.writes.empty();
  command::HostTask task{slow ? launches_.delay() : 0, &host_journal_, work_seed(work.tag, 0)};
  for (const Slice& slice : work.reads) task.reads.push_back(host_bytes(slice));
  for (const Slice& slice : work.writes) task.writes.push_back(host_bytes(slice));
  target.add(std::move(task));
}

void Compiler::compile(Target& target, const Allocate& allocate) {
  if (allocate.pooled) context_.keep_pool_memory();
  const std::uint64_t bytes = plan_.buffers[allocate.buffer].bytes;
  target.add(command::Acquire{buffers_[allocate.buffer], bytes, allocate.pooled});
  if (kind_ == PassKind::timed) return;
  // Fresh memory holds anything, and the CPU reading takes it as zeros.
  target.add(command::Fill{.target = {buffers_[allocate.buffer]}, .bytes = bytes});
  if (!allocate.pooled) target.add(command::HostWait{});
}

void Compiler::compile(Target& target, const Release& release) {
  target.add(command::GiveBack{buffers_[release.buffer], release.pooled});
}

void Compiler::compile(Target& target, const Stopwatch& stopwatch) { target.add(stopwatch); }

void Compiler::add_graph(Target& target, GraphBuild build, GraphRefresh refresh, command::Commands body) {
  auto graph = std::make_shared<command::GraphRunner>(context_, build, refresh, std::move(body), new_event()->handle);
  const Nanos start = platform::steady_time();
  graph->prepare();
  if (refresh != GraphRefresh::instantiate)
    graph_building_ns_ += platform::steady_time() - start;  // else every pass pays for it
  target.add(command::Replay{std::move(graph)});
}

void Compiler::compile(Target& target, const Graph& graph) {
  std::map<Index, command::Event*> events;
  add_graph(target, graph.build, graph.refresh, compile(graph.body, events, true));
}

void Compiler::compile(Target& target, const Conditional& conditional) {
  const bool in_graph = target.in_graph || conditional.in_graph;
  command::Branch branch{launches_.kernel_address(conditional.condition.flag),
                         conditional.condition.mask,
                         conditional.loops,
                         conditional.check_every,
                         in_graph ? nullptr : launches_.pinned_word(),
                         compile(conditional.body, *target.events, in_graph)};
  if (target.in_graph || !conditional.in_graph) return target.add(std::move(branch));
  constexpr int first_with_conditional_nodes = 12040;
  if (context_.driver().version < first_with_conditional_nodes)
    throw Unsupported("conditional nodes need a driver for CUDA 12.4 or later");
  context_.function(Module::conditional, "set_condition");  // loading it is no part of building the graph
  command::Commands body;
  CUstream stream = branch.body.front().stream;
  body.push_back({stream, std::move(branch)});
  add_graph(target, GraphBuild::manual, GraphRefresh::never, std::move(body));
}

}  // namespace dispatchprobe::gpu
