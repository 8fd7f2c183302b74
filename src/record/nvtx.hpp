#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

// Takes a program's NVTX calls. CUPTI could, but it keeps every name for ever, cannot start a capture, and must not
// be loaded as early as NVTX's first call can come.
namespace dispatchprobe::record {

struct NvtxRange {
  Nanos start = 0;
  std::int64_t thread = 0;
  std::string name;
  std::uint64_t serial = 0;  // tells it from others of its name; never 0
};

// Called on the program's threads, with no lock held.
class NvtxListener {
 public:
  virtual ~NvtxListener() = default;
  virtual Nanos range_opens(const NvtxRange& range) = 0;  // returns its start
  virtual void range_closed(NvtxRange range) = 0;
};

// Null stops the calls, and waits for those under way. A forked child starts with no listener and no open range.
void listen_to_nvtx(NvtxListener* listener);

std::vector<NvtxRange> open_nvtx_ranges();

// The body of InitializeInjectionNvtx2, which each library's copy of NVTX calls once.
using NvtxExportTables = const void* (*)(std::uint32_t);
int attach_to_nvtx(NvtxExportTables export_table);

// nvtxExtModuleInfo_t, which the headers of CUDA 12 lack.
struct NvtxExtension {
  struct Segment {
    std::size_t id;
    std::size_t slot_count;
    std::intptr_t* slots;
  };
  std::uint16_t nvtx_version;
  std::uint16_t size;
  std::uint16_t module;
  std::uint16_t compatibility;
  std::size_t segment_count;
  const Segment* segments;
};

// The body of InitializeInjectionNvtxExtension. NCCL pushes a range with the core calls, and pops it with a payload.
int attach_to_nvtx_extension(const NvtxExtension& extension);

// Attaches to the NVTX that is compiled into this executable, which must not have been called yet.
void attach_to_own_nvtx();

}  // namespace dispatchprobe::record
