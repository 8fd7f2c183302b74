#include "analysis/figures/tables.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "analysis/attribution/range_names.hpp"

namespace dispatchprobe::analysis {
namespace {

using Rows = std::map<std::string, TopEntry>;

std::vector<TopEntry> largest_rows(const Rows& rows, std::size_t most) {
  std::vector<TopEntry> entries;
  for (const auto& [name, row] : rows) {
    entries.push_back(row);
    entries.back().name = name;
  }
  std::ranges::stable_sort(entries, std::greater{}, &TopEntry::total_ns);
  entries.resize(std::min(entries.size(), most));
  return entries;
}

void count_in(TopEntry& row, Nanos time) {
  ++row.count;
  row.total_ns += time;
}

const char* kind_of_copy(const Operation& copy) {
  if (copy.migration) return "managed migration";
  switch (copy.direction) {
    case CopyDirection::to_device: return is_pageable(copy) ? "upload, pageable" : "upload";
    case CopyDirection::to_host: return is_pageable(copy) ? "download, pageable" : "download";
    case CopyDirection::on_device: return "within the device";
    case CopyDirection::peer: return "between devices";
    case CopyDirection::on_host: return "within the host";
    case CopyDirection::unknown: break;
  }
  return "copy";
}

using Run = std::array<NameId, 3>;  // the last is no_name in a pair

struct RunCount {
  TopEntry row;
  Index last_task = no_index;  // occurrences must not overlap
};

// A library's matrix kernels cannot be merged with anything.
bool is_fusable(const Graph& graph, const Task& task) {
  constexpr Nanos short_kernel = 10 * microsecond;  // its launch takes about as long as it does
  const Operation& operation = graph.operation(task);
  return task.busy_as == Cause::kernel && operation.name != no_name && !operation.whole_graph &&
         graph.on_device(task) && span_of(task).length() <= short_kernel &&
         graph.origins[operation.name] != KernelOrigin::math_library;
}

std::map<Run, RunCount> count_runs(const Graph& graph) {
  std::map<Run, RunCount> runs;
  std::vector<std::array<Index, 2>> latest(graph.trace.streams.size(), {no_index, no_index});
  const auto count = [&](std::initializer_list<Index> tasks) {
    Run run{};
    std::ranges::transform(tasks, run.begin(), [&](Index task) { return graph.operation(graph.tasks[task]).name; });
    RunCount& so_far = runs[run];
    if (so_far.last_task != no_index && so_far.last_task >= *tasks.begin()) return;
    so_far.last_task = *std::prev(tasks.end());
    ++so_far.row.count;
    for (const Index task : tasks) so_far.row.total_ns += span_of(graph.tasks[task]).length();
  };
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    auto& [older, newer] = latest[graph.operation(graph.tasks[index]).stream];
    if (!is_fusable(graph, graph.tasks[index])) {
      older = newer = no_index;
      continue;
    }
    if (newer != no_index) count({newer, index});
    if (older != no_index) count({older, newer, index});
    older = std::exchange(newer, index);
  }
  return runs;
}

}  // namespace

std::vector<TopEntry> top_kernels(const Trace& trace, std::span<const KernelGroup> groups, std::size_t rows) {
  Rows by_name;
  std::map<NameId, TopEntry*> known;
  for (const KernelGroup& group : groups) {
    TopEntry*& row = known[group.name];
    if (row == nullptr) row = &by_name[short_name(trace.names[group.name])];
    if (row->count == 0 && group.residency) row->occupancy = group.residency->occupancy;
    if (row->count == 0) {
      if (group.shape != nullptr) row->local_bytes = group.shape->local_bytes;
      row->counters = group.counters;
      row->bottleneck = group.bottleneck;
    }
    row->communicates = group.origin == KernelOrigin::communication;
    row->count += group.count;
    row->total_ns += group.total_ns;
  }
  return largest_rows(by_name, rows);
}

std::vector<TopEntry> top_copies(const Graph& graph) {
  Rows rows;
  const auto add = [&](const Operation& copy) {
    count_in(rows[kind_of_copy(copy)], span_of(copy).within(graph.window.span).length());
  };
  for (const Task& task : graph.tasks) {
    if (task.busy_as == Cause::copy && graph.on_device(task)) add(graph.operation(task));
  }
  for (const Index migration : graph.migrations) add(graph.trace.operations[migration]);
  return largest_rows(rows, table_rows);
}

std::vector<TopEntry> top_ranges(const Graph& graph) {
  const Trace& trace = graph.trace;
  Rows rows;
  std::vector<TopEntry*> by_name(trace.names.size(), nullptr);
  const std::vector<std::string> labels = annotation_labels(trace);
  std::vector<Nanos> in_operator_until(trace.threads.size(), no_time);
  for (const Range& range : trace.ranges) {
    if (range.kind == RangeKind::profiler_step || trace.threads[range.thread].process != graph.window.scope.process)
      continue;
    if (range.kind == RangeKind::framework_operator) {
      if (range.start < in_operator_until[range.thread]) continue;
      in_operator_until[range.thread] = range.end;
    }
    const Nanos inside = span_of(range).within(graph.window.span).length();
    // One that holds the whole window, or is each of its iterations, tells nothing.
    if (inside == 0 || inside >= scaled(graph.window.span.length(), 0.99)) continue;
    const std::string& name = trace.names[range.name];
    if (name == trace.provenance.iteration_range) continue;
    TopEntry*& row = by_name[range.name];
    if (row == nullptr) row = &rows[range.kind == RangeKind::annotation ? labels[range.name] : name];
    count_in(*row, inside);
  }
  return largest_rows(rows, table_rows);
}

std::vector<TopEntry> fusion_candidates(const Graph& graph) {
  constexpr std::size_t most_candidates = 5;
  constexpr std::uint64_t fewest_repeats = 4;
  std::vector<std::pair<Run, TopEntry>> runs;
  for (const auto& [run, count] : count_runs(graph)) {
    if (count.row.count >= fewest_repeats) runs.emplace_back(run, count.row);
  }
  const auto launches_saved = [](const auto& run) { return run.second.count * (run.first.back() == no_name ? 1 : 2); };
  std::ranges::stable_sort(runs, std::greater{}, launches_saved);

  Rows rows;
  std::set<std::pair<NameId, NameId>> shown;  // so that one long run is not listed from each of its kernels
  for (const auto& [run, row] : runs) {
    if (rows.size() == most_candidates) break;
    if (shown.contains({run[0], run[1]}) || shown.contains({run[1], run[2]})) continue;
    shown.insert({run[0], run[1]});
    if (run[2] != no_name) shown.insert({run[1], run[2]});
    std::string name;
    for (const NameId kernel : run) {
      if (kernel != no_name) name += (name.empty() ? "" : " → ") + short_name(graph.trace.names[kernel]);
    }
    rows.try_emplace(name, row);
  }
  return largest_rows(rows, most_candidates);
}

}  // namespace dispatchprobe::analysis
