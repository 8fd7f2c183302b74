#include "gpu/kernels/irregular.cuh"
#include "gpu/kernels/work.cuh"

// Kernels that launch kernels. They need the device runtime, so they have a module of their own.
namespace dispatchprobe::device {
namespace {

__device__ void check_launch(std::uint64_t status) {
  if (cudaGetLastError() != cudaSuccess) report(status, Status::launch_failed);
}

}  // namespace

extern "C" __global__ void __maxnreg__(64) tail_work(Chain chain) {
  const Link* links = at<Link>(chain.links);
  perform(links[chain.current].work, 0);
  if (grid_thread() != 0) return;
  if (++chain.current == chain.count) {
    if (chain.repeat_flag == 0 || !holds(chain.repeat_flag, chain.repeat_mask)) return;
    if (--chain.turns_left == 0) return report(chain.status, Status::timed_out);
    chain.current = 0;
  }
  const Link& next = links[chain.current];
  tail_work<<<next.grid, next.block, next.shared_bytes, cudaStreamTailLaunch>>>(chain);
  check_launch(chain.status);
}

extern "C" __global__ void uneven_child(const Arithmetic job, std::uint32_t first_item) {
  perform_item(job, first_item + blockIdx.x);
}

// A block hands all its costly items to one child grid, which keeps pending launches to one a block.
extern "C" __global__ void uneven_launching(const Arithmetic job) {
  const std::uint32_t first = share_start(job, blockIdx.x);
  const std::uint32_t end = share_start(job, blockIdx.x + 1);
  const std::uint32_t first_cheap = max(first, min(end, arithmetic::costly_items(item_count(job))));
  if (threadIdx.x == 0 && first_cheap > first) {
    uneven_child<<<first_cheap - first, blockDim.x, 0, cudaStreamFireAndForget>>>(job, first);
    check_launch(job.status);
  }
  for (std::uint32_t item = first_cheap; item < end; ++item) perform_item(job, item);
}

// A tail launch starts once its parent has ended, so a deep tree adds nothing to the nesting depth.
extern "C" __global__ void tree_launching(const Traversal tree) {
  const std::uint32_t nodes = visit_level(tree);
  if (nodes == 0) return;
  tree_launching<<<(nodes + blockDim.x - 1) / blockDim.x, blockDim.x, 0, cudaStreamTailLaunch>>>(tree);
  check_launch(tree.status);
}

}  // namespace dispatchprobe::device
