#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>

#include "gpu/cleanups.hpp"
#include "gpu/crew.hpp"
#include "gpu/driver.hpp"
#include "model/checksum.hpp"
#include "model/plan.hpp"

namespace dispatchprobe::gpu {

enum class Module { timed, real, conditional, launching, stamp };
constexpr auto enum_names(Module /*tag*/) { return spelt("timed", "real", "conditional", "launching", "stamp"); }

const void* device_code(Module module);  // its fatbin

struct Allocation {
  CUdeviceptr for_kernels = 0;  // 0 for pageable memory
  CUdeviceptr for_copies = 0;   // a host buffer's host address
  Nanos cost_ns = 0;

  std::byte* on_host() const { return reinterpret_cast<std::byte*>(for_copies); }
};

// One GPU, with all that a plan and its rewrites share. Using the same buffers and the same streams, and so the same
// hardware channels, leaves the strategy as the only difference between two trials.
class Context {
 public:
  // Throws BadInput if there is no such device. The driver must have been started.
  Context(const Driver& driver, int device_number);

  const Driver& driver() const { return driver_; }
  CUcontext handle() const { return handle_; }
  const Machine& machine() const { return machine_; }
  const Gpu& gpu() const { return machine_.gpus.front(); }
  Crew& crew() { return crew_; }

  std::uint64_t free_memory() const;
  bool has(CUdevice_attribute feature) const;

  CUfunction function(Module module, const char* name);
  void allow_shared_memory(CUfunction function, std::uint32_t bytes) const;

  CUstream stream(Index index, const PlanStream& stream);
  // For capturing in place of a stream that cannot be captured, or that another thread may be using.
  CUstream capture_stream(std::size_t thread, Index in_place_of);

  // A transient buffer's addresses are 0 until a step allocates it.
  Allocation& buffer(const Buffer& buffer);
  void release_buffers();

  Allocation allocate(Memory memory, std::uint64_t bytes, Cleanups& owner) const;

  // Without this the pool returns its memory at every sync.
  void keep_pool_memory() const;

 private:
  CUstream make_stream(const PlanStream& stream);

  const Driver& driver_;
  Machine machine_;  // lists this GPU only
  CUdevice device_ = 0;
  CUcontext handle_ = nullptr;
  std::map<Module, CUmodule> modules_;
  std::map<std::pair<Module, std::string>, CUfunction> functions_;
  std::map<std::tuple<Index, StreamKind, int>, CUstream> streams_;
  std::map<std::pair<std::size_t, Index>, CUstream> capture_streams_;
  std::map<std::tuple<std::string, Memory, std::uint64_t, bool>, Allocation> buffers_;
  Cleanups stream_owner_;
  Cleanups buffer_owner_;
  Crew crew_;
};

}  // namespace dispatchprobe::gpu
