#pragma once

#include "gpu/driver.hpp"
#include "model/plan.hpp"

// A tile, as the driver's two kinds of 3D copy describe one.
namespace dispatchprobe::gpu {

CUDA_MEMCPY3D copy_shape(CopyDirection direction, CUdeviceptr from, CUdeviceptr to, const Tile& tile);
CUDA_MEMCPY3D_BATCH_OP batched_shape(CUdeviceptr from, CUdeviceptr to, const Tile& tile, unsigned flags);

}  // namespace dispatchprobe::gpu
