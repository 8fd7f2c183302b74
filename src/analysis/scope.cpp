#include "analysis/scope.hpp"

#include <algorithm>
#include <map>

#include "analysis/intervals.hpp"

namespace dispatchprobe::analysis {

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
