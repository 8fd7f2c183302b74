#pragma once

#include <optional>
#include <string>

#include "model/check_result.hpp"

// The two suspects when streams take turns, and the experiments that tell them apart.
namespace dispatchprobe::preflight {

inline constexpr int pipeline_streams = 6;
inline constexpr const char* rotation_remedy =
    "Upload ahead for every stream, then issue kernel, copy back, next upload: see 'dispatchprobe explain rotate'.";

// From the measurements of the probes 'batching' and 'pipeline'. Absent where the experiment cannot tell.
std::optional<bool> shows_batching(const Measurement& batching);
std::optional<bool> shows_copy_queue(const Measurement& pipeline);

// Whether streams that run this many kernels at once count as overlapping.
bool overlaps_well(double kernels_at_once);

// Whether this card can leave its driver model, and how. Empty where there is nothing to leave.
std::string driver_model_advice(const Gpu& gpu, const GpuSetup& setup);

std::string batching_remedy(const Gpu& gpu, const GpuSetup& setup);

DriverVerdict driver_verdict(const Gpu& gpu, const GpuSetup& setup, const Measurement& batching,
                             const Measurement& pipeline);

}  // namespace dispatchprobe::preflight
