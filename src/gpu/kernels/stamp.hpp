#pragma once

#include <cstdint>

namespace dispatchprobe::device {

// A kernel's own account of when it ran, by the GPU's clock. It lies in mapped host memory, zeroed beforehand, so the
// host can watch for it without a CUDA call.
struct Stamp {
  std::uint64_t start_ns;
  std::uint64_t end_ns;
  std::uint64_t paused_ns;  // while the GPU ran another process
};

struct StampedWait {
  std::uint64_t stamp;  // its address, or 0 for a kernel that does nothing
  std::uint64_t duration_ns;
};

}  // namespace dispatchprobe::device
