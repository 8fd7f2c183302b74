#include "gpu/kernels/common.cuh"

// In a module of its own, so that a driver without conditional nodes can still load the others.
namespace dispatchprobe::device {

extern "C" __global__ void set_condition(const ConditionUpdate update) {
  cudaGraphSetConditional(update.handle, holds(update.flag, update.mask) ? 1 : 0);
}

}  // namespace dispatchprobe::device
