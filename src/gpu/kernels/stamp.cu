#include "gpu/kernels/common.cuh"
#include "gpu/kernels/stamp.hpp"

namespace dispatchprobe::device {

// For one thread.
extern "C" __global__ void stamped_wait(const StampedWait wait) {
  // The clock ticks at least every microsecond or so, and a time slice lasts a millisecond or more.
  constexpr std::uint64_t shortest_pause_ns = 100'000;
  if (wait.stamp == 0) return;
  volatile Stamp& stamp = *at<volatile Stamp>(wait.stamp);
  const std::uint64_t start = now_ns();
  stamp.start_ns = start;
  __threadfence_system();

  std::uint64_t last = start;
  std::uint64_t paused = 0;
  while (last - start < wait.duration_ns) {
    const std::uint64_t now = now_ns();
    if (now < last) break;  // the driver stepped the clock back
    if (now - last >= shortest_pause_ns) paused += now - last;
    last = now;
  }
  stamp.paused_ns = paused;
  stamp.end_ns = last;
}

}  // namespace dispatchprobe::device
