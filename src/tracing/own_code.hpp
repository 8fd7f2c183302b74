#pragma once

#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::tracing {

// Drops a named stack's innermost frames up to the program's own code: CUDA's, the system's, and the
// stubs that nvcc makes for a kernel. A stack with no such code is left whole.
void start_at_own_code(std::vector<FrameRecord>& frames);

}  // namespace dispatchprobe::tracing
