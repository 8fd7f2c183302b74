#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/enum_names.hpp"
#include "base/units.hpp"
#include "model/machine.hpp"
#include "model/trace.hpp"

// A host program as plain data. One pass runs every thread's steps and then waits for the GPU.
// Repeats are written out, so a step is issued at most once a pass unless it is inside a Conditional.
namespace dispatchprobe {

enum class Memory { device, pinned, write_combined, pageable };
constexpr auto enum_names(Memory /*tag*/) { return spelt("device", "pinned", "write-combined", "pageable"); }

struct Buffer {
  std::string name;  // unique; it also seeds the contents that verification starts from
  Memory memory = Memory::device;
  std::uint64_t bytes = 0;
  bool result = false;     // its final contents count, so no strategy may leave it unwritten
  bool transient = false;  // exists only between an Allocate and a Release
};

struct Slice {
  Index buffer = no_index;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  std::uint64_t end() const { return offset + bytes; }
  bool operator==(const Slice&) const = default;
};

enum class StreamKind { non_blocking, blocking, legacy, per_thread };
constexpr auto enum_names(StreamKind /*tag*/) { return spelt("non-blocking", "blocking", "legacy", "per-thread"); }

struct PlanStream {
  StreamKind kind = StreamKind::non_blocking;
  int priority = 0;  // as CUDA counts: lower is more urgent
};

// Holds while the 4-byte word in device memory has any bit of the mask set.
struct Condition {
  Slice flag;
  std::uint32_t mask = ~0U;
};

enum class Body {
  timed,       // each block spins for the duration; its reads and writes stand for a real kernel's
  map,         // real arithmetic: writes[0][i] = f(reads[0][i]), `rounds` multiply-adds an element
  uneven,      // the same, in items of which a few cost far more
  tree_seed,   // starts a traversal: writes[0] is its state and queue, writes[1] its total
  tree_level,  // visits the waiting nodes; with any schedule but `fixed`, all their descendants too
};
constexpr auto enum_names(Body /*tag*/) { return spelt("timed", "map", "uneven", "tree-seed", "tree-level"); }

// How work of unknown size is shared out, for uneven and tree_level.
enum class Schedule { fixed, work_queue, device_launch };
constexpr auto enum_names(Schedule /*tag*/) { return spelt("fixed", "work-queue", "device-launch"); }

inline constexpr std::uint32_t fill_the_gpu = 0;  // as a grid: as many blocks as can be resident at once

struct Kernel {
  std::uint32_t tag = 0;  // names this work in the checksum; 0 for a helper that a strategy adds
  Body body = Body::timed;
  std::uint32_t grid = 1;
  std::uint32_t block = 32;
  std::uint32_t shared_bytes = 0;
  std::vector<Slice> reads;
  std::vector<Slice> writes;

  // Timed kernels only.
  Nanos duration = 0;
  bool whole_launch = false;         // the duration is what a tracer would record of it, not each block's
  std::uint32_t registers = 0;       // a thread, where it is to take a real kernel's room on the SMs
  bool early_start = false;          // programmatic dependent launch
  bool argument_changes = false;     // takes the pass number
  std::optional<Condition> guard;    // does nothing unless this holds
  std::optional<Slice> counts_down;  // takes one from this 4-byte word, down to 0

  // The others only.
  std::uint32_t rounds = 1;  // map, uneven: multiply-adds an element; tree: its depth
  std::uint32_t roots = 0;
  Schedule schedule = Schedule::fixed;
  bool many_registers = false;  // map: each thread keeps many loads in flight
  bool divergent = false;       // map: neighbouring threads take different branches
};

enum class Joining { fused, persistent, tail_launch };
constexpr auto enum_names(Joining /*tag*/) { return spelt("fused", "persistent", "tail-launch"); }

// Timed kernels that one launch runs in order.
struct KernelChain {
  Joining joining = Joining::fused;
  std::vector<Kernel> kernels;
  std::optional<Condition> repeat_while;  // tail_launch only: tested after the last kernel
};

// A box within two pitched volumes. The copy's slices run from the box's first byte to its last.
struct Tile {
  std::uint64_t row_bytes = 0;
  std::uint64_t rows = 0;
  std::uint64_t layers = 0;
  std::uint64_t from_pitch = 0;
  std::uint64_t from_rows = 0;  // in a layer of the volume
  std::uint64_t to_pitch = 0;
  std::uint64_t to_rows = 0;
};

struct Copy {
  Slice from;
  Slice to;
  std::optional<Tile> tile;
};

enum class Mover { batch_call, batch_call_overlapping, kernel, host };
constexpr auto enum_names(Mover /*tag*/) { return spelt("batch-call", "batch-call-overlapping", "kernel", "host"); }

// Copies in no order among themselves. Moved by the host, it has no stream.
struct CopyBatch {
  Mover mover = Mover::batch_call;
  std::vector<Copy> copies;
};

struct Memset {
  Slice target;
  std::uint32_t value = 0;

  // Otherwise every byte takes the value's lowest.
  bool fills_words() const { return target.offset % 4 == 0 && target.bytes % 4 == 0; }
};

// With no stream, it is a plain signal between host threads.
struct RecordEvent {
  Index event = 0;
};

// A thread that waits for another thread's event is first held until that thread has recorded it.
struct WaitEvent {
  Index event = 0;
};

// The host waits: for the event if there is one, else for the step's stream, else for the device.
struct Sync {
  Index event = no_index;
  bool implied = false;  // part of the pageable copy before it or of the release after it, and gone once that is fixed
};

// A stream query, which makes a batching driver hand over what it holds.
struct Flush {};

// With a stream, it runs as a host function in that stream; with none, on the issuing thread.
struct HostWork {
  std::uint32_t tag = 0;
  Nanos duration = 0;
  std::vector<Slice> reads;
  std::vector<Slice> writes;
};

struct Allocate {
  Index buffer = 0;
  bool pooled = false;  // stream-ordered
};

struct Release {
  Index buffer = 0;
  bool pooled = false;  // otherwise it waits for the device
};

// Times the urgent part of a pass, which then is the figure that trials compare.
struct Stopwatch {
  bool stop = false;
  bool job = false;  // on a stop: it ends one job of many. Else a thread's times add up, and the slowest thread counts
};

struct Step;

enum class GraphBuild { captured, manual };
constexpr auto enum_names(GraphBuild /*tag*/) { return spelt("captured", "manual"); }

enum class GraphRefresh { never, instantiate, update_graph, update_nodes };
constexpr auto enum_names(GraphRefresh /*tag*/) {
  return spelt("never", "instantiate", "update-graph", "update-nodes");
}

// Launched into the step's stream. The body's other streams only shape the graph, and are not used outside it.
struct Graph {
  GraphBuild build = GraphBuild::captured;
  GraphRefresh refresh = GraphRefresh::never;  // what each pass does about changed arguments
  std::vector<Step> body;
};

// A while loop or an if. Its body is all in the step's stream.
struct Conditional {
  bool loops = true;
  Condition condition;
  bool in_graph = false;          // a conditional node; otherwise the host reads the flag back
  std::uint32_t check_every = 1;  // turns between two read-backs
  std::vector<Step> body;
};

using Action = std::variant<Kernel, KernelChain, Copy, CopyBatch, Memset, RecordEvent, WaitEvent, Sync, Flush, HostWork,
                            Allocate, Release, Stopwatch, Graph, Conditional>;

struct Step {
  Index stream = no_index;
  Action action;
  std::uint32_t line = 0;  // in the workload file, if it came from one
  // The least that the thread takes from the step before to this one. It covers this step's own call, unless that
  // can block: then the call comes on top. Nothing in a graph is paced.
  Nanos pace = 0;

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&action);
  }
  template <typename Kind>
  Kind* as() {
    return std::get_if<Kind>(&action);
  }
};

using Steps = std::vector<Step>;

struct Plan {
  CudaSettings environment;
  std::vector<Buffer> buffers;
  std::vector<PlanStream> streams;
  std::vector<std::string> events;  // their names
  std::vector<Steps> threads{1};
  Nanos launch_floor = microsecond;  // what a kernel takes beyond its spinning, which a whole launch makes up for
};

// Calls `visit` on every step, a region before the steps inside it.
template <typename StepList, typename Visit>
void walk(StepList& steps, const Visit& visit) {
  for (auto& step : steps) {
    visit(step);
    if (auto* graph = step.template as<Graph>()) walk(graph->body, visit);
    if (auto* conditional = step.template as<Conditional>()) walk(conditional->body, visit);
  }
}

// Calls `visit` on every action of one kind in a plan.
template <typename Kind, typename AnyPlan, typename Visit>
void for_each_action(AnyPlan& plan, const Visit& visit) {
  for (auto& steps : plan.threads) {
    walk(steps, [&](auto& step) {
      if (auto* action = step.template as<Kind>()) visit(*action);
    });
  }
}

// Chained kernels included.
template <typename AnyPlan, typename Visit>
void for_each_kernel(AnyPlan& plan, const Visit& visit) {
  for_each_action<Kernel>(plan, visit);
  for_each_action<KernelChain>(plan, [&](auto& chain) {
    for (auto& kernel : chain.kernels) visit(kernel);
  });
}

// The plain copies that a copy amounts to: itself, or a tile's rows.
std::vector<Copy> rows_of(const Copy& copy);

CopyDirection direction_of(const Plan& plan, const Copy& copy);

// The event that a step waits for, on the GPU or on the host, or no_index.
Index awaited_event(const Step& step);

}  // namespace dispatchprobe
