#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace dispatchprobe::workload {

// One item, or a body that repeats.
struct Fold {
  std::size_t times = 1;
  std::vector<Fold> body;          // empty for an item
  std::vector<std::size_t> items;  // an item's places in the sequence, over all turns of the repeats around it
};

// Finds the repeats in a sequence of kinds, and the repeats within those.
std::vector<Fold> fold_repeats(std::span<const std::uint32_t> kinds);

}  // namespace dispatchprobe::workload
