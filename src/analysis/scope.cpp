#include "analysis/scope.hpp"

#include <algorithm>
#include <map>

namespace dispatchprobe::analysis {
namespace {

std::vector<bool> calls_with_operations(const Trace& trace) {
  std::vector<bool> has_operation(trace.calls.size());
  for (const Operation& operation : trace.operations) {
    if (operation.call != no_index) has_operation[operation.call] = true;
  }
  return has_operation;
}

// Each launch, copy or memset that was issued with GPU records off is one operation.
void count_untimed(CallKind kind, Totals& totals) {
  if (kind == CallKind::graph_launch) totals.complete = false;
  if (kind < CallKind::launch || kind > CallKind::memset) return;
  ++(kind == CallKind::launch ? totals.kernels : kind == CallKind::memset ? totals.memsets : totals.copies);
  ++totals.untimed;
}

void count_unrecorded(const Trace& trace, Totals& totals) {
  std::vector<bool> has_operation;
  for (Index process = 0; process < trace.processes.size(); ++process) {
    const std::optional<Span> stretch = unrecorded_stretch(trace, process);
    if (!stretch) continue;
    if (has_operation.empty()) has_operation = calls_with_operations(trace);
    bool capturing = false;
    for (Index index = 0; index < trace.calls.size() && trace.calls[index].start <= stretch->end; ++index) {
      const Call& call = trace.calls[index];
      if (call.end < stretch->start || trace.threads[call.thread].process != process) continue;
      if (call.kind == CallKind::graph_capture) capturing = trace.names[call.name].find("Begin") != std::string::npos;
      if (!has_operation[index] && !call.failed && !capturing) count_untimed(call.kind, totals);
    }
  }
}

}  // namespace

std::vector<Scope> scopes_of(const Trace& trace) {
  std::map<Scope, CoveredTime> busy;
  for (const Operation& operation : trace.operations) {
    const Stream& stream = trace.streams[operation.stream];
    busy[{stream.process, stream.device}].add(span_of(operation));
  }
  std::vector<Scope> scopes;
  scopes.reserve(busy.size());
  for (const auto& entry : busy) scopes.push_back(entry.first);
  std::ranges::stable_sort(scopes, std::greater{}, [&](const Scope& scope) { return busy.at(scope).total(); });
  return scopes;
}

std::optional<Span> unrecorded_stretch(const Trace& trace, Index process) {
  const auto found = std::ranges::find_if(trace.overheads, [&](const Overhead& overhead) {
    return overhead.kind == OverheadKind::unrecorded && overhead.thread != no_index &&
           trace.threads[overhead.thread].process == process;
  });
  return found == trace.overheads.end() ? std::nullopt : std::optional(span_of(*found));
}

Totals totals_of(const Trace& trace) {
  Totals totals{.skipped_records = trace.skipped_records, .complete = trace.complete};
  std::map<int, CoveredTime> busy;
  const auto count = [&](const Operation& operation) {
    switch (operation.kind) {
      case OperationKind::kernel: totals.kernels += operation.whole_graph ? 0 : 1; break;
      case OperationKind::copy: ++totals.copies; break;
      case OperationKind::memset: ++totals.memsets; break;
    }
  };
  for (const Operation& operation : trace.operations) {
    count(operation);
    busy[trace.streams[operation.stream].device].add(span_of(operation));
  }
  for (const auto& [operation, finished] : trace.untimed) {
    if (finished) count(operation);
    ++(finished ? totals.untimed : totals.unfinished);
  }
  count_unrecorded(trace, totals);
  for (const auto& entry : busy) totals.busy_ns += entry.second.total();
  return totals;
}

std::string setting_of(const Trace& trace, const std::string& variable) {
  const auto& settings = trace.machine.settings;
  return settings && settings->contains(variable) ? settings->at(variable) : "";
}

const Gpu* find_gpu(const Trace& trace, int device) {
  const auto found = std::ranges::find(trace.machine.gpus, device, &Gpu::id);
  return found == trace.machine.gpus.end() ? nullptr : &*found;
}

std::vector<Issued> in_issue_order(const Trace& trace, std::span<const Index> operations) {
  std::vector<Issued> order;
  order.reserve(operations.size());
  std::vector<Index> latest(trace.streams.size(), 0);
  for (const Index index : operations) {
    const Operation& operation = trace.operations[index];
    if (operation.call != no_index) latest[operation.stream] = operation.call + 1;
    order.push_back({latest[operation.stream], index});
  }
  if (!std::ranges::is_sorted(order)) std::ranges::sort(order);
  return order;
}

}  // namespace dispatchprobe::analysis
