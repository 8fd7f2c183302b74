#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "analysis/window/window.hpp"

namespace dispatchprobe::analysis {

struct MemoryUse {
  MemoryFigure figure;
  bool grows_steadily = false;       // to the window's end, and not as a cache that warms up
  std::optional<double> bytes_left;  // at the window's end, on the GPU or in the machine, where that is known
  std::vector<Index> allocations;    // the window's calls, where the recording has only the totals

  // Infinite unless it grows steadily, and the room is known.
  double steps_left() const;
};

// For each kind of memory that the recording has of the window's process.
std::vector<MemoryUse> memory_use(const Trace& trace, const SteadyPart& window, const Options& options);

// Of those that grow steadily, the one that runs out first. Null where none does.
const MemoryUse* first_to_run_out(std::span<const MemoryUse> uses);

// The bytes that each step adds for good, given the least that was held from each step's start until the next's.
// Nothing where that stops, slows down or is too brief to tell.
std::optional<double> steady_growth(std::vector<std::int64_t> floors);

// The sums of the changes by range and call chain, the largest first.
class HoldingLister {
 public:
  explicit HoldingLister(const Trace& trace);
  ~HoldingLister();

  std::vector<Holding> list(std::span<const MemoryChange> changes) const;

 private:
  struct Ranges;
  const Trace& trace_;
  std::unique_ptr<Ranges> ranges_;
};

}  // namespace dispatchprobe::analysis
