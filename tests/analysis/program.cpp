#include "analysis/program.hpp"

#include <algorithm>
#include <stdexcept>

#include "analysis/analyze.hpp"
#include "formats/builder/call_names.hpp"

namespace dispatchprobe::test {
namespace {

constexpr Nanos to_start = 3_us;
constexpr Nanos between_operations = 1'200;
constexpr Nanos to_wake = 2_us;
constexpr std::uint64_t bytes_per_ns = 25;
constexpr Index made_up_streams = 40;
constexpr std::uint32_t made_up_sms = 132;

Gpu made_up_gpu() {
  return {.name = "Made-up GPU",
          .compute_major = 9,
          .compute_minor = 0,
          .sm_count = made_up_sms,
          .warp_size = 32,
          .max_threads_per_block = 1024,
          .max_threads_per_sm = 2048,
          .registers_per_block = 65536,
          .registers_per_sm = 65536,
          .shared_bytes_per_sm = 228 * 1024};
}

}  // namespace

Program::Program(Hardware hardware) : hardware_(hardware) {
  trace_.provenance.tracer_cost_per_call = 0;
  trace_.machine = {.driver_model = DriverModel::linux_native, .gpus = {made_up_gpu()}, .settings = CudaSettings{}};
  trace_.processes.push_back({.id = 100});
  trace_.threads.push_back({.id = 100});
  const StreamRole role = hardware.blocking_streams ? StreamRole::blocking : StreamRole::non_blocking;
  for (Index id = 0; id < made_up_streams; ++id)
    trace_.streams.push_back({.id = id, .role = id == 0 ? StreamRole::legacy_default : role});
}

NameId Program::intern(std::string_view name) {
  const auto place = static_cast<NameId>(std::ranges::find(trace_.names, name) - trace_.names.begin());
  if (place == trace_.names.size()) trace_.names.emplace_back(name);
  return place;
}

void Program::sleep(Nanos time, float others_busy) {
  trace_.provenance.knows_sleeps = true;
  trace_.sleeps.push_back({now_, now_ + time, thread_, others_busy});
  now_ += time;
}

void Program::switch_to_thread(Index thread) {
  while (trace_.threads.size() <= thread) trace_.threads.push_back({.id = 100 + std::ssize(trace_.threads)});
  thread_ = thread;
}

Call& Program::call(std::string_view name, Nanos time) {
  trace_.calls.push_back(
      {.start = now_, .end = now_ + time, .thread = thread_, .name = intern(name), .kind = call_kind(name)});
  now_ += time;
  return trace_.calls.back();
}

void Program::range(std::string_view name, const std::function<void()>& body, RangeKind kind) {
  const std::size_t index = trace_.ranges.size();
  trace_.ranges.push_back({.start = now_, .thread = thread_, .name = intern(name), .kind = kind});
  body();
  trace_.ranges[index].end = now_;
}

Nanos Program::all_done() const {
  Nanos done = 0;
  for (const auto& entry : stream_free_) done = std::max(done, entry.second);
  return done;
}

Operation& Program::place(Operation operation, Index stream, Nanos time, Nanos earliest) {
  Nanos free = stream_free_[stream];
  if (hardware_.blocking_streams) free = stream == 0 ? all_done() : std::max(free, stream_free_[0]);
  operation.start = std::max({now_ + to_start, free + between_operations, earliest});
  operation.end = operation.start + time;
  operation.stream = stream;
  operation.call = static_cast<Index>(trace_.calls.size() - 1);
  if (!hardware_.names_channels) operation.channel = no_index;
  stream_free_[stream] = operation.end;
  return trace_.operations.emplace_back(operation);
}

Operation& Program::kernel(Index stream, Nanos time, const Launch& launch) {
  call(launch.call, launch.call_time);
  const KernelShape shape{.grid = {launch.blocks, 1, 1},
                          .block = {launch.threads, 1, 1},
                          .registers = launch.registers,
                          .dynamic_shared_bytes = launch.shared_bytes};
  const auto shape_index = static_cast<Index>(std::ranges::find(trace_.shapes, shape) - trace_.shapes.begin());
  if (shape_index == trace_.shapes.size()) trace_.shapes.push_back(shape);

  const Index channel = stream % hardware_.compute_channels;
  const bool fills_gpu = launch.blocks >= made_up_sms;
  const Nanos earliest = std::max(channel_free_[channel], fills_gpu ? sms_free_ : 0) + between_operations;
  Operation& operation =
      place({.shape = shape_index, .channel = channel, .name = intern(launch.name)}, stream, time, earliest);
  operation.start += launch.delay;
  operation.end += launch.delay;
  stream_free_[stream] = operation.end;
  channel_free_[channel] = operation.start;
  if (fills_gpu) sms_free_ = operation.end;
  return operation;
}

void Program::graph(Index stream, int nodes, Nanos time, Nanos between) {
  call("cudaGraphLaunch", 8_us);
  Operation node = place({.name = intern("work"), .in_graph = true}, stream, time, 0);
  for (int index = 1; index < nodes; ++index) {
    node.start = node.end + between;
    node.end = node.start + time;
    trace_.operations.push_back(node);
  }
  stream_free_[stream] = node.end;
}

// Pageable memory moves at half the speed, and its copies return only when they are done.
void Program::copy(Index stream, std::uint64_t bytes, MemoryKind memory, CopyDirection direction) {
  call("cudaMemcpyAsync", 3_us);
  const bool up = direction == CopyDirection::to_device;
  const bool pageable = memory == MemoryKind::pageable;
  const Index channel = (up ? 100 : 200) + stream % hardware_.copy_channels;
  const Nanos time = 1_us + static_cast<Nanos>(bytes / bytes_per_ns) * (pageable ? 2 : 1);
  const Nanos earliest =
      std::max(channel_free_[channel], time > 10_us || engine_free_[direction] > now_ ? engine_free_[direction] : 0) +
      between_operations;
  const Operation& operation = place({.bytes = bytes,
                                      .channel = channel,
                                      .kind = OperationKind::copy,
                                      .direction = direction,
                                      .source = up ? memory : MemoryKind::device,
                                      .destination = up ? MemoryKind::device : memory},
                                     stream, time, earliest);
  channel_free_[channel] = operation.end;
  if (time > 10_us) engine_free_[direction] = operation.end;
  if (pageable) now_ = trace_.calls.back().end = operation.end + to_wake;
}

void Program::upload(Index stream, std::uint64_t bytes, MemoryKind memory) {
  copy(stream, bytes, memory, CopyDirection::to_device);
}
void Program::download(Index stream, std::uint64_t bytes, MemoryKind memory) {
  copy(stream, bytes, memory, CopyDirection::to_host);
}

void Program::memset(Index stream) {
  call("cudaMemsetAsync", 3_us);
  place({.kind = OperationKind::memset}, stream, 1_us, 0);
}

void Program::host_function(Index stream, Nanos time) {
  call("cudaLaunchHostFunc", 3_us).stream = hardware_.names_arguments ? stream : no_index;
  stream_free_[stream] = std::max(stream_free_[stream], now_) + time;
}

Index Program::record_event(Index stream) {
  call("cudaEventRecord", 1_us).stream = hardware_.names_arguments ? stream : no_index;
  const auto event = static_cast<Index>(trace_.calls.size() - 1);
  event_done_[event] = stream_free_[stream];
  return event;
}

void Program::wait_event(Index stream, Index event) {
  Call& wait = call("cudaStreamWaitEvent", 1_us);
  wait.stream = hardware_.names_arguments ? stream : no_index;
  wait.event_record = hardware_.names_arguments ? event : no_index;
  stream_free_[stream] = std::max(stream_free_[stream], event_done_[event]);
}

Call& Program::wait_until(std::string_view name, Nanos time) {
  return call(name, std::max(now_, time) + to_wake - now_);
}

void Program::sync(Index stream) {
  wait_until("cudaStreamSynchronize", stream_free_[stream]).stream = hardware_.names_arguments ? stream : no_index;
}
void Program::sync_event(Index event) {
  wait_until("cudaEventSynchronize", event_done_[event]).event_record = hardware_.names_arguments ? event : no_index;
}
void Program::sync_device() { wait_until("cudaDeviceSynchronize", all_done()); }
void Program::release() { wait_until("cudaFree", all_done() + 50_us); }

void Program::poll(Index stream) {
  while (now_ <= stream_free_[stream]) call("cudaStreamQuery", 2_us);
}

Program& Program::passes(int count, const std::function<void(Program&)>& body) {
  const Nanos start = now_;
  for (int pass = 0; pass < count; ++pass) {
    range("pass", [&] {
      body(*this);
      sync_device();
    });
  }
  pass_time_ = (now_ - start) / count;
  return *this;
}

Program& Program::with_trials(std::vector<Trial> others) {
  trace_.provenance.synthetic = true;
  trace_.provenance.iteration_range = "pass";
  trace_.trials = std::move(others);
  trace_.trials.insert(trace_.trials.begin(),
                       {.strategy = baseline_name, .pass_ns = pass_time_, .host_ns = pass_time_, .verified = true});
  return *this;
}

Trace Program::finish() const {
  Trace trace = trace_;
  std::ranges::stable_sort(trace.operations, {}, &Operation::start);
  return trace;
}

Report Program::report() const { return analysis::analyze(finish()); }

Launch few_blocks(std::uint32_t blocks) { return {.blocks = blocks}; }

const Finding* find(const Report& report, std::string_view code) {
  const auto found = std::ranges::find(report.findings, code, &Finding::code);
  return found == report.findings.end() ? nullptr : &*found;
}

std::vector<std::string> problems(const Report& report) {
  std::vector<std::string> codes;
  for (const Finding& finding : report.findings) {
    if (finding.level == Level::problem) codes.push_back(finding.code);
  }
  return codes;
}

double booked(const Report& report, Cause cause) {
  const Window& window = report.windows.at(0);
  const auto entry = std::ranges::find(window.ledger, cause, &LedgerEntry::cause);
  return entry == window.ledger.end()
             ? 0
             : static_cast<double>(entry->ns) / static_cast<double>(window.end_ns - window.start_ns);
}

std::int64_t number(const Finding& finding, std::string_view evidence_key) {
  for (const auto& [key, value] : finding.evidence) {
    if (key == evidence_key) return std::get<std::int64_t>(value);
  }
  throw std::out_of_range(finding.code + " has no evidence named " + std::string(evidence_key));
}

}  // namespace dispatchprobe::test
