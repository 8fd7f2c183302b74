#pragma once

#include <filesystem>

#include "gpu/context.hpp"
#include "measure/messages.hpp"

namespace dispatchprobe::measure {

// Leaves CUPTI on, so the worker that calls it is good for no other timing. Throws CuptiUnavailable.
message::TracerCost time_tracer(gpu::Context& context, const std::filesystem::path& recording);

}  // namespace dispatchprobe::measure
