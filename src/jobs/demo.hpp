#pragma once

#include <string_view>

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

// Analyses one of the recordings in demos/, which are compiled in. An empty name is the main job's. Throws BadInput.
void demo(std::string_view name, const Output& output);

}  // namespace dispatchprobe::jobs
