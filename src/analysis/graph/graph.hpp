#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "analysis/hardware.hpp"
#include "analysis/intervals.hpp"
#include "analysis/kernel_names.hpp"
#include "analysis/window/window.hpp"
#include "model/report.hpp"

// What each thing in a window had to wait for. All times are clipped to the window.
namespace dispatchprobe::analysis {

// Why one task could not start before another.
enum class Link : std::uint8_t {
  stream,
  event,
  default_stream,
  copy_queue,  // issued behind it in a copy channel
  engine,      // it had the copy engine
  channel,     // issued behind it in a compute channel
  sms,         // it had the SMs
  unknown,     // only the timing ties them, as between a graph's branches
};

struct Edge {
  // From the end of `from` to the earliest start: a fitted latency, or negative where the two may overlap.
  Nanos offset = 0;
  Index from = 0;
  Link link = Link::stream;
  bool inferred = false;  // from timing alone
  bool overlaps = false;  // the offset is a property of the pair, as with programmatic dependent launch
};

// What a device has a limited amount of.
enum class Resource : std::uint8_t { sms, upload, download, none };

// An operation on the GPU.
struct Task {
  Nanos start = 0;
  Nanos end = 0;
  Nanos held_ns = 0;  // lost beyond the usual latency; a replay keeps it unless its cause is being fixed
  Index operation = 0;
  Index step = no_index;  // none where it was issued before the window, or its call is unknown
  Index first_edge = 0;
  Index gate = no_index;     // the edge that let go last; none where its submission did
  float share = 0;           // of its resource
  std::int32_t latency = 0;  // fitted, from submission to start
  Resource resource = Resource::none;
  Cause busy_as = Cause::kernel;
  Cause held_by = Cause::unexplained;
  bool in_graph : 1 = false;
  bool pageable : 1 = false;
  bool after_callback : 1 = false;      // a host function precedes it in its stream
  bool after_unknown_wait : 1 = false;  // a wait on an event that the recording does not identify may precede it
  bool held_in_sync : 1 = false;        // the host was in a synchronize for most of its hold
  bool capturable : 1 = false;          // its step is in a run that a graph could replace
  bool mergeable : 1 = false;           // a small copy that could join the one before it
  bool opens_chunk : 1 = false;  // the first of an upload, kernels and download that could have a stream to themselves
};

// The last two are no calls. Of a pause between two steps, `tail` is the sleep and `lead` the rest.
enum class Activity : std::uint8_t {
  issue,
  ordering,
  sync,
  allocation,
  graph_building,
  loading,
  other,
  pause,
  window_end
};

// Why a call did not return until the GPU had done something.
enum class Wait : std::uint8_t {
  none,
  requested,  // a sync, a blocking copy or a polling loop
  closing,    // ends a synthetic pass, so it is part of the measurement and not of the workload
  pageable,
  release,
  full_queue,
};

// A host thread's call, with the gap before it. Short calls that neither issue, order nor wait are part of the gaps.
// It runs for `lead`, submits its tasks, waits for those it awaits, and runs for `tail`.
struct Step {
  Nanos start = 0;
  Nanos end = 0;
  Nanos gap = 0;  // since `handoff` ended if there is one, else since `previous` did or the window began
  Nanos lead = 0;
  Nanos tail = 0;  // negative where a call returns before its copy has finished
  Nanos tracer_in_gap = 0;
  Nanos tracer_in_call = 0;
  Nanos loading = 0;
  Index call = no_index;
  Index thread = no_index;
  Index previous = no_index;  // in its thread
  Index handoff = no_index;   // another thread's step, which this thread seems to have waited for
  Index first_task = 0;       // its own tasks follow those issued earlier
  Index first_awaited = 0;
  Index released_by = no_index;  // the task that it waited for longest; none if it never had to wait
  Activity activity = Activity::other;
  Wait wait = Wait::none;
  bool awaits_all : 1 = false;  // every task before first_task
  bool issues : 1 = false;      // it has tasks in the window
  bool pageable : 1 = false;
  bool stalled : 1 = false;   // its gap is other work, too long to be the cost of issuing
  bool compiles : 1 = false;  // or it is that long, and a compiler was at work
  bool pages : 1 = false;     // or it went on touching managed memory that had to be fetched
  bool capturable : 1 = false;
  bool chopped : 1 = false;    // it is in a short run between two of a step's many read-backs
  bool opens_run : 1 = false;  // the first of a capturable run
  bool mergeable : 1 = false;
  bool instantiates : 1 = false;
  bool after_callback : 1 = false;  // it waits for a stream that has a host function pending
  bool trims_pool : 1 = false;      // a sync in which a pool gives its free memory back to the system

  Nanos submitted() const { return start + lead; }
  Cause overstays_by() const {
    return after_callback ? Cause::callback : trims_pool ? Cause::alloc : Cause::unexplained;
  }
};

inline Span gap_of(const Step& step) { return {step.start - step.gap, step.start}; }

struct Graph {
  const Trace& trace;
  SteadyPart window;
  std::vector<std::string> communication;  // as in Options
  std::vector<Task> tasks;                 // of all the process's devices, in order of issue
  std::vector<Edge> edges;
  std::vector<Step> steps;  // by start
  std::vector<Index> awaited;
  std::vector<Index> migrations;      // operations that moved managed memory, by start; they are no tasks
  Coverage paging;                    // from fault to fault, wherever they follow each other closely
  std::map<Index, Nanos> extra_work;  // by step: the part of its gap that makes a slow step slow
  std::vector<KernelOrigin> origins;  // by NameId, for the tasks' names

  Nanos issue_cost = 0;           // the host's usual time in a launch
  Nanos dispatch_gap = 0;         // the longest gap before a launch that is still the cost of issuing it
  Nanos tracer_per_node = 0;      // what tracing adds between two nodes of a CUDA graph
  Nanos tracer_per_boundary = 0;  // and between any other two operations
  Nanos tracer_per_migration = 0;
  double link_bytes_per_ns = 0;  // of pinned memory
  bool one_copy_engine = false;  // uploads and downloads take turns

  const Operation& operation(const Task& task) const { return trace.operations[task.operation]; }
  const Stream& stream(const Task& task) const { return trace.streams[operation(task).stream]; }
  bool on_device(const Task& task) const { return stream(task).device == window.scope.device; }

  std::size_t iteration_of(const Task& task) const { return window.iteration_at(task.start); }
  std::size_t iteration_of(const Step& step) const { return window.iteration_at(step.start); }

  std::span<const Edge> edges_of(Index task) const;
  std::span<const Index> awaited_by(Index step) const;
  // The window's start where the task has no step.
  Nanos submitted(const Task& task) const {
    return task.step == no_index ? window.span.start : steps[task.step].submitted();
  }
  // When the edge let go in the recording, before any latency.
  Nanos released(const Edge& edge) const { return tasks[edge.from].end + (edge.overlaps ? edge.offset : 0); }
  // When the last of its constraints let go.
  Nanos released(const Task& task) const {
    return task.gate == no_index ? submitted(task) : released(edges[task.gate]);
  }
  // An early launch works between two kernels of a stream or of one graph, but not into or out of a graph.
  bool could_launch_early(const Task& from, const Task& task) const {
    if (from.busy_as != Cause::kernel || task.busy_as != Cause::kernel) return false;
    return (!from.in_graph && !task.in_graph) || operation(from).call == operation(task).call;
  }
  Nanos tracer_between(const Task& from, const Task& task) const {
    return from.in_graph && task.in_graph ? tracer_per_node : tracer_per_boundary;
  }
  // When it had been submitted and all that the program asked it to wait for was done.
  Nanos ready(Index task) const;
  // The part of a sync's tail that waking up does not account for.
  static Nanos overstay(const Step& step) {
    return step.activity == Activity::sync ? std::max<Nanos>(0, step.tail - longest_wake_up) : 0;
  }
};

// Fewer small copies in a row are usually different things: inputs, labels, a scalar.
inline constexpr std::size_t fewest_copies_to_merge = 8;

// The waits that follow a download straight away.
std::vector<Index> find_read_backs(const Graph& graph);

// The graph refers to the trace, which must outlive it.
Graph build_graph(const Trace& trace, SteadyPart window, std::span<const std::string> communication = {});

}  // namespace dispatchprobe::analysis
