#include "model/range_tree.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace dispatchprobe {

RangeTree::RangeTree(const Trace& trace, std::span<const NameId> alias)
    : changes_(trace.threads.size(), {Change{std::numeric_limits<Nanos>::min(), root}}) {
  // For each thread, the ends of its open ranges, and their nodes.
  std::vector<std::vector<Change>> open(trace.threads.size());
  const auto close_until = [&](Index thread, Nanos time) {
    std::vector<Change>& stack = open[thread];
    while (!stack.empty() && stack.back().time <= time) {
      // A range that outlives the one it began in holds that one open.
      const Nanos closed = std::max(stack.back().time, changes_[thread].back().time);
      stack.pop_back();
      changes_[thread].push_back({closed, stack.empty() ? root : stack.back().node});
    }
  };

  std::map<std::pair<Index, NameId>, Index> children;
  range_nodes_.reserve(trace.ranges.size());
  for (const Range& range : trace.ranges) {
    close_until(range.thread, range.start);
    std::vector<Change>& stack = open[range.thread];
    if (stack.size() == deepest) {
      range_nodes_.push_back(no_index);
      continue;
    }
    const Index parent = stack.empty() ? root : stack.back().node;
    const NameId name = alias.empty() ? range.name : alias[range.name];
    const auto [child, is_new] = children.try_emplace({parent, name}, static_cast<Index>(nodes_.size()));
    if (is_new) nodes_.push_back({name, parent, nodes_[parent].depth + 1});
    range_nodes_.push_back(child->second);
    stack.push_back({range.end, child->second});
    changes_[range.thread].push_back({range.start, child->second});
  }
  for (Index thread = 0; thread < open.size(); ++thread) close_until(thread, std::numeric_limits<Nanos>::max());
}

std::size_t RangeTree::change_at(Index thread, Nanos time) const {
  const std::vector<Change>& changes = changes_[thread];
  return static_cast<std::size_t>(std::ranges::upper_bound(changes, time, {}, &Change::time) - changes.begin()) - 1;
}

Index RangeTree::node_at(Index thread, Nanos time) const { return changes_[thread][change_at(thread, time)].node; }

std::vector<NameId> RangeTree::path_of(Index node) const {
  std::vector<NameId> path;
  for (; node != root; node = nodes_[node].parent) path.push_back(nodes_[node].name);
  std::ranges::reverse(path);
  return path;
}

}  // namespace dispatchprobe
