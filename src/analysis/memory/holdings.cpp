#include <algorithm>
#include <map>

#include "analysis/attribution/range_names.hpp"
#include "analysis/attribution/sites.hpp"
#include "analysis/memory/memory.hpp"
#include "model/range_tree.hpp"

namespace dispatchprobe::analysis {

struct HoldingLister::Ranges {
  explicit Ranges(const Trace& trace) : names(trace), tree(trace, names.alias) {}

  RangeNames names;
  RangeTree tree;
};

HoldingLister::HoldingLister(const Trace& trace) : trace_(trace), ranges_(std::make_unique<Ranges>(trace)) {}
HoldingLister::~HoldingLister() = default;

std::vector<Holding> HoldingLister::list(std::span<const MemoryChange> changes) const {
  constexpr std::size_t most_holdings = 200;  // a flame graph cannot show more, and the rest become one
  constexpr std::size_t longest_chain = 48;
  using Owner = std::pair<Index, Index>;  // a node of the range tree, and a stack
  std::map<Owner, std::int64_t> sums;
  for (const MemoryChange& change : changes) {
    const bool has_thread = change.thread != no_index;
    sums[{has_thread ? ranges_->tree.node_at(change.thread, change.allocated) : RangeTree::root, change.stack}] +=
        change.bytes;
  }
  std::vector<std::pair<Owner, std::int64_t>> owners(sums.begin(), sums.end());
  std::erase_if(owners, [](const auto& owner) { return owner.second == 0; });
  std::ranges::stable_sort(owners, std::greater(), [](const auto& owner) { return std::abs(owner.second); });

  std::vector<Holding> holdings;
  for (const auto& [owner, bytes] : owners) {
    if (holdings.size() <= most_holdings) holdings.emplace_back();
    Holding& holding = holdings.back();
    holding.bytes += bytes;
    if (holdings.size() > most_holdings) continue;
    for (const NameId name : ranges_->tree.path_of(owner.first)) {
      const auto pattern = ranges_->names.patterns.find(name);
      holding.ranges.push_back(pattern != ranges_->names.patterns.end() ? pattern->second : trace_.names[name]);
    }
    if (owner.second == no_index || trace_.stacks[owner.second].empty()) continue;
    const Stack& stack = trace_.stacks[owner.second];
    // Below a Python line, the framework's native frames say nothing that its callee does not.
    const Frame* innermost = site_frame(stack);
    for (const Frame* frame = innermost; frame <= &stack.back() && holding.chain.size() < longest_chain; ++frame) {
      holding.chain.insert(holding.chain.begin(), frame_in_words(trace_, *frame));
      if (!frame->python && trace_.names[frame->function] == "main") break;  // the rest is the C library's
    }
    holding.site = site_of_frame(trace_, *innermost);
  }
  std::ranges::stable_sort(holdings, std::greater(), &Holding::bytes);
  return holdings;
}

}  // namespace dispatchprobe::analysis
