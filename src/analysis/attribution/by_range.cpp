#include <algorithm>
#include <map>
#include <numeric>

#include "analysis/attribution/attribution.hpp"
#include "analysis/attribution/range_names.hpp"
#include "model/range_tree.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t most_range_rows = 40;
constexpr double least_range_share = 0.01;  // of the window, in GPU work and idle time together

// For each thread, the one whose ranges it works in. A backward pass has a thread of its own, where only libraries
// open any.
std::vector<Index> range_owners(const Graph& graph, const RangeTree& tree) {
  std::vector<Index> owners(graph.trace.threads.size());
  std::iota(owners.begin(), owners.end(), 0);
  if (!graph.window.trains) return owners;
  std::vector<std::size_t> inside(owners.size());  // kernels
  std::vector<std::size_t> outside(owners.size());
  for (const Task& task : graph.tasks) {
    if (task.busy_as != Cause::kernel || task.step == no_index) continue;
    const Step& launch = graph.steps[task.step];
    ++(tree.node_at(launch.thread, launch.start) == RangeTree::root ? outside : inside)[launch.thread];
  }
  const auto trainer = static_cast<Index>(std::ranges::max_element(inside) - inside.begin());
  for (Index& owner : owners)
    owner = outside[owner] > inside[owner] && outside[trainer] < inside[trainer] ? trainer : owner;
  return owners;
}

class RangeLedger {
 public:
  explicit RangeLedger(const Subject& subject)
      : subject_(subject), names_(subject.trace), tree_(subject.trace, names_.alias), entries_(tree_.nodes().size()) {
    count_ranges();
    book_gpu_time();
  }

  std::vector<RangeShare> locate(const Finding& finding, const Blames& blames) {
    constexpr std::size_t most_shares = 3;
    constexpr double least_share = 0.1;
    std::map<Index, Nanos> by_node;
    Nanos total = 0;
    for (const auto& [span, thread, call] : blames) {
      tree_.split(owners_[thread], span.start, span.end, [&](Index node, Nanos time) { by_node[node] += time; });
      total += span.length();
    }
    mark_home(finding, by_node, total);
    std::vector<RangeShare> shares;
    for (const auto& [node, time] : by_node) {
      if (node == RangeTree::root || share_of(time, total) < least_share) continue;
      shares.push_back({.share = share_of(time, total)});
      for (const NameId name : tree_.path_of(node)) shares.back().path.push_back(label_of(name));
    }
    std::ranges::stable_sort(shares, std::greater(), &RangeShare::share);
    shares.resize(std::min(shares.size(), most_shares));
    return shares;
  }

  std::vector<RangeEntry> rows() const {
    // No child outweighs its parent, and on a tie the parent comes first, so the rows kept form a tree.
    std::vector<Index> kept;
    for (Index node = 1; node < entries_.size(); ++node) {
      if (subject_.share(weight_of(node)) >= least_range_share) kept.push_back(node);
    }
    std::ranges::stable_sort(kept, std::greater(), [&](Index node) { return weight_of(node); });
    kept.resize(std::min(kept.size(), most_range_rows));
    std::vector<RangeEntry> rows;
    add_children(RangeTree::root, kept, latencies_of(kept), rows);
    return rows;
  }

 private:
  Nanos weight_of(Index node) const { return entries_[node].gpu_ns + entries_[node].idle_ns; }

  const std::string& label_of(NameId name) const {
    const auto pattern = names_.patterns.find(name);
    return pattern != names_.patterns.end() ? pattern->second : subject_.trace.names[name];
  }

  void count_ranges() {
    const Trace& trace = subject_.trace;
    const SteadyPart& window = subject_.graph.window;
    for (Index index = 0; index < trace.ranges.size(); ++index) {
      const Range& range = trace.ranges[index];
      const Index node = tree_.node_of_range(index);
      if (node == no_index || trace.threads[range.thread].process != window.scope.process ||
          !span_of(range).meets(window.span))
        continue;
      ++entries_[node].count;
      entries_[node].host_ns += span_of(range).within(window.span).length();
    }
  }

  void book_gpu_time() {
    const Graph& graph = subject_.graph;
    std::vector<const Task*> tasks;
    for (const Task& task : graph.tasks) {
      if (graph.on_device(task)) tasks.push_back(&task);
    }
    std::ranges::stable_sort(tasks, {}, &Task::start);
    Nanos busy_until = graph.window.span.start;
    for (const Task* task : tasks) {
      if (const Index issuer = graph.operation(*task).call; issuer != no_index) {
        const Call& call = graph.trace.calls[issuer];
        const Index thread = owners_[call.thread];
        entries_[tree_.node_at(thread, call.start)].gpu_ns += span_of(*task).length();
        // Once its call has returned, the wait for an operation belongs to that call, wherever the thread has gone.
        const Nanos issued = Span{busy_until, task->start}.clamp(call.end);
        tree_.split(thread, busy_until, issued, [&](Index node, Nanos time) { entries_[node].idle_ns += time; });
        entries_[tree_.node_at(thread, call.start)].idle_ns += Span{issued, task->start}.length();
      }
      busy_until = std::max(busy_until, task->end);
    }
    for (auto node = static_cast<Index>(entries_.size()); node-- > 1;) {
      RangeEntry& parent = entries_[tree_.nodes()[node].parent];
      parent.gpu_ns += entries_[node].gpu_ns;
      parent.idle_ns += entries_[node].idle_ns;
    }
  }

  // Each range lasts until it and the GPU work that its thread issued in it have ended.
  std::map<Index, Percentiles> latencies_of(const std::vector<Index>& nodes) const {
    const Graph& graph = subject_.graph;
    const Trace& trace = subject_.trace;
    std::vector<std::vector<std::pair<Nanos, Nanos>>> issued(trace.threads.size());  // a call's start, its work's end
    for (const Task& task : graph.tasks) {
      if (task.step != no_index)
        issued[owners_[graph.steps[task.step].thread]].emplace_back(graph.steps[task.step].start, task.end);
    }
    for (auto& work : issued) {
      if (!std::ranges::is_sorted(work)) std::ranges::sort(work);
    }
    std::map<Index, std::vector<Nanos>> times;
    for (const Index node : nodes) times[node];
    for (Index index = 0; index < trace.ranges.size(); ++index) {
      const Range& range = trace.ranges[index];
      const auto own = times.find(tree_.node_of_range(index));
      if (own == times.end() || trace.threads[range.thread].process != graph.window.scope.process ||
          !span_of(range).meets(graph.window.span))
        continue;
      Nanos end = range.end;
      const auto& work = issued[range.thread];
      for (auto each = std::ranges::lower_bound(work, std::pair(range.start, no_time));
           each != work.end() && each->first < range.end; ++each)
        end = std::max(end, each->second);
      own->second.push_back(end - range.start);
    }
    std::map<Index, Percentiles> latencies;
    for (auto& [node, own] : times) {
      if (!own.empty()) latencies[node] = percentiles_of(own);
    }
    return latencies;
  }

  // The innermost range that holds most of the blame.
  void mark_home(const Finding& finding, const std::map<Index, Nanos>& by_node, Nanos total) {
    std::map<Index, Nanos> inclusive;
    for (const auto& [innermost, time] : by_node) {
      for (Index node = innermost; node != RangeTree::root; node = tree_.nodes()[node].parent) inclusive[node] += time;
    }
    const auto home =
        std::find_if(inclusive.rbegin(), inclusive.rend(), [&](const auto& entry) { return entry.second * 2 > total; });
    if (home != inclusive.rend()) entries_[home->first].findings.push_back(finding.code);
  }

  void add_children(Index parent, const std::vector<Index>& kept, const std::map<Index, Percentiles>& latencies,
                    std::vector<RangeEntry>& rows) const {
    for (const Index node : kept) {
      const RangeTree::Node& place = tree_.nodes()[node];
      if (place.parent != parent) continue;
      rows.push_back(entries_[node]);
      rows.back().name = label_of(place.name);
      rows.back().depth = place.depth - 1;
      if (latencies.contains(node)) rows.back().latency = latencies.at(node);
      add_children(node, kept, latencies, rows);
    }
  }

  const Subject& subject_;
  RangeNames names_;
  RangeTree tree_;
  std::vector<Index> owners_ = range_owners(subject_.graph, tree_);
  std::vector<RangeEntry> entries_;  // by node
};

}  // namespace

void attribute_to_ranges(const Subject& subject, const std::vector<Blames>& blames, Report& report) {
  if (subject.trace.ranges.empty()) return;
  RangeLedger ledger(subject);
  for (std::size_t index = 0; index < blames.size(); ++index) {
    report.findings[index].ranges = ledger.locate(report.findings[index], blames[index]);
  }
  report.ranges = ledger.rows();
}

}  // namespace dispatchprobe::analysis
