#include "gpu/kernels/irregular.cuh"

// Kernels whose time depends on their shape and their data.
namespace dispatchprobe::device {
namespace {

// The same rounds on a value moved by Shift, which gives each branch code of its own and the same answer.
template <std::uint32_t Shift>
__device__ __noinline__ std::uint32_t shifted_rounds(std::uint32_t value, arithmetic::Affine map,
                                                     std::uint32_t rounds) {
  map.addend += Shift - Shift * map.factor;
  value += Shift;
  for (std::uint32_t round = 0; round < rounds; ++round) value = map(value);
  return value - Shift;
}

__device__ __noinline__ std::uint32_t divergent_rounds(std::uint32_t value, arithmetic::Affine map,
                                                       std::uint32_t rounds) {
  switch (threadIdx.x % 4) {
    case 0: return shifted_rounds<0>(value, map, rounds);
    case 1: return shifted_rounds<1>(value, map, rounds);
    case 2: return shifted_rounds<2>(value, map, rounds);
    default: return shifted_rounds<3>(value, map, rounds);
  }
}

template <typename Map>
__device__ inline uint4 each_of(uint4 vector, const Map& map) {
  return {map(vector.x), map(vector.y), map(vector.z), map(vector.w)};
}

}  // namespace

extern "C" __global__ void __maxnreg__(32) map_few_registers(const Arithmetic job) {
  const arithmetic::Affine map{job.factor, job.addend};
#pragma unroll 1
  for (std::uint64_t element = grid_thread(); element < job.elements; element += grid_threads()) {
    std::uint32_t value = at<std::uint32_t>(job.input)[element];
    if (job.divergent != 0) {
      value = divergent_rounds(value, map, job.rounds);
    } else {
      for (std::uint32_t round = 0; round < job.rounds; ++round) value = map(value);
    }
    at<std::uint32_t>(job.output)[element] = value;
  }
}

// Sixteen 16-byte loads in flight a thread take most of its registers, and do the job of 64 threads of the above.
extern "C" __global__ void __maxnreg__(128) map_many_registers(const Arithmetic job) {
  constexpr std::uint32_t in_flight = 16;
  const arithmetic::Affine map{job.factor, job.addend};
  const std::uint64_t vectors = job.elements / 4;
  for (std::uint64_t first = std::uint64_t{blockIdx.x} * blockDim.x * in_flight + threadIdx.x; first < vectors;
       first += grid_threads() * in_flight) {
    const std::uint32_t mine = min(std::uint64_t{in_flight}, (vectors - first + blockDim.x - 1) / blockDim.x);
    uint4 held[in_flight] = {};
#pragma unroll
    for (std::uint32_t slot = 0; slot < in_flight; ++slot) {
      if (slot < mine) held[slot] = at<uint4>(job.input)[first + slot * blockDim.x];
    }
    if (job.divergent != 0) {
#pragma unroll
      for (uint4& vector : held) {
        vector = each_of(vector, [&](std::uint32_t value) { return divergent_rounds(value, map, job.rounds); });
      }
    } else {
#pragma unroll 1
      for (std::uint32_t round = 0; round < job.rounds; ++round) {
#pragma unroll
        for (uint4& vector : held) vector = each_of(vector, map);
      }
    }
#pragma unroll
    for (std::uint32_t slot = 0; slot < in_flight; ++slot) {
      if (slot < mine) at<uint4>(job.output)[first + slot * blockDim.x] = held[slot];
    }
  }
}

extern "C" __global__ void uneven_fixed(const Arithmetic job) {
  for (std::uint32_t item = share_start(job, blockIdx.x); item < share_start(job, blockIdx.x + 1); ++item)
    perform_item(job, item);
}

// Blocks start on their own number: neighbouring blocks go to different SMs, which spreads the first, costly items.
extern "C" __global__ void uneven_queue(const Arithmetic job) {
  __shared__ std::uint32_t next;
  QueueCounters* counters = at<QueueCounters>(job.counters);
  for (std::uint32_t item = blockIdx.x; item < item_count(job);) {
    perform_item(job, item);
    if (threadIdx.x == 0) next = gridDim.x + atomicAdd(&counters->next_item, 1);
    __syncthreads();
    item = next;
    __syncthreads();
  }
  if (finishes_grid(&counters->blocks_done)) counters->next_item = 0;
}

extern "C" __global__ void tree_seed(const Traversal tree) {
  for (std::uint64_t index = grid_thread(); index < tree.capacity; index += grid_threads()) {
    queue_of(tree)[index] = index < tree.roots ? arithmetic::root_node(index) : 0;
  }
  if (grid_thread() != 0) return;
  *state_of(tree) = {tree.roots, 0, tree.roots, 0};
  *at<std::uint64_t>(tree.total) = 0;
}

extern "C" __global__ void tree_level(const Traversal tree) { visit_level(tree); }

// Each thread claims a slot of the queue and waits for a node to arrive in it, until no node is left unvisited.
extern "C" __global__ void tree_queue(const Traversal tree) {
  constexpr std::uint64_t time_limit_ns = 1'000'000'000;
  arithmetic::TreeState* state = state_of(tree);
  const std::uint64_t start = now_ns();
  std::uint64_t sum = 0;
  for (std::uint32_t slot = atomicAdd(&state->head, 1); slot < tree.capacity;) {
    if (const std::uint64_t node = queue_of(tree)[slot]; node != 0) {
      const std::uint32_t children = arithmetic::child_count(node, tree.depth);
      sum += node;
      // Children are counted before they can be taken, so the count cannot touch 0 early.
      if (children != 1) atomicAdd(&state->waiting, children - 1);
      if (children > 1) __threadfence();
      queue_children(tree, node, children);
      slot = atomicAdd(&state->head, 1);
    } else if (!holds(tree.state, ~0U)) {
      break;
    } else if (now_ns() - start > time_limit_ns) {
      report(tree.status, Status::timed_out);
      break;
    }
  }
  add_to_total(tree, sum);
}

}  // namespace dispatchprobe::device
