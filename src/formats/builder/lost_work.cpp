#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/statistics.hpp"
#include "base/text.hpp"
#include "formats/builder/pending_trace.hpp"
#include "formats/builder/waits.hpp"

namespace dispatchprobe {
namespace {

// Other tracers do not say which launches failed, so a few without a kernel are no loss.
constexpr std::size_t fewest_lost_kernels = 8;
constexpr std::size_t launches_for_each_loss = 50;

struct Replay {
  Nanos start = 0;
  Nanos end = 0;
  Index stream = no_index;
};

struct Launches {
  std::vector<Index> graphs_without_work;  // of those that must have run
  std::size_t kernels_without_work = 0;
  std::size_t kernel_launches = 0;
  std::map<Index, Replay> replays;  // by call
  Index a_stream = no_index;        // that has work
  std::size_t work_without_call = 0;
  int open_captures = 0;
};

std::vector<Launches> launches_by_process(const Trace& trace, const Waits& waits) {
  std::vector<Launches> processes(trace.processes.size());
  std::vector<bool> has_work(trace.calls.size());
  std::vector<bool> has_begun(trace.processes.size());  // earlier work was launched before the recording
  for (const Operation& operation : trace.operations) {
    const Index process = trace.streams[operation.stream].process;
    Launches& launches = processes[process];
    launches.a_stream = operation.stream;
    if (operation.call == no_index) {
      ++launches.work_without_call;
      continue;
    }
    if (!has_begun[process]) launches.work_without_call = 0;
    has_begun[process] = true;
    has_work[operation.call] = true;
    if (trace.calls[operation.call].kind != CallKind::graph_launch) continue;
    Replay& replay =
        launches.replays.try_emplace(operation.call, Replay{operation.start, operation.end, operation.stream})
            .first->second;
    replay.end = std::max(replay.end, operation.end);
  }
  for (Index index = 0; index < trace.calls.size(); ++index) {
    const Call& call = trace.calls[index];
    Launches& launches = processes[trace.threads[call.thread].process];
    if (call.kind == CallKind::graph_capture) {
      const bool begins = trace.names[call.name].find("Begin") != std::string::npos;
      // The recording may have begun inside the capture.
      if (!begins && launches.open_captures == 0) launches.kernels_without_work = 0;
      launches.open_captures = std::max(0, launches.open_captures + (begins ? 1 : -1));
    }
    if (call.kind == CallKind::launch) ++launches.kernel_launches;
    if (has_work[index] || launches.open_captures > 0 || launches.a_stream == no_index) continue;
    if (call.kind == CallKind::launch && waits.first_after(call, launches.a_stream) != nullptr)
      ++launches.kernels_without_work;
    if (call.kind == CallKind::graph_launch && (waits.first_after(call, launches.a_stream) != nullptr ||
                                                launches.replays.upper_bound(index) != launches.replays.end()))
      launches.graphs_without_work.push_back(index);
  }
  return processes;
}

// Each lost launch becomes a span like the recorded ones, between its launch and whatever must follow it.
void add_stand_ins(const Launches& launches, const Trace& trace, const Waits& waits, std::vector<Operation>& added) {
  const auto name = static_cast<NameId>(trace.names.size());  // the caller adds it
  std::vector<Nanos> lengths;
  std::vector<Nanos> lags;
  for (const auto& [call, replay] : launches.replays) {
    lengths.push_back(replay.end - replay.start);
    lags.push_back(replay.start - trace.calls[call].start);
  }
  const Nanos length = quantile(lengths, 0.5);
  const Nanos lag = std::max<Nanos>(0, std::ranges::min(lags));
  const Index stream = launches.replays.begin()->second.stream;
  std::vector<const Operation*> recorded;
  for (const Operation& operation : trace.operations) {
    if (operation.stream == stream && operation.call != no_index) recorded.push_back(&operation);
  }
  auto next = recorded.begin();
  Nanos free_from = no_time;
  for (const Index index : launches.graphs_without_work) {
    for (; next != recorded.end() && (*next)->call < index; ++next) free_from = std::max(free_from, (*next)->end);
    const Nanos start = std::max(free_from, trace.calls[index].start + lag);
    Nanos end = start + length;
    if (next != recorded.end()) end = std::min(end, (*next)->start);
    if (const Call* wait = waits.first_after(trace.calls[index], stream)) end = std::min(end, wait->end);
    if (end <= start) continue;
    added.push_back({.start = start,
                     .end = end,
                     .stream = stream,
                     .call = index,
                     .name = name,
                     .in_graph = true,
                     .whole_graph = true});
    free_from = end;
  }
}

}  // namespace

void account_for_lost_work(Trace& trace) {
  const Waits waits(trace);
  std::vector<Operation> stand_ins;
  std::uint64_t graphs = 0;
  std::uint64_t kernels = 0;
  for (const Launches& launches : launches_by_process(trace, waits)) {
    // Where as much work lacks a launch, it is the ids that are wrong.
    if (launches.kernels_without_work >= launches.work_without_call + fewest_lost_kernels &&
        launches.kernels_without_work * launches_for_each_loss >= launches.kernel_launches)
      kernels += launches.kernels_without_work;
    if (launches.graphs_without_work.size() <= launches.work_without_call) continue;
    graphs += launches.graphs_without_work.size();
    if (!launches.replays.empty()) add_stand_ins(launches, trace, waits, stand_ins);
  }
  if (graphs > 0) {
    trace.warnings.push_back(fmt::format(
        "{} no kernels in this file: the profiler lost them. {} To have them all, record fewer steps or run without "
        "graphs.",
        counted(graphs, "graph launch has", "graph launches have"),
        stand_ins.empty() ? "Their time looks idle, and is not."
                          : "Each counts as busy for as long as the recorded launches took."));
  }
  if (kernels > 0) {
    trace.warnings.push_back(
        fmt::format("{} no kernel in this file: the profiler lost them, or they failed. Their time looks idle. Record "
                    "fewer steps, so that its buffers hold them all.",
                    counted(kernels, "launch has", "launches have")));
  }
  trace.complete = trace.complete && graphs + kernels == 0;
  if (!stand_ins.empty()) trace.names.emplace_back("lost graph launch");
  trace.operations.insert(trace.operations.end(), stand_ins.begin(), stand_ins.end());
}

}  // namespace dispatchprobe
