#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"
#include "model/counters.hpp"
#include "model/machine.hpp"
#include "model/trial.hpp"

namespace dispatchprobe {

// Records number in the millions, so they mark an absent fact with a sentinel and refer to each other by index.
using Index = std::uint32_t;
inline constexpr Index no_index = std::numeric_limits<Index>::max();
inline constexpr Nanos no_time = std::numeric_limits<Nanos>::min();
inline constexpr std::uint64_t no_bytes = std::numeric_limits<std::uint64_t>::max();

using NameId = std::uint32_t;  // into Trace::names
inline constexpr NameId no_name = 0;

enum class OperationKind : std::uint8_t { kernel, copy, memset };
enum class CopyDirection : std::uint8_t { unknown, to_device, to_host, on_device, peer, on_host };
enum class MemoryKind : std::uint8_t { unknown, pageable, pinned, device, managed };

// How a kernel was launched. Launches share shapes, so each is stored once.
struct KernelShape {
  std::array<std::uint32_t, 3> grid{};
  std::array<std::uint32_t, 3> block{};
  std::optional<std::uint32_t> registers;  // a thread
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t dynamic_shared_bytes = 0;  // holds the sum where the source does not tell the two apart
  std::optional<std::uint32_t> carve_out_percent;
  std::uint32_t cluster_blocks = 0;  // 0: no clusters
  std::uint32_t max_active_clusters = 0;
  int sm_limit = 0;                          // of its stream's green context, set by the builder; 0: the whole GPU
  std::optional<std::uint32_t> local_bytes;  // a thread

  bool operator==(const KernelShape&) const = default;
};

// Work on the GPU.
struct Operation {
  Nanos start = 0;
  Nanos end = 0;
  Nanos queued = no_time;     // written to the driver's command buffer
  Nanos submitted = no_time;  // that buffer handed to the GPU
  std::uint64_t bytes = no_bytes;
  Index stream = no_index;  // always set
  Index call = no_index;    // the call that issued it; a graph launch issues many
  Index shape = no_index;
  Index channel = no_index;  // the hardware channel's id on its device
  NameId name = no_name;     // a kernel's demangled name
  std::uint32_t copy_count = 1;
  OperationKind kind = OperationKind::kernel;
  CopyDirection direction = CopyDirection::unknown;
  MemoryKind source = MemoryKind::unknown;
  MemoryKind destination = MemoryKind::unknown;
  std::uint8_t group = 0;  // a collective's, into Trace::groups
  bool in_graph = false;
  bool migration = false;    // managed memory that the driver moved on demand
  bool whole_graph = false;  // stands for a whole launch of a graph whose nodes were not traced; its kind is kernel
};

// Work that the tracer saw issued, but never got GPU times for: the process was killed, or the GPU faulted.
struct UntimedOperation {
  Operation operation;    // without times or shape
  bool finished = false;  // the program waited for it, or later work in its stream ran
};

// Runtime, driver and HIP calls, as one set.
enum class CallKind : std::uint8_t {
  other,
  launch,
  copy_async,
  copy_blocking,
  memset,
  graph_launch,
  graph_capture,  // begins or ends one
  graph_instantiate,
  graph_update,
  host_function,
  event_record,
  stream_wait,
  event_sync,
  stream_sync,
  device_sync,
  query,  // of a stream or an event
  allocate,
  release,
  pool_allocate,
  pool_release,
  load_module,
  create_context,
};

// A CUDA call on a host thread. Calls nested inside it are folded into it, so a thread's calls never overlap.
struct Call {
  Nanos start = 0;
  Nanos end = 0;
  Index thread = no_index;        // always set
  NameId name = no_name;          // without version or per-thread suffixes
  Index stream = no_index;        // for host_function, event_record, stream_wait, stream_sync and query, where known
  Index event_record = no_index;  // for stream_wait and event_sync: the call that recorded the event, where known
  Index stack = no_index;
  CallKind kind = CallKind::other;
  bool failed = false;  // it returned an error, or "not ready"; only our own tracer records this
};

enum class StreamRole : std::uint8_t { unknown, blocking, non_blocking, legacy_default };

struct Stream {
  Index process = 0;
  int device = 0;        // Gpu::id
  std::uint64_t id = 0;  // as the recording tool shows it
  StreamRole role = StreamRole::unknown;
  int priority = 0;
};

struct Thread {
  Index process = 0;
  std::int64_t id = 0;
};

struct Process {
  std::int64_t id = 0;
  std::string name;
};

enum class RangeKind : std::uint8_t { annotation, framework_operator, profiler_step };

// A named span of a host thread: an NVTX range or a framework's operator.
struct Range {
  Nanos start = 0;
  Nanos end = 0;
  Index thread = no_index;  // always set
  NameId name = no_name;
  RangeKind kind = RangeKind::annotation;
};

// `unrecorded`: the process of its thread had GPU records switched off, so its calls there have no operations.
enum class OverheadKind : std::uint8_t { tracer, loading, command_buffer_full, page_faults, unrecorded };

struct Overhead {
  Nanos start = 0;
  Nanos end = 0;
  Index thread = no_index;
  OverheadKind kind = OverheadKind::tracer;
};

struct Frame {
  NameId function = no_name;
  NameId file = no_name;
  std::uint32_t line = 0;  // 0: unknown
  bool python = false;
  NameId source = no_name;  // the line's text; this and the next only for the innermost Python frame
  NameId callee = no_name;  // the library's function that the line called, such as "torch.save"
};

// Innermost frame first, starting at the program's own code. Any Python frames come after the native ones.
using Stack = std::vector<Frame>;

// The frame that says where the program was: its own innermost Python line, if it has one. Null for no frames.
inline const Frame* site_frame(const Stack& stack) {
  for (const Frame& frame : stack) {
    if (frame.python) return &frame;
  }
  return stack.empty() ? nullptr : &stack.front();
}

// Where a submitting thread, or the Python thread that drives one, was at one instant.
struct HostSample {
  Nanos time = 0;
  Index thread = no_index;  // always set
  Index stack = no_index;   // always set
  bool drives = false;      // threads that run no Python of their own were working for this one
};

// A submitting thread was blocked: in a timer, a lock, a queue, a socket or a read. It may overlap the thread's calls.
// Our own tracer polls, so its edges are good to about a millisecond.
struct Sleep {
  Nanos start = 0;
  Nanos end = 0;
  Index thread = no_index;  // always set
  float others_busy = -1;   // cores that the program's other threads and children kept busy meanwhile; < 0: unknown
};

enum class Metric : std::uint8_t {
  process_cpu,               // cores kept busy
  process_cpu_wait,          // 0 to 1: the most that a submitting thread was ready to run but had no core
  process_memory,            // resident bytes
  process_disk_read,         // bytes a second
  process_disk_write,        // bytes a second
  machine_cpu,               // 0 to 1, over all cores
  machine_memory_available,  // bytes
  machine_disk_read,         // bytes a second
  machine_disk_write,        // bytes a second
  gpu_utilization,           // 0 to 1
  gpu_memory_used,           // bytes, by all processes
  gpu_sm_clock,              // MHz
  gpu_memory_clock,          // MHz
  gpu_power,                 // watts
  gpu_clock_reasons,         // NVML's bit mask of what holds the clocks down
  gpu_memory_allocated,      // bytes, by this process since the capture began
};
constexpr auto enum_names(Metric /*tag*/) {
  return spelt("process_cpu", "process_cpu_wait", "process_memory", "process_disk_read", "process_disk_write",
               "machine_cpu", "machine_memory_available", "machine_disk_read", "machine_disk_write", "gpu_utilization",
               "gpu_memory_used", "gpu_sm_clock", "gpu_memory_clock", "gpu_power", "gpu_clock_reasons",
               "gpu_memory_allocated");
}

// The system's state: a rate over the span, or a level at its end.
struct Reading {
  Nanos start = 0;
  Nanos end = 0;
  double value = 0;
  Index process = 0;  // the one that took it
  int device = 0;     // for the gpu_ metrics
  Metric metric = Metric::process_cpu;
};

// What one GPU's counters showed.
struct CounterTrack {
  Index process = no_index;  // whose number for the device this is; none where all agree on it
  int device = 0;
  std::vector<CounterSample> samples;  // by start, and never overlapping
};

enum class MemorySpace : std::uint8_t { device, pinned, managed, host };
constexpr auto enum_names(MemorySpace /*tag*/) { return spelt("device", "pinned", "managed", "host"); }

constexpr std::optional<MemorySpace> space_of(MemoryKind kind) {
  if (kind == MemoryKind::pinned) return MemorySpace::pinned;
  if (kind == MemoryKind::managed) return MemorySpace::managed;
  return kind == MemoryKind::device ? std::optional(MemorySpace::device) : std::nullopt;
}

// An allocation or a release. For the host heap, the sum of those of one stack over a short time.
struct MemoryChange {
  Nanos time = 0;
  std::int64_t bytes = 0;  // below 0 for a release
  Nanos allocated = 0;     // this and the next two are the allocation's, in a release too, where they are known
  Index thread = no_index;
  Index stack = no_index;
  Index process = 0;
  int device = 0;
  MemorySpace space = MemorySpace::device;
};

enum class Tracer : std::uint8_t { dispatchprobe, nsight_systems, kineto, xla };
constexpr auto enum_names(Tracer /*tag*/) { return spelt("dispatchprobe", "nsight-systems", "kineto", "xla"); }
constexpr bool is_frameworks_own(Tracer tracer) { return tracer == Tracer::kineto || tracer == Tracer::xla; }

// What is known of a recording beside its records.
struct Provenance {
  Tracer tracer = Tracer::dispatchprobe;
  std::string title;            // "h2d-k-d2h · 6 streams", a command line or a file's name
  std::string framework;        // what issued the work: "pytorch", "jax", "cupy" or "numba"; else empty
  std::string iteration_range;  // the range that marks each iteration, where the recorder knows it
  std::optional<int> rank;
  std::optional<Nanos> tracer_cost_per_call;  // where it was calibrated on the recording machine
  bool synthetic = false;           // a `run`: each iteration is a pass, which the baseline trial timed with no tracer
  bool timed_kernels = false;       // they spin for a set time, so their shape does not decide how long they take
  bool knows_sleeps = false;        // a submitting thread was running, or ready to, wherever it has no Sleep
  std::string command;              // quoted for a shell; empty if it is long or may hold a secret
  std::optional<int> ranks_in_job;  // where another profiler's file says; it is not stored
  bool lists_memory = false;        // it was recorded with --memory
};

// One recording. Times count from its start. Operations, calls, ranges and overheads are each sorted by start;
// of two ranges that start together, the outer comes first.
struct Trace {
  Provenance provenance;
  Machine machine;
  std::vector<Trial> trials;

  std::vector<std::string> names{""};   // printable, so safe to show
  std::vector<std::string> groups{""};  // the ranks that run collectives together, as the framework lists them
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  std::vector<KernelShape> shapes;
  std::vector<Stack> stacks;
  std::vector<Operation> operations;
  std::vector<UntimedOperation> untimed;  // in the order of issue
  std::vector<Call> calls;
  std::vector<Range> ranges;
  std::vector<Overhead> overheads;
  std::vector<HostSample> host_samples;  // sorted by time
  std::vector<Sleep> sleeps;             // sorted by start; those of one thread never overlap
  std::vector<Reading> readings;         // sorted by start
  std::vector<CounterTrack> counters;
  std::vector<MemoryChange> memory;  // sorted by time

  Nanos origin = 0;                   // time 0, on the tracer's clock
  std::uint64_t skipped_records = 0;  // damaged, or dropped by the tracer
  bool complete = true;
  std::vector<std::string> warnings;
};

}  // namespace dispatchprobe
