#include "analysis/replay/changes.hpp"

#include <algorithm>

namespace dispatchprobe::analysis {
namespace {

constexpr Nanos bulk_over_small = 10;                   // copies of like size merely queue for the link
constexpr Nanos shortest_bulk_copy = 50 * microsecond;  // one that is shorter than a chunk cannot be cut up
constexpr std::size_t streams_to_spread_over = default_connections;

void take_from_call(StepCost& cost, Nanos time) {
  const Nanos from_lead = std::min(time, cost.lead);
  cost.lead -= from_lead;
  cost.tail -= std::clamp<Nanos>(cost.tail, 0, time - from_lead);
}

// The gap before a run's first launch is dispatch as far as it resembles the gaps inside the run.
std::vector<Nanos> find_lead_ins(const Graph& graph) {
  std::vector<Nanos> longest(graph.steps.size(), 0);
  for (std::size_t index = graph.steps.size(); index-- > 0;) {
    const Step& step = graph.steps[index];
    if (step.capturable && !step.opens_run)
      longest[step.previous] = std::max(longest[index], step.gap - step.tracer_in_gap);
  }
  return longest;
}

std::vector<std::pair<Index, Index>> deal_chunks(const Graph& graph) {
  std::vector<std::pair<Index, Index>> follows;
  std::vector<std::vector<Index>> ends(graph.trace.streams.size());
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const auto edges = graph.edges_of(index);
    if (!graph.tasks[index].opens_chunk || edges.empty() || edges.front().link != Link::stream) continue;
    std::vector<Index>& earlier = ends[graph.operation(graph.tasks[index]).stream];
    earlier.push_back(edges.front().from);
    follows.emplace_back(
        index, earlier.size() < streams_to_spread_over ? no_index : earlier[earlier.size() - streams_to_spread_over]);
  }
  return follows;
}

// A result that is read a step later keeps the host within a step of the GPU, so a spell of slow host work cannot be
// made up for beforehand.
std::vector<Index> defer_waits(const Graph& graph) {
  std::vector<Index> deferred(graph.steps.size(), no_index);
  std::vector<Index> first_waits(graph.trace.threads.size(), no_index);  // of each thread's latest iteration
  for (Index index = 0; index < graph.steps.size(); ++index) {
    const Step& step = graph.steps[index];
    if (step.wait != Wait::requested || step.released_by == no_index) continue;
    Index& first = first_waits[step.thread];
    if (first != no_index && graph.iteration_of(graph.steps[first]) == graph.iteration_of(step)) continue;
    if (first != no_index) deferred[index] = graph.steps[first].released_by;
    first = index;
  }
  return deferred;
}

bool runs_on_sms(const Task& task) { return task.resource != Resource::upload && task.resource != Resource::download; }

}  // namespace

bool is_overtaken_by_bulk(const Graph& graph, const Task& task) {
  if (task.gate == no_index) return false;
  const Edge& edge = graph.edges[task.gate];
  if (edge.link != Link::copy_queue && edge.link != Link::engine) return false;
  const Nanos ahead = span_of(graph.operation(graph.tasks[edge.from])).length();
  return ahead >= std::max(shortest_bulk_copy, bulk_over_small * span_of(graph.operation(task)).length());
}

Changes::Changes(const Graph& graph, Fixes fixes) : graph_(graph), fixes_(fixes) {
  if (has(Fix::one_launch)) lead_in_ = find_lead_ins(graph);
  if (has(Fix::defer_sync)) deferred_ = defer_waits(graph);
  if (has(Fix::spread)) chunk_follows_ = deal_chunks(graph);
  if (!has(Fix::prefetch_managed) || graph.migrations.empty()) return;
  std::vector<Span> spans;
  for (const Index index : graph.migrations) {
    spans.push_back(span_of(graph.trace.operations[index]));
    in_bulk_ += transfer_time(graph.trace.operations[index]);
  }
  for (const Overhead& overhead : graph.trace.overheads) {
    if (overhead.kind == OverheadKind::page_faults) spans.push_back(span_of(overhead).within(graph.window.span));
  }
  faulting_ = union_of(std::move(spans));
}

Nanos Changes::transfer_time(const Operation& operation) const {
  const Nanos recorded = span_of(operation).length();
  if (operation.bytes == no_bytes) return recorded;
  const double speed = operation.direction == CopyDirection::on_device ? device_bytes_per_ns : graph_.link_bytes_per_ns;
  return static_cast<Nanos>(std::min(static_cast<double>(recorded), static_cast<double>(operation.bytes) / speed));
}

// Prefetching saves only the time that faults and migrations are seen to take, less that of moving the bytes in bulk.
Nanos Changes::paging_within(Span span) const {
  if (graph_.migrations.empty() || span.length() == 0) return 0;
  const Nanos paging = graph_.paging.within(span);
  const double share = share_of(paging, graph_.paging.total());
  const Nanos tracing = has(Fix::no_tracer) ? graph_.tracer_per_migration * std::ssize(graph_.migrations) : 0;
  const Nanos saved = scaled(faulting_.within(span), std::max(0.0, 1 - share_of(in_bulk_, faulting_.total())));
  const Nanos seen = std::max(paging, faulting_.within(span));
  return std::clamp<Nanos>(std::min(scaled(tracing, share), paging / 2) + saved, 0,
                           std::max<Nanos>(0, seen - scaled(in_bulk_, share)));
}

void Changes::shorten_call(const Step& step, StepCost& cost) const {
  if (has(step.after_callback ? Fix::events : step.trims_pool ? Fix::pool : Fix::only_explained))
    cost.tail -= Graph::overstay(step);
  if (has(Fix::no_tracer)) take_from_call(cost, step.tracer_in_call);
  if (has(Fix::warm_up)) take_from_call(cost, step.loading);
  if (has(Fix::pin) && step.pageable) cost.lead = std::min(cost.lead, graph_.issue_cost);
  if (has(Fix::pool) && step.activity == Activity::allocation) {
    cost = {.gap = cost.gap, .lead = std::min(cost.lead + std::max<Nanos>(0, cost.tail), graph_.issue_cost / 2)};
  }
  // Setting a node's parameters costs about half of what capturing it does.
  if (has(Fix::graph_update) && step.activity == Activity::graph_building)
    cost.tail = step.instantiates ? 0 : cost.tail / 2;
}

void Changes::drop_wait(const Step& step, StepCost& cost) const {
  // A wait that outlasts the last recorded operation sat out something, which would still have to run after it.
  const bool dropped =
      (step.wait == Wait::requested && has(Fix::defer_sync)) || (step.wait == Wait::pageable && has(Fix::pin));
  if (dropped && Graph::overstay(step) == 0) cost = {cost.gap, cost.lead};
  // A sync on the one stream becomes a sync on them all.
  if (has(Fix::spread) && step.activity == Activity::sync && graph_.trace.calls[step.call].kind != CallKind::event_sync)
    cost.awaits_all = true;
}

StepCost Changes::cost(Index index) const {
  const Step& step = graph_.steps[index];
  if (has(Fix::gather) && step.mergeable) return {};
  StepCost cost{step.gap, step.lead, step.tail, step.wait != Wait::none, step.awaits_all};
  if (has(Fix::no_tracer)) cost.gap -= step.tracer_in_gap;
  cost.gap = std::max<Nanos>(0, cost.gap - paging_within(gap_of(step)));
  if ((has(Fix::prefetch) && step.stalled) || (has(Fix::warm_up) && step.compiles)) cost.gap = 0;
  if (has(Fix::offload) && graph_.extra_work.contains(index))
    cost.gap = std::max<Nanos>(0, cost.gap - graph_.extra_work.at(index));
  shorten_call(step, cost);
  drop_wait(step, cost);
  if (has(Fix::defer_sync)) cost.deferred = deferred_[index];
  if (has(Fix::one_launch) && step.capturable) {
    const Nanos loading = has(Fix::warm_up) ? 0 : step.loading;
    if (!step.opens_run) return {.lead = loading};
    const Nanos launching = launches_a_graph_costs * graph_.issue_cost;
    // A thread that has just woken is slow to reach and make its first call, whichever that is.
    if (step.previous != no_index && graph_.steps[step.previous].activity == Activity::pause)
      return {.gap = cost.gap, .lead = cost.lead + launching};
    return {.gap = std::max<Nanos>(0, cost.gap - lead_in_[index]), .lead = loading + launching};
  }
  return cost;
}

Nanos Changes::duration(const Task& task) const {
  const Nanos recorded = span_of(task).length();
  if (task.busy_as == Cause::communication && fixes_.shares(Fix::no_communication | Fix::overlap_communication))
    return 0;
  if (has(Fix::gather) && task.mergeable) return std::min(recorded, transfer_time(graph_.operation(task)));
  if (has(Fix::pin) && task.pageable)
    return std::min(recorded, transfer_time(graph_.operation(task)) + 2 * microsecond);
  return task.busy_as == Cause::kernel ? recorded - paging_within(span_of(task)) : recorded;
}

Nanos Changes::hold(const Task& task) const {
  if (has(Fix::gather) && task.mergeable) return 0;
  switch (task.held_by) {
    case Cause::unexplained: return has(Fix::only_explained) ? 0 : task.held_ns;
    case Cause::callback: return has(Fix::events) ? 0 : task.held_ns;
    case Cause::driver: return has(Fix::flush) && !task.held_in_sync ? 0 : task.held_ns;
    case Cause::shared: return has(Fix::own_gpu) ? 0 : task.held_ns;
    case Cause::copy: return has(Fix::pin) ? 0 : task.held_ns;
    default: return task.held_ns;
  }
}

float Changes::share(const Task& task) const {
  // Even a negligible copy waits while the engine is taken, unless the copies that take it are cut up.
  if (runs_on_sms(task) || task.share > 0 || !is_overtaken_by_bulk(graph_, task)) return task.share;
  return has(Fix::chunk) ? 0.0F : 1.0F;
}

bool Changes::removes(const Task& task, const Edge& edge) const {
  switch (edge.link) {
    case Link::default_stream: return has(Fix::non_blocking);
    case Link::channel: return has(Fix::connections);
    case Link::copy_queue:
    case Link::engine: return has(Fix::copy_queues) || (has(Fix::chunk) && is_overtaken_by_bulk(graph_, task));
    default: return false;
  }
}

std::optional<Edge> Changes::edge(Index index, const Edge& edge) const {
  const Task& task = graph_.tasks[index];
  if (removes(task, edge)) return std::nullopt;
  Edge changed = edge;
  if (has(Fix::spread) && task.opens_chunk && edge.link == Link::stream) {
    changed.from = std::ranges::lower_bound(chunk_follows_, std::pair(index, Index{0}))->second;
    if (changed.from == no_index) return std::nullopt;
  }
  if (edge.overlaps) return changed;

  const Task& from = graph_.tasks[edge.from];
  if (has(Fix::no_tracer)) changed.offset = std::max<Nanos>(0, edge.offset - graph_.tracer_between(from, task));
  // A traced kernel's duration already covers what starting it takes in a graph, or with its launch overlapped.
  const bool in_new_graph =
      has(Fix::graph_boundaries) && task.capturable && from.capturable && runs_on_sms(task) && runs_on_sms(from);
  const bool launched_early = has(Fix::pdl) && edge.link == Link::stream && graph_.could_launch_early(from, task);
  if (in_new_graph || launched_early || (has(Fix::gather) && task.mergeable)) changed.offset = 0;
  return changed;
}

}  // namespace dispatchprobe::analysis
