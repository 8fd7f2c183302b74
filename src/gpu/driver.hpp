#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>
#include <stdexcept>
#include <string>

#include "base/error.hpp"

// The version beside each call decides its signature. Where cuda.h renames a call with a macro, the member is renamed
// alike wherever it is used, while the name that is looked up stays as written here.
#define DISPATCHPROBE_DRIVER_CALLS(CALL)                  \
  CALL(cuInit, 2000)                                      \
  CALL(cuGetErrorName, 6000)                              \
  CALL(cuGetErrorString, 6000)                            \
  CALL(cuDeviceGet, 2000)                                 \
  CALL(cuDeviceGetCount, 2000)                            \
  CALL(cuDeviceGetName, 2000)                             \
  CALL(cuDeviceGetUuid, 11040)                            \
  CALL(cuDeviceGetLuid, 10000)                            \
  CALL(cuDeviceTotalMem, 3020)                            \
  CALL(cuDeviceGetAttribute, 2000)                        \
  CALL(cuDeviceGetDefaultMemPool, 11020)                  \
  CALL(cuDevicePrimaryCtxRetain, 7000)                    \
  CALL(cuCtxSetCurrent, 4000)                             \
  CALL(cuCtxSynchronize, 2000)                            \
  CALL(cuModuleLoadData, 2000)                            \
  CALL(cuModuleGetFunction, 2000)                         \
  CALL(cuFuncGetAttribute, 2020)                          \
  CALL(cuFuncSetAttribute, 9000)                          \
  CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
  CALL(cuMemGetInfo, 3020)                                \
  CALL(cuMemAlloc, 3020)                                  \
  CALL(cuMemFree, 3020)                                   \
  CALL(cuMemHostAlloc, 2020)                              \
  CALL(cuMemHostGetDevicePointer, 3020)                   \
  CALL(cuMemFreeHost, 2000)                               \
  CALL(cuMemAllocAsync, 11020)                            \
  CALL(cuMemFreeAsync, 11020)                             \
  CALL(cuMemPoolSetAttribute, 11020)                      \
  CALL(cuMemcpyHtoD, 3020)                                \
  CALL(cuMemcpyDtoH, 3020)                                \
  CALL(cuMemcpyHtoDAsync, 3020)                           \
  CALL(cuMemcpyDtoHAsync, 3020)                           \
  CALL(cuMemcpyDtoDAsync, 3020)                           \
  CALL(cuMemcpy3DAsync, 3020)                             \
  CALL(cuMemsetD8Async, 3020)                             \
  CALL(cuMemsetD32Async, 3020)                            \
  CALL(cuStreamCreateWithPriority, 5050)                  \
  CALL(cuStreamDestroy, 4000)                             \
  CALL(cuStreamSynchronize, 2000)                         \
  CALL(cuStreamQuery, 2000)                               \
  CALL(cuStreamWaitEvent, 3020)                           \
  CALL(cuStreamBeginCapture, 10010)                       \
  CALL(cuStreamEndCapture, 10000)                         \
  CALL(cuEventCreate, 2000)                               \
  CALL(cuEventDestroy, 4000)                              \
  CALL(cuEventRecord, 2000)                               \
  CALL(cuEventSynchronize, 2000)                          \
  CALL(cuLaunchKernel, 4000)                              \
  CALL(cuLaunchKernelEx, 11060)                           \
  CALL(cuLaunchHostFunc, 10000)                           \
  CALL(cuGraphCreate, 10000)                              \
  CALL(cuGraphDestroy, 10000)                             \
  CALL(cuGraphAddKernelNode, 12000)                       \
  CALL(cuGraphAddMemcpyNode, 10000)                       \
  CALL(cuGraphAddMemsetNode, 10000)                       \
  CALL(cuGraphAddHostNode, 10000)                         \
  CALL(cuGraphAddNode, 12030)                             \
  CALL(cuGraphConditionalHandleCreate, 12030)             \
  CALL(cuGraphInstantiateWithFlags, 11040)                \
  CALL(cuGraphUpload, 11010)                              \
  CALL(cuGraphLaunch, 10000)                              \
  CALL(cuGraphExecUpdate, 12000)                          \
  CALL(cuGraphExecKernelNodeSetParams, 12000)             \
  CALL(cuGraphExecDestroy, 10000)

namespace dispatchprobe::gpu {

// CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER, which cuda.h names only from CUDA 13.
inline constexpr auto needs_newer_driver = static_cast<CUresult>(36);

// This GPU or driver lacks something. A trial that needs it is skipped, with the message as its reason.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct OutOfMemory : RunFailed {
  using RunFailed::RunFailed;
};

struct Driver;

// "out of memory (CUDA_ERROR_OUT_OF_MEMORY)"
std::string describe_result(const Driver& driver, CUresult result);

// Throws Unsupported where that is what the result says, and else RunFailed.
[[noreturn]] void throw_call_failed(const Driver& driver, const char* call, CUresult result);

template <typename Function>
struct DriverCall;

// Calling it checks the result. `unchecked` is for destructors, and for callers that expect a failure.
template <typename... Arguments>
struct DriverCall<CUresult(CUDAAPI*)(Arguments...)> {
  CUresult(CUDAAPI* function)(Arguments...) = nullptr;
  const char* name = nullptr;
  const Driver* driver = nullptr;

  explicit operator bool() const { return function != nullptr; }
  CUresult unchecked(Arguments... arguments) const {
    return function != nullptr ? function(arguments...) : needs_newer_driver;
  }
  void operator()(Arguments... arguments) const {
    if (const CUresult result = unchecked(arguments...); result != CUDA_SUCCESS)
      throw_call_failed(*driver, name, result);
  }
};

// CUDA 13 dropped the batch calls' failure index. Toolkits before it have no name for the shorter signatures.
using BatchCopy13 = CUresult(CUDAAPI*)(CUdeviceptr*, CUdeviceptr*, std::size_t*, std::size_t, CUmemcpyAttributes*,
                                       std::size_t*, std::size_t, CUstream);
using TileBatchCopy13 = CUresult(CUDAAPI*)(std::size_t, CUDA_MEMCPY3D_BATCH_OP*, unsigned long long, CUstream);

// The CUDA driver's functions, found at run time. Those that the driver is too old to have are null.
struct Driver {
  // Loads the system's driver without starting it. Throws NoGpu if there is none, or it is too old for our kernels.
  Driver();
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  // Throws NoGpu if it will not start, or sees no GPU.
  void start() const;

  int version = 0;  // 13000 is CUDA 13.0

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define DISPATCHPROBE_DECLARE(name, since) DriverCall<PFN_##name##_v##since> name;
  DISPATCHPROBE_DRIVER_CALLS(DISPATCHPROBE_DECLARE)
#undef DISPATCHPROBE_DECLARE
  DriverCall<PFN_cuMemcpyBatchAsync_v12080> batch_copy_12;
  DriverCall<PFN_cuMemcpy3DBatchAsync_v12080> tile_batch_copy_12;
  DriverCall<BatchCopy13> batch_copy_13;
  DriverCall<TileBatchCopy13> tile_batch_copy_13;
};

}  // namespace dispatchprobe::gpu
