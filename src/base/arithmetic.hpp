#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define DISPATCHPROBE_ANYWHERE __host__ __device__
#else
#define DISPATCHPROBE_ANYWHERE
#endif

// What a Plan's kernels compute. Device code and the CPU reading both take it from here.
namespace dispatchprobe::arithmetic {

// Makes every bit of the result depend on every bit of both inputs, and on their order.
DISPATCHPROBE_ANYWHERE constexpr std::uint64_t mix(std::uint64_t first, std::uint64_t second) {
  std::uint64_t value = (first + 0x9E3779B97F4A7C15ULL) * 0xBF58476D1CE4E5B9ULL + second;
  value = (value ^ (value >> 30U)) * 0x94D049BB133111EBULL;
  value = (value ^ (value >> 27U)) * 0xBF58476D1CE4E5B9ULL;
  return value ^ (value >> 31U);
}

// A step's slices are read as one run of bytes, so a strategy may split or move them without changing the digest.
// Long inputs are sampled, at an odd stride so that every byte of a word gets its turn.
DISPATCHPROBE_ANYWHERE constexpr std::uint64_t sample_stride(std::uint64_t input_bytes) {
  return (input_bytes / 8192) | 1U;
}

DISPATCHPROBE_ANYWHERE constexpr std::uint64_t first_sample(std::uint64_t position, std::uint64_t stride) {
  return (stride - position % stride) % stride;
}

DISPATCHPROBE_ANYWHERE constexpr std::uint64_t output_word(std::uint64_t digest, std::uint64_t word) {
  return digest + word * 0x9E3779B97F4A7C15ULL;
}

DISPATCHPROBE_ANYWHERE constexpr std::uint8_t output_byte(std::uint64_t digest, std::uint64_t position) {
  return static_cast<std::uint8_t>(output_word(digest, position / 8) >> (position % 8 * 8));
}

// x -> x * factor + addend. The GPU repeats it the long way; the CPU composes it, so checking is cheap.
struct Affine {
  std::uint32_t factor = 1;
  std::uint32_t addend = 0;

  DISPATCHPROBE_ANYWHERE constexpr std::uint32_t operator()(std::uint32_t value) const {
    return value * factor + addend;
  }
};

constexpr Affine one_round{1664525, 1013904223};

constexpr Affine after_rounds(std::uint64_t rounds) {
  Affine total;
  for (Affine power = one_round; rounds > 0; rounds /= 2) {
    if (rounds % 2 == 1) total = {total.factor * power.factor, power(total.addend)};
    power = {power.factor * power.factor, power(power.addend)};
  }
  return total;
}

// Uneven work comes in items. The costly ones sit together at the front, as they do in sorted or spatial data.
constexpr std::uint32_t item_elements = 256;
constexpr std::uint32_t costly_item_factor = 100;

DISPATCHPROBE_ANYWHERE constexpr std::uint32_t costly_items(std::uint32_t items) { return (items + 49) / 50; }

DISPATCHPROBE_ANYWHERE constexpr std::uint32_t item_rounds(std::uint32_t item, std::uint32_t items,
                                                           std::uint32_t rounds) {
  return item < costly_items(items) ? rounds * costly_item_factor : rounds;
}

// A tree node is a hash with its depth plus one in the low bits, so it is never 0, which marks an empty queue slot.
constexpr std::uint64_t depth_mask = 0xFFFF;

DISPATCHPROBE_ANYWHERE constexpr std::uint64_t child_node(std::uint64_t parent, std::uint32_t child) {
  return (mix(parent, child) & ~depth_mask) | ((parent & depth_mask) + 1);
}

DISPATCHPROBE_ANYWHERE constexpr std::uint64_t root_node(std::uint32_t root) { return child_node(0, root); }

// 1.05 children on average: many narrow levels, whose widths cannot be known ahead.
DISPATCHPROBE_ANYWHERE constexpr std::uint32_t child_count(std::uint64_t node, std::uint32_t depth) {
  if ((node & depth_mask) >= depth) return 0;
  const std::uint64_t percentile = (node >> 16U) % 100;
  return percentile < 30 ? 0 : percentile < 65 ? 1 : 2;
}

// Heads a traversal's queue of nodes.
struct TreeState {
  std::uint32_t waiting;  // nodes not yet visited: the loop's flag
  std::uint32_t head;
  std::uint32_t tail;
  std::uint32_t blocks_done;
};

}  // namespace dispatchprobe::arithmetic
