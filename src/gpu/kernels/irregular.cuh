#pragma once

#include "base/arithmetic.hpp"
#include "gpu/kernels/common.cuh"

// The steps of the uneven and tree kernels, which all of their schedules share.
namespace dispatchprobe::device {

__device__ inline std::uint32_t item_count(const Arithmetic& job) { return job.elements / arithmetic::item_elements; }

// Where a block's share begins when the items are split evenly.
__device__ inline std::uint32_t share_start(const Arithmetic& job, std::uint32_t block) {
  return std::uint64_t{item_count(job)} * block / gridDim.x;
}

__device__ inline void perform_item(const Arithmetic& job, std::uint32_t item) {
  const std::uint32_t rounds = arithmetic::item_rounds(item, item_count(job), job.rounds);
  for (std::uint32_t within = threadIdx.x; within < arithmetic::item_elements; within += blockDim.x) {
    const std::uint64_t element = std::uint64_t{item} * arithmetic::item_elements + within;
    std::uint32_t value = at<std::uint32_t>(job.input)[element];
    for (std::uint32_t round = 0; round < rounds; ++round) value = value * job.factor + job.addend;
    at<std::uint32_t>(job.output)[element] = value;
  }
}

__device__ inline arithmetic::TreeState* state_of(const Traversal& tree) {
  return at<arithmetic::TreeState>(tree.state);
}

__device__ inline volatile std::uint64_t* queue_of(const Traversal& tree) {
  return at<volatile std::uint64_t>(tree.state + sizeof(arithmetic::TreeState));
}

__device__ inline void queue_children(const Traversal& tree, std::uint64_t node, std::uint32_t children) {
  if (children == 0) return;
  const std::uint32_t first = atomicAdd(&state_of(tree)->tail, children);
  for (std::uint32_t child = 0; child < children && first + child < tree.capacity; ++child) {
    queue_of(tree)[first + child] = arithmetic::child_node(node, child);
  }
}

__device__ inline void add_to_total(const Traversal& tree, std::uint64_t sum) {
  if (sum != 0) atomicAdd(at<unsigned long long>(tree.total), sum);
}

// Returns the size of the next level in the one thread that ends this one, and 0 in all others.
__device__ inline std::uint32_t visit_level(const Traversal& tree) {
  volatile arithmetic::TreeState* state = state_of(tree);
  const std::uint32_t end = min(state->head + state->waiting, tree.capacity);
  std::uint64_t sum = 0;
  for (std::uint64_t index = state->head + grid_thread(); index < end; index += grid_threads()) {
    const std::uint64_t node = queue_of(tree)[index];
    sum += node;
    queue_children(tree, node, arithmetic::child_count(node, tree.depth));
  }
  add_to_total(tree, sum);
  if (!finishes_grid(&state_of(tree)->blocks_done)) return 0;
  const std::uint32_t next_level = min(state->tail, tree.capacity) - end;
  state->head = end;
  state->waiting = next_level;
  return next_level;
}

}  // namespace dispatchprobe::device
