#include "gpu/context.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>

#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "gpu/setup.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe {

std::span<const EmbeddedFile> embedded_fatbins();

}  // namespace dispatchprobe

namespace dispatchprobe::gpu {
namespace {

CUmodule load_module(const Driver& driver, Module module, const Gpu& gpu) {
  CUmodule loaded = nullptr;
  const CUresult result = driver.cuModuleLoadData.unchecked(&loaded, device_code(module));
  if (result == CUDA_SUCCESS) return loaded;
  if (module == Module::conditional || module == Module::launching) {
    throw Unsupported(fmt::format("its kernels do not load here: {}", describe_result(driver, result)));
  }
  if (result == CUDA_ERROR_NO_BINARY_FOR_GPU || result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    throw NoGpu(
        fmt::format("this build has no kernels for the {} (compute capability {}.{}). Run scripts/build, which "
                    "builds for every GPU, with a CUDA toolkit that supports it: 12.8 or 12.9 for GPUs before 7.5.",
                    gpu.name, gpu.compute_major.value_or(0), gpu.compute_minor.value_or(0)));
  }
  throw_call_failed(driver, driver.cuModuleLoadData.name, result);
}

}  // namespace

const void* device_code(Module module) {
  const auto fatbins = embedded_fatbins();
  return std::ranges::find(fatbins, fmt::format("{}.fatbin", name_of(module)), &EmbeddedFile::name)->contents.data();
}

Context::Context(const Driver& driver, int device_number)
    : driver_(driver),
      machine_(describe_machine_of(driver, device_number)),
      crew_([this] { driver_.cuCtxSetCurrent.unchecked(handle_); }) {
  const std::size_t visible = machine_.gpus.size();
  if (static_cast<std::size_t>(device_number) >= visible) {
    throw BadInput(
        fmt::format("there is no device {}: with {} visible, the highest is {}. 'dispatchprobe devices' lists them.",
                    device_number, counted(visible, "GPU"), visible - 1));
  }
  std::erase_if(machine_.gpus, [&](const Gpu& other) { return other.id != device_number; });
  driver.cuDeviceGet(&device_, device_number);
  const CUresult result = driver.cuDevicePrimaryCtxRetain.unchecked(&handle_, device_);
  if (result == CUDA_ERROR_DEVICE_UNAVAILABLE) {
    throw NoGpu(
        fmt::format("the {} takes no further process: it is in exclusive or prohibited compute mode. Use another "
                    "GPU, or one in the default mode.",
                    gpu().name));
  }
  if (result != CUDA_SUCCESS) throw_call_failed(driver, driver.cuDevicePrimaryCtxRetain.name, result);
  driver.cuCtxSetCurrent(handle_);
}

std::uint64_t Context::free_memory() const {
  std::size_t free = 0;
  std::size_t total = 0;
  driver_.cuMemGetInfo(&free, &total);
  return free;
}

bool Context::has(CUdevice_attribute feature) const {
  int value = 0;
  return driver_.cuDeviceGetAttribute.unchecked(&value, feature, device_) == CUDA_SUCCESS && value != 0;
}

CUfunction Context::function(Module module, const char* name) {
  CUfunction& function = functions_[{module, name}];
  if (function != nullptr) return function;
  CUmodule& loaded = modules_[module];
  if (loaded == nullptr) loaded = load_module(driver_, module, gpu());
  driver_.cuModuleGetFunction(&function, loaded, name);
  // Makes a lazily loaded kernel load now. Later, its first launch would wait for whatever is running.
  int registers = 0;
  driver_.cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
  return function;
}

void Context::allow_shared_memory(CUfunction function, std::uint32_t bytes) const {
  int allowed = 0;
  driver_.cuFuncGetAttribute(&allowed, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function);
  if (static_cast<int>(bytes) <= allowed) return;
  const CUresult result = driver_.cuFuncSetAttribute.unchecked(
      function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, static_cast<int>(bytes));
  if (result != CUDA_SUCCESS)
    throw Unsupported(fmt::format("its kernel cannot have {} of shared memory", format_size(bytes)));
}

CUstream Context::stream(Index index, const PlanStream& stream) {
  if (stream.kind == StreamKind::legacy) return CU_STREAM_LEGACY;
  if (stream.kind == StreamKind::per_thread) return CU_STREAM_PER_THREAD;
  CUstream& handle = streams_[{index, stream.kind, stream.priority}];
  if (handle == nullptr) handle = make_stream(stream);
  return handle;
}

CUstream Context::capture_stream(std::size_t thread, Index in_place_of) {
  CUstream& handle = capture_streams_[{thread, in_place_of}];
  if (handle == nullptr) handle = make_stream({});
  return handle;
}

CUstream Context::make_stream(const PlanStream& stream) {
  CUstream handle = nullptr;
  const auto flags = stream.kind == StreamKind::non_blocking ? CU_STREAM_NON_BLOCKING : CU_STREAM_DEFAULT;
  driver_.cuStreamCreateWithPriority(&handle, flags, stream.priority);
  stream_owner_.add([this, handle] { driver_.cuStreamDestroy.unchecked(handle); });
  return handle;
}

Allocation& Context::buffer(const Buffer& buffer) {
  const std::tuple key(buffer.name, buffer.memory, buffer.bytes, buffer.transient);
  if (const auto known = buffers_.find(key); known != buffers_.end()) return known->second;
  const Allocation made = buffer.transient ? Allocation{} : allocate(buffer.memory, buffer.bytes, buffer_owner_);
  return buffers_[key] = made;
}

void Context::release_buffers() {
  buffer_owner_.run();
  buffers_.clear();
}

Allocation Context::allocate(Memory memory, std::uint64_t bytes, Cleanups& owner) const {
  const Nanos start = platform::steady_time();
  Allocation made;
  if (memory == Memory::device) {
    driver_.cuMemAlloc(&made.for_kernels, bytes);
    made.for_copies = made.for_kernels;
    owner.add([this, made] { driver_.cuMemFree.unchecked(made.for_kernels); });
  } else if (memory == Memory::pageable) {
    const auto storage = std::make_shared<std::vector<std::byte>>(bytes);
    made.for_copies = reinterpret_cast<CUdeviceptr>(storage->data());
    owner.add([storage] { storage->clear(); });
  } else {
    void* address = nullptr;
    const unsigned combining = memory == Memory::write_combined ? CU_MEMHOSTALLOC_WRITECOMBINED : 0;
    driver_.cuMemHostAlloc(&address, bytes, CU_MEMHOSTALLOC_DEVICEMAP | combining);
    owner.add([this, address] { driver_.cuMemFreeHost.unchecked(address); });
    made.for_copies = reinterpret_cast<CUdeviceptr>(address);
    driver_.cuMemHostGetDevicePointer(&made.for_kernels, address, 0);
  }
  made.cost_ns = platform::steady_time() - start;
  return made;
}

void Context::keep_pool_memory() const {
  if (!has(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED))
    throw Unsupported("this GPU or driver model has no memory pools");
  CUmemoryPool pool = nullptr;
  driver_.cuDeviceGetDefaultMemPool(&pool, device_);
  cuuint64_t threshold = std::numeric_limits<cuuint64_t>::max();
  driver_.cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &threshold);
}

}  // namespace dispatchprobe::gpu
