#include "measure/messages.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

// Unpacking the whole struct makes a field that is missing here a compile error.
#define DISPATCHPROBE_SENT_AS(Type, ...)                                                           \
  template <typename Archive>                                                                      \
  void serialize(Archive& archive, Type& whole) { /* NOLINT(bugprone-macro-parentheses): a type */ \
    auto& [__VA_ARGS__] = whole;                                                                   \
    archive(__VA_ARGS__);                                                                          \
  }

namespace dispatchprobe {

template <typename Archive>
void serialize(Archive& /*archive*/, Flush& /*empty*/) {}

DISPATCHPROBE_SENT_AS(Buffer, name, memory, bytes, result, transient)
DISPATCHPROBE_SENT_AS(Slice, buffer, offset, bytes)
DISPATCHPROBE_SENT_AS(PlanStream, kind, priority)
DISPATCHPROBE_SENT_AS(Condition, flag, mask)
DISPATCHPROBE_SENT_AS(Kernel, tag, body, grid, block, shared_bytes, reads, writes, duration, whole_launch, registers,
                      early_start, argument_changes, guard, counts_down, rounds, roots, schedule, many_registers,
                      divergent)
DISPATCHPROBE_SENT_AS(KernelChain, joining, kernels, repeat_while)
DISPATCHPROBE_SENT_AS(Tile, row_bytes, rows, layers, from_pitch, from_rows, to_pitch, to_rows)
DISPATCHPROBE_SENT_AS(Copy, from, to, tile)
DISPATCHPROBE_SENT_AS(CopyBatch, mover, copies)
DISPATCHPROBE_SENT_AS(Memset, target, value)
DISPATCHPROBE_SENT_AS(RecordEvent, event)
DISPATCHPROBE_SENT_AS(WaitEvent, event)
DISPATCHPROBE_SENT_AS(Sync, event, implied)
DISPATCHPROBE_SENT_AS(HostWork, tag, duration, reads, writes)
DISPATCHPROBE_SENT_AS(Allocate, buffer, pooled)
DISPATCHPROBE_SENT_AS(Release, buffer, pooled)
DISPATCHPROBE_SENT_AS(Stopwatch, stop, job)
DISPATCHPROBE_SENT_AS(Graph, build, refresh, body)
DISPATCHPROBE_SENT_AS(Conditional, loops, condition, in_graph, check_every, body)
DISPATCHPROBE_SENT_AS(Step, stream, action, line, pace)
DISPATCHPROBE_SENT_AS(Plan, environment, buffers, streams, events, threads, launch_floor)
DISPATCHPROBE_SENT_AS(PassTimes, pass_ns, host_ns, latency_ns, urgent_jobs)
DISPATCHPROBE_SENT_AS(Gpu, id, name, compute_major, compute_minor, sm_count, warp_size, max_threads_per_block,
                      max_threads_per_sm, max_blocks_per_sm, registers_per_block, registers_per_sm,
                      shared_bytes_per_block, shared_bytes_per_block_opt_in, shared_bytes_per_sm,
                      reserved_shared_bytes_per_block, async_engines, integrated, memory_bytes)
DISPATCHPROBE_SENT_AS(Machine, os, cpu, driver_model, vendor, driver_version, cuda_version, gpus, settings,
                      pending_driver_model, hardware_scheduling)
DISPATCHPROBE_SENT_AS(GpuSetup, uuid, pci_address, mig_profile, mps, driver_model, pending_driver_model,
                      hardware_scheduling, drives_display)
DISPATCHPROBE_SENT_AS(Survey, machine, setups, cpu_quota)
DISPATCHPROBE_SENT_AS(Measurement, value, noise, evidence, lack)
DISPATCHPROBE_SENT_AS(CounterValues, steps)
DISPATCHPROBE_SENT_AS(CounterSample, start, end, values, shared)

}  // namespace dispatchprobe

namespace dispatchprobe::measure::message {

template <typename Archive, typename Empty>
  requires std::is_empty_v<Empty>
void serialize(Archive& /*archive*/, Empty& /*empty*/) {}

DISPATCHPROBE_SENT_AS(Start, device, may_take_exclusive_gpu, recording)
DISPATCHPROBE_SENT_AS(Load, plan, name, expected_checksum)
DISPATCHPROBE_SENT_AS(Time, plans, turns)
DISPATCHPROBE_SENT_AS(Calibrate, recording)
DISPATCHPROBE_SENT_AS(Record, plan, passes)
DISPATCHPROBE_SENT_AS(Measure, probe, device, same_direction)
DISPATCHPROBE_SENT_AS(StartCounters, uuid, device, interval)
DISPATCHPROBE_SENT_AS(PollCounters, last)
DISPATCHPROBE_SENT_AS(CountersStarted, uuid, clock_offset)
DISPATCHPROBE_SENT_AS(CounterBatch, samples, lost, processes)
DISPATCHPROBE_SENT_AS(NoCounters, lack, reason)
DISPATCHPROBE_SENT_AS(Started, machine, free_device_bytes)
DISPATCHPROBE_SENT_AS(Loaded, number, verified, first_pass_ns, setup_ns, occupancy)
DISPATCHPROBE_SENT_AS(Timed, passes)
DISPATCHPROBE_SENT_AS(TracerCost, runtime_launch, driver_launch)
DISPATCHPROBE_SENT_AS(Declined, reason, gpu_is_exclusive)
DISPATCHPROBE_SENT_AS(Failed, code, message)
#undef DISPATCHPROBE_SENT_AS

namespace {

template <typename Message>
std::string to_bytes(const Message& message) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(message);
  return bytes.str();
}

template <typename Message>
Message from_bytes(const std::string& bytes) {
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive archive(stream);
  Message message;
  archive(message);
  return message;
}

}  // namespace

std::string encode(const Request& request) { return to_bytes(request); }
std::string encode(const Reply& reply) { return to_bytes(reply); }
Request decode_request(const std::string& bytes) { return from_bytes<Request>(bytes); }
Reply decode_reply(const std::string& bytes) { return from_bytes<Reply>(bytes); }

}  // namespace dispatchprobe::measure::message
