#include <cooperative_groups.h>

#include "gpu/kernels/work.cuh"

namespace dispatchprobe::device {

// 32 registers a thread never limit how many blocks are resident, so the block size and shared memory alone do.
extern "C" __global__ void __maxnreg__(32) timed_work(const Work work) {
#if __CUDA_ARCH__ >= 900
  // The wait returns at once in a kernel that was not started early. Releasing only after it keeps one kernel, rather
  // than the whole chain, waiting on the SMs.
  if (work.chains_early != 0) {
    cudaGridDependencySynchronize();
    cudaTriggerProgrammaticLaunchCompletion();
  }
#endif
  perform(work, 0);
}

extern "C" __global__ void __maxnreg__(32) fused_work(const Chain chain) {
  for (std::uint32_t link = 0; link < chain.count; ++link) {
    const Link step = at<Link>(chain.links)[link];
    for (std::uint32_t time = 0; time < step.times; ++time) perform(step.work, 0);
  }
}

// Blocks take turns to lead, so that verification depends on the barrier.
extern "C" __global__ void __maxnreg__(32) persistent_work(const Chain chain) {
  for (std::uint32_t link = 0; link < chain.count; ++link) {
    const Link step = at<Link>(chain.links)[link];
    for (std::uint32_t time = 0; time < step.times; ++time) {
      perform(step.work, link % gridDim.x);
#if __CUDA_ARCH__ >= 600  // older GPUs have no cooperative launch, so never get here
      cooperative_groups::this_grid().sync();
#endif
    }
  }
}

extern "C" __global__ void move_pieces(const Pieces all) {
  const Warps warps;
  for (std::uint64_t index = warps.mine; index < all.count; index += warps.count) {
    const Piece piece = at<Piece>(all.pieces)[index];
    const std::uint32_t vectors = (piece.from | piece.to) % sizeof(uint4) == 0 ? piece.bytes / sizeof(uint4) : 0;
    for (std::uint32_t vector = warps.lane; vector < vectors; vector += warps.lanes) {
      at<uint4>(piece.to)[vector] = at<uint4>(piece.from)[vector];
    }
    for (std::uint32_t byte = vectors * sizeof(uint4) + warps.lane; byte < piece.bytes; byte += warps.lanes) {
      at<std::uint8_t>(piece.to)[byte] = at<std::uint8_t>(piece.from)[byte];
    }
  }
}

}  // namespace dispatchprobe::device
