#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/trace.hpp"

namespace dispatchprobe {

// A trace's ranges merged by their path of names, over all threads: step, step/forward, step/forward/attention.
class RangeTree {
 public:
  struct Node {
    NameId name = no_name;
    Index parent = no_index;  // comes before its children
    std::uint32_t depth = 0;
  };
  static constexpr Index root = 0;  // outside every range

  // Ranges nested deeper than this count as their ancestor.
  static constexpr std::uint32_t deepest = 64;

  // `alias`, if given, maps each name to the one that it is merged under.
  explicit RangeTree(const Trace& trace, std::span<const NameId> alias = {});

  const std::vector<Node>& nodes() const { return nodes_; }
  Index node_of_range(Index range) const { return range_nodes_[range]; }  // no_index for one that is too deep

  // The innermost range that is open on the thread.
  Index node_at(Index thread, Nanos time) const;

  // Calls visit(node, nanoseconds) for each piece of a span of the thread's time.
  template <typename Visit>
  void split(Index thread, Nanos start, Nanos end, Visit visit) const {
    const std::vector<Change>& changes = changes_[thread];
    for (std::size_t at = change_at(thread, start); start < end; ++at) {
      const Nanos until = at + 1 < changes.size() && changes[at + 1].time < end ? changes[at + 1].time : end;
      if (until > start) visit(changes[at].node, until - start);
      start = until;
    }
  }

  std::vector<NameId> path_of(Index node) const;  // outermost first

 private:
  struct Change {
    Nanos time = 0;
    Index node = root;
  };

  std::size_t change_at(Index thread, Nanos time) const;

  std::vector<Node> nodes_{Node{}};
  std::vector<Index> range_nodes_;
  std::vector<std::vector<Change>> changes_;  // by thread, in order of time
};

}  // namespace dispatchprobe
