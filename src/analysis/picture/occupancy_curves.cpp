#include <algorithm>

#include "analysis/picture/stages.hpp"

namespace dispatchprobe::analysis {

std::vector<Picture::OccupancyCurve> occupancy_curves(const Subject& subject) {
  constexpr std::size_t most_curves = 6;
  constexpr std::uint32_t warp = 32;
  constexpr std::uint32_t largest_block = 1024;
  std::vector<Picture::OccupancyCurve> curves;
  // A kernel that spins for a set time takes that long at any occupancy.
  if (subject.gpu == nullptr || subject.trace.provenance.timed_kernels) return curves;
  for (const KernelGroup& group : subject.kernels) {
    if (curves.size() == most_curves) break;
    if (!group.residency || group.origin == KernelOrigin::communication) continue;
    Picture::OccupancyCurve curve{.kernel = clipped_name(short_name(subject.trace.names[group.name])),
                                  .limiter = std::string(name_of(group.residency->limiter)),
                                  .threads = static_cast<int>(threads_of(*group.shape)),
                                  .occupancy = group.residency->occupancy};
    if (std::ranges::count(curves, curve.kernel, &Picture::OccupancyCurve::kernel) > 0) continue;
    KernelShape shape = *group.shape;
    shape.max_active_clusters = 0;  // it was worked out for the block size as launched
    for (std::uint32_t threads = warp; threads <= largest_block; threads += warp) {
      shape.block = {threads, 1, 1};
      if (const auto residency = residency_of(shape, *subject.gpu))
        curve.by_threads.emplace_back(threads, residency->occupancy);
    }
    curves.push_back(std::move(curve));
  }
  return curves;
}

}  // namespace dispatchprobe::analysis
