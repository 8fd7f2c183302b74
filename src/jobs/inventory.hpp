#pragma once

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

// The patterns with their options, the strategies and the finding codes.
void print_catalogue(const Output& output);

// Throws NoGpu where there is none.
void print_devices(const Output& output);

}  // namespace dispatchprobe::jobs
