// A CUDA driver that does all work at once, on the host, in the order of issue. It has no batch copies, no
// conditional nodes and no real kernels. STAND_IN_FAULT names a way for it to go wrong, and queues.hpp has a GPU for
// `check`.
#include <cudaTypedefs.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "stand_in/kernels.hpp"
#include "stand_in/queues.hpp"
#include "stand_in/system.hpp"

namespace dispatchprobe::stand_in {
namespace {

using Tasks = std::vector<Task>;

constexpr std::size_t device_bytes = std::size_t{1} << 30U;

bool fault_is(std::string_view name) { return variable("STAND_IN_FAULT") == name; }

thread_local Tasks* captured = nullptr;

Tasks& tasks_of(void* graph) { return *static_cast<Tasks*>(graph); }
void* as_pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

CUresult submit(Task task) {
  if (!task) return CUDA_ERROR_NOT_SUPPORTED;
  captured != nullptr ? captured->push_back(std::move(task)) : task();
  return CUDA_SUCCESS;
}

// A node's handle is its place in the graph, counted from 1.
CUresult add_node(CUgraphNode* node, CUgraph graph, Task task) {
  tasks_of(graph).push_back(std::move(task));
  *node = reinterpret_cast<CUgraphNode>(tasks_of(graph).size());
  return tasks_of(graph).back() ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED;
}

template <typename Value, typename Given>
CUresult give(Value* out, Given value) {
  *out = static_cast<Value>(std::move(value));
  return CUDA_SUCCESS;
}

template <typename Handle>
CUresult give_handle(Handle* out) {
  static std::uintptr_t last = 0x100;
  return give(out, reinterpret_cast<Handle>(++last));
}

Task launch_task(CUfunction function, void** arguments) {
  return kernel_task(reinterpret_cast<const char*>(function), arguments[0]);
}

Task copy_task(void* to, const void* from, std::size_t bytes) {
  return [=] { std::memcpy(to, from, bytes); };
}

Task tile_task(const CUDA_MEMCPY3D& tile) {
  return [tile] {
    const auto* from =
        static_cast<const char*>(tile.srcMemoryType == CU_MEMORYTYPE_HOST ? tile.srcHost : as_pointer(tile.srcDevice));
    auto* to = static_cast<char*>(tile.dstMemoryType == CU_MEMORYTYPE_HOST ? tile.dstHost : as_pointer(tile.dstDevice));
    for (std::size_t layer = 0; layer < tile.Depth; ++layer) {
      for (std::size_t row = 0; row < tile.Height; ++row) {
        std::memcpy(to + (layer * tile.dstHeight + row) * tile.dstPitch,
                    from + (layer * tile.srcHeight + row) * tile.srcPitch, tile.WidthInBytes);
      }
    }
  };
}

Task fill_task(CUdeviceptr target, unsigned value, std::size_t element_bytes, std::size_t count) {
  return [=] {
    for (std::size_t index = 0; index < count; ++index)
      std::memcpy(as_pointer(target + index * element_bytes), &value, element_bytes);
  };
}

CUresult get_attribute(int* value, CUdevice_attribute attribute, CUdevice /*device*/) {
  static const std::map<CUdevice_attribute, int> known{
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, fault_is("volta") ? 7 : 8},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 64 * 1024},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 1},
      {CU_DEVICE_ATTRIBUTE_TCC_DRIVER, variable("STAND_IN_DRIVER_MODEL") == "1" ? 1 : 0},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE,
       fault_is("exclusive") ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : CU_COMPUTEMODE_DEFAULT}};
  return known.contains(attribute) ? give(value, known.at(attribute)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult synchronize(CUstream /*stream*/) {
  if (fault_is("hang")) std::this_thread::sleep_for(std::chrono::minutes(2));
  if (fault_is("killed")) die_at_once();
  if (Queues* queues = Queues::chosen()) queues->finish();
  return fault_is("kernel-fault") ? CUDA_ERROR_ILLEGAL_ADDRESS : CUDA_SUCCESS;
}

CUresult query(CUstream /*stream*/) {
  if (Queues* queues = Queues::chosen()) queues->flush();
  return CUDA_SUCCESS;
}

// The file that STAND_IN_LAUNCH_LOG names gets a letter whenever the kind of launch changes: k, or g for graphs.
void log_launch(char kind) {
  static const std::string file = variable("STAND_IN_LAUNCH_LOG");
  static std::atomic<char> last = 0;
  if (!file.empty() && last.exchange(kind) != kind) std::ofstream(file, std::ios::app) << kind;
}

CUresult launch(CUfunction function, CUstream stream, void** arguments) {
  if (captured == nullptr && reinterpret_cast<const char*>(function) == std::string_view("timed_work")) log_launch('k');
  if (Queues::chosen() == nullptr || captured != nullptr) return submit(launch_task(function, arguments));
  Queues::chosen()->launch(stream, *static_cast<const device::StampedWait*>(arguments[0]));
  return CUDA_SUCCESS;
}

CUresult launch_graph(CUgraphExec graph, CUstream /*stream*/) {
  log_launch('g');
  const Tasks& tasks = tasks_of(graph);
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (index != 1 || !fault_is("graph-loses-a-node")) tasks[index]();
  }
  return CUDA_SUCCESS;
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes) {
  return give(address, reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1)));
}

CUresult release(void* address) {
  std::free(address);
  return CUDA_SUCCESS;
}

CUresult destroy_graph(void* graph) {
  delete &tasks_of(graph);
  return CUDA_SUCCESS;
}

// Converting to the pointer type makes the compiler check each signature.
#define STAND_IN(name, version, ...) {#name, reinterpret_cast<void*>(static_cast<PFN_##name##_v##version>(__VA_ARGS__))}

const std::map<std::string_view, void*>& functions() {
  constexpr auto succeed = [](auto...) { return CUDA_SUCCESS; };
  constexpr auto make_handle = [](auto* out, auto...) { return give_handle(out); };
  constexpr auto copy_now = [](auto to, auto from, std::size_t bytes) {
    std::memcpy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes);
    return CUDA_SUCCESS;
  };
  constexpr auto copy_later = [](auto to, auto from, std::size_t bytes, CUstream stream) {
    if (Queues* queues = Queues::chosen()) return queues->copy(stream, std::is_pointer_v<decltype(from)>), CUDA_SUCCESS;
    return submit(copy_task(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes));
  };
  constexpr auto fill = [](CUdeviceptr target, auto value, std::size_t count, CUstream) {
    return submit(fill_task(target, value, sizeof value, count));
  };
  static const std::map<std::string_view, void*> table{
      STAND_IN(cuInit, 2000,
               [](unsigned) {
                 return fault_is("no-device") ? CUDA_ERROR_NO_DEVICE
                        : fault_is("stub")    ? CUDA_ERROR_STUB_LIBRARY
                                              : CUDA_SUCCESS;
               }),
      STAND_IN(cuDeviceGetCount, 2000, [](int* count) { return give(count, fault_is("first-of-two-faulty") ? 2 : 1); }),
      STAND_IN(cuDeviceGet, 2000, [](CUdevice* device, int number) { return give(device, number); }),
      STAND_IN(cuDeviceGetName, 2000,
               [](char* name, int size, CUdevice) {
                 return std::strncpy(name, fault_is("mig") ? "Stand-in MIG 1g.10gb" : "Stand-in", size), CUDA_SUCCESS;
               }),
      STAND_IN(cuDeviceGetUuid, 11040, [](CUuuid* uuid, CUdevice) { return give(uuid, CUuuid{{1, 2}}); }),
      STAND_IN(cuDeviceGetLuid, 10000, [](char* luid, unsigned*, CUdevice) { return give(luid, 1); }),
      STAND_IN(cuDeviceTotalMem, 3020, [](std::size_t* bytes, CUdevice) { return give(bytes, device_bytes); }),
      STAND_IN(cuDeviceGetAttribute, 2000, get_attribute),
      STAND_IN(cuDeviceGetDefaultMemPool, 11020, make_handle),
      STAND_IN(cuDevicePrimaryCtxRetain, 7000,
               [](CUcontext* context, CUdevice device) {
                 return device == 0 && fault_is("first-of-two-faulty") ? CUDA_ERROR_ECC_UNCORRECTABLE
                                                                       : give_handle(context);
               }),
      STAND_IN(cuCtxSetCurrent, 4000, succeed),
      STAND_IN(cuCtxSynchronize, 2000, succeed),
      STAND_IN(cuModuleLoadData, 2000, make_handle),
      STAND_IN(cuModuleGetFunction, 2000,
               [](CUfunction* function, CUmodule, const char* name) {
                 return give(function, reinterpret_cast<CUfunction>(const_cast<char*>(name)));
               }),
      STAND_IN(cuFuncGetAttribute, 2020, [](int* value, auto...) { return give(value, 0); }),
      STAND_IN(cuFuncSetAttribute, 9000, succeed),
      STAND_IN(cuOccupancyMaxActiveBlocksPerMultiprocessor, 6050, [](int* blocks, auto...) { return give(blocks, 2); }),
      STAND_IN(cuMemGetInfo, 3020,
               [](std::size_t* free, std::size_t* total) { return give(free, *total = device_bytes); }),
      STAND_IN(cuMemAlloc, 3020, allocate),
      STAND_IN(cuMemAllocAsync, 11020,
               [](CUdeviceptr* address, std::size_t bytes, CUstream) { return allocate(address, bytes); }),
      STAND_IN(cuMemFree, 3020, [](CUdeviceptr address) { return release(as_pointer(address)); }),
      STAND_IN(cuMemFreeAsync, 11020, [](CUdeviceptr address, CUstream) { return release(as_pointer(address)); }),
      STAND_IN(cuMemPoolSetAttribute, 11020, succeed),
      STAND_IN(cuMemHostAlloc, 2020,
               [](void** address, std::size_t bytes, unsigned) { return give(address, std::calloc(bytes, 1)); }),
      STAND_IN(cuMemHostGetDevicePointer, 3020,
               [](CUdeviceptr* address, void* host, unsigned) {
                 return give(address, reinterpret_cast<CUdeviceptr>(host));
               }),
      STAND_IN(cuMemFreeHost, 2000, release),
      STAND_IN(cuMemcpyHtoD, 3020, copy_now),
      STAND_IN(cuMemcpyDtoH, 3020, copy_now),
      STAND_IN(cuMemcpyHtoDAsync, 3020, copy_later),
      STAND_IN(cuMemcpyDtoHAsync, 3020, copy_later),
      STAND_IN(cuMemcpyDtoDAsync, 3020, copy_later),
      STAND_IN(cuMemcpy3DAsync, 3020, [](const CUDA_MEMCPY3D* tile, CUstream) { return submit(tile_task(*tile)); }),
      STAND_IN(cuMemsetD8Async, 3020, fill),
      STAND_IN(cuMemsetD32Async, 3020, fill),
      STAND_IN(cuStreamCreateWithPriority, 5050, make_handle),
      STAND_IN(cuStreamDestroy, 4000, succeed),
      STAND_IN(cuStreamSynchronize, 2000, synchronize),
      STAND_IN(cuStreamQuery, 2000, query),
      STAND_IN(cuStreamWaitEvent, 3020, succeed),
      STAND_IN(cuStreamBeginCapture, 10010, [](auto...) { return give(&captured, new Tasks); }),
      STAND_IN(
          cuStreamEndCapture, 10000,
          [](CUstream, CUgraph* graph) { return give(graph, static_cast<void*>(std::exchange(captured, nullptr))); }),
      STAND_IN(cuEventCreate, 2000, make_handle),
      STAND_IN(cuEventDestroy, 4000, succeed),
      STAND_IN(cuEventRecord, 2000, succeed),
      STAND_IN(cuEventSynchronize, 2000, succeed),
      STAND_IN(cuLaunchKernel, 4000,
               [](CUfunction function, auto, auto, auto, auto, auto, auto, auto, CUstream stream, void** arguments,
                  void**) { return launch(function, stream, arguments); }),
      STAND_IN(cuLaunchKernelEx, 11060,
               [](const CUlaunchConfig*, CUfunction function, void** arguments, void**) {
                 return submit(launch_task(function, arguments));
               }),
      STAND_IN(cuLaunchHostFunc, 10000,
               [](CUstream, CUhostFn function, void* data) { return submit([=] { function(data); }); }),
      STAND_IN(cuGraphCreate, 10000,
               [](CUgraph* graph, unsigned) { return give(graph, static_cast<void*>(new Tasks)); }),
      STAND_IN(cuGraphDestroy, 10000, [](CUgraph graph) { return destroy_graph(graph); }),
      STAND_IN(cuGraphAddKernelNode, 12000,
               [](CUgraphNode* node, CUgraph graph, auto, auto, const auto* kernel) {
                 return add_node(node, graph, launch_task(kernel->func, kernel->kernelParams));
               }),
      STAND_IN(cuGraphAddMemcpyNode, 10000,
               [](CUgraphNode* node, CUgraph graph, auto, auto, const auto* tile, CUcontext) {
                 return add_node(node, graph, tile_task(*tile));
               }),
      STAND_IN(cuGraphAddMemsetNode, 10000,
               [](CUgraphNode* node, CUgraph graph, auto, auto, const auto* set, CUcontext) {
                 return add_node(node, graph, fill_task(set->dst, set->value, set->elementSize, set->width));
               }),
      STAND_IN(cuGraphAddHostNode, 10000,
               [](CUgraphNode* node, CUgraph graph, auto, auto, const auto* call) {
                 return add_node(node, graph, [host = *call] { host.fn(host.userData); });
               }),
      STAND_IN(cuGraphInstantiateWithFlags, 11040,
               [](CUgraphExec* made, CUgraph graph, auto) {
                 return give(made, static_cast<void*>(new Tasks(tasks_of(graph))));
               }),
      STAND_IN(cuGraphUpload, 11010, succeed),
      STAND_IN(cuGraphLaunch, 10000, launch_graph),
      STAND_IN(cuGraphExecUpdate, 12000,
               [](CUgraphExec made, CUgraph graph, auto) {
                 return give(&tasks_of(made), tasks_of(fault_is("stale-update") ? static_cast<void*>(made) : graph));
               }),
      STAND_IN(cuGraphExecKernelNodeSetParams, 12000,
               [](CUgraphExec made, CUgraphNode node, const auto* kernel) {
                 return give(&tasks_of(made).at(reinterpret_cast<std::size_t>(node) - 1),
                             launch_task(kernel->func, kernel->kernelParams));
               }),
      STAND_IN(cuGraphExecDestroy, 10000, [](CUgraphExec made) { return destroy_graph(made); }),
  };
  return table;
}

#undef STAND_IN

}  // namespace
}  // namespace dispatchprobe::stand_in

extern "C" CUresult cuDriverGetVersion(int* driverVersion) {
  const auto version = dispatchprobe::stand_in::number_in_variable("STAND_IN_CUDA_VERSION").value_or(CUDA_VERSION);
  *driverVersion = dispatchprobe::stand_in::fault_is("old") ? 11080 : static_cast<int>(version);
  return CUDA_SUCCESS;
}

extern "C" CUresult cuGetProcAddress_v2(const char* symbol, void** pfn, int /*cudaVersion*/, cuuint64_t /*flags*/,
                                        CUdriverProcAddressQueryResult* /*symbolStatus*/) {
  const auto& functions = dispatchprobe::stand_in::functions();
  *pfn = functions.contains(symbol) ? functions.at(symbol) : nullptr;
  return CUDA_SUCCESS;
}
