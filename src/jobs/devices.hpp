#pragma once

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

// Throws NoGpu where there is none.
void print_devices(const Output& output);

}  // namespace dispatchprobe::jobs
