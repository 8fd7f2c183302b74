#include "analysis/ranks/participant.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/occupancy.hpp"

namespace dispatchprobe::analysis {
namespace {

bool communicates(const Graph& graph) {
  return std::ranges::any_of(
      graph.tasks, [&](const Task& task) { return task.busy_as == Cause::communication && graph.on_device(task); });
}

// Each communicator has a stream of its own. Their numbers differ from rank to rank, but their order does not.
void assign_series(const Trace& trace, std::span<const Operation* const> kernels, std::span<Collective> collectives) {
  using Kind = std::pair<std::uint8_t, NameId>;
  // A graph's nodes run in whichever streams the driver chooses.
  const auto stream_of = [&](const Operation& kernel) { return kernel.in_graph ? 0 : trace.streams[kernel.stream].id; };
  std::map<Kind, std::map<std::uint64_t, std::size_t>> series;
  for (const Operation* kernel : kernels) series[{kernel->group, kernel->name}][stream_of(*kernel)];
  for (auto& [kind, streams] : series) {
    int place = 0;
    for (auto& [stream, hash] : streams) {
      hash = std::hash<std::string>{}(
          fmt::format("{} {} {}", trace.groups[kind.first], trace.names[kind.second], place++));
    }
  }
  for (std::size_t index = 0; index < kernels.size(); ++index)
    collectives[index].series = series[{kernels[index]->group, kernels[index]->name}][stream_of(*kernels[index])];
}

std::vector<Collective> collectives_of(const Trace& trace, Scope scope, std::span<const std::string> named) {
  std::vector<std::optional<KernelOrigin>> origins(trace.names.size());
  std::vector<const Operation*> kernels;
  std::vector<Collective> collectives;
  Coverage compute;
  Effort effort;
  for (const Operation& operation : trace.operations) {
    if (!scope.holds(trace.streams[operation.stream])) continue;
    if (operation.kind != OperationKind::kernel) {
      effort.copy_ns += static_cast<float>(span_of(operation).length());
      continue;
    }
    std::optional<KernelOrigin>& origin = origins[operation.name];
    if (!origin) origin = origin_of(trace.names[operation.name], named);
    if (origin == KernelOrigin::communication) {
      kernels.push_back(&operation);
      collectives.push_back({.span = span_of(operation), .before = std::exchange(effort, {})});
      continue;
    }
    const Nanos so_far = compute.total();
    compute.add(span_of(operation));
    effort.add(
        {.kernel_ns = static_cast<float>(compute.total() - so_far),
         .kernels = 1,
         .blocks = operation.shape == no_index ? 0 : static_cast<float>(blocks_of(trace.shapes[operation.shape]))});
  }
  // Where collectives overlap each other, the time is that of the one that ends first.
  std::vector<Collective*> by_end;
  by_end.reserve(collectives.size());
  for (Collective& collective : collectives) by_end.push_back(&collective);
  std::ranges::stable_sort(by_end, {}, [](const Collective* collective) { return collective->span.end; });
  Nanos booked_until = no_time;
  for (Collective* collective : by_end) {
    const Span own{std::max(collective->span.start, booked_until), collective->span.end};
    collective->exposed_ns = own.length() - compute.within(own);
    booked_until = own.end;
  }
  assign_series(trace, kernels, collectives);
  collectives.shrink_to_fit();
  return collectives;
}

}  // namespace

Exposure exposure_of(const Graph& graph) {
  if (!communicates(graph)) return {};
  std::vector<Span> computing;
  std::vector<Span> communicating;
  std::set<Index> compute_streams;
  for (const Task& task : graph.tasks) {
    if (!graph.on_device(task)) continue;
    if (task.busy_as == Cause::communication) communicating.push_back(span_of(task));
    if (task.busy_as != Cause::kernel) continue;
    computing.push_back(span_of(task));
    compute_streams.insert(graph.operation(task).stream);
  }
  const Coverage compute = union_of(std::move(computing));
  const Coverage communication = union_of(std::move(communicating));
  const auto exposed = [&](Span span) { return span.length() - compute.within(span); };
  Exposure exposure{.total_ns = communication.total()};
  for (std::size_t piece = 0; piece < communication.size(); ++piece)
    exposure.exposed_ns += exposed(communication[piece]);
  Nanos most = -1;
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    if (task.busy_as != Cause::communication || !graph.on_device(task)) continue;
    const Nanos time = exposed(span_of(task));
    if (compute_streams.contains(graph.operation(task).stream)) exposure.in_compute_stream += time;
    if (time > most) exposure.worst = index;
    most = std::max(most, time);
  }
  return exposure;
}

std::optional<Participant> participant_of(const Graph& graph, const Predictor& predictor) {
  if (!communicates(graph)) return std::nullopt;
  const SteadyPart& window = graph.window;
  Participant one{.rank = graph.trace.provenance.rank,
                  .scope = window.scope,
                  .process = graph.trace.processes[window.scope.process].id,
                  .boundaries = window.boundaries,
                  .working_time = window.working_time(),
                  .paced = window.paced(),
                  .collectives = collectives_of(graph.trace, window.scope, graph.communication)};
  if (one.boundaries.size() < 2) one.boundaries = {window.span.start, window.span.end};
  if (predictor.is_trusted()) {
    const Nanos saved = predictor.untraced() - predictor.after(Fix::no_communication);
    one.felt = std::clamp(share_of(saved, exposure_of(graph).exposed_ns), 0.0, 1.0);
  }
  return one;
}

}  // namespace dispatchprobe::analysis
