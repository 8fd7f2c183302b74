#pragma once

#include <filesystem>
#include <optional>

#include "base/enum_names.hpp"
#include "measure/messages.hpp"

namespace dispatchprobe::gpu {
class Context;
}

namespace dispatchprobe::measure {

// Measuring starts the driver in a process of its own, which takes most of a second, so `recent` reuses a figure
// that this machine gave within the last hour.
enum class Calibration { recent, fresh, none };
constexpr auto enum_names(Calibration /*tag*/) { return spelt("recent", "fresh", "none"); }

// Nothing where it cannot be measured. `cupti` is the copy that the program used, where that is known.
std::optional<message::TracerCost> tracer_cost(Calibration calibration, const std::filesystem::path& cupti);

// The worker's side. It leaves CUPTI on, so that worker is good for no other timing. Throws CuptiUnavailable.
message::TracerCost time_tracer(gpu::Context& context, const std::filesystem::path& recording);

}  // namespace dispatchprobe::measure
