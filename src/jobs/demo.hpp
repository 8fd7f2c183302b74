#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

std::vector<std::string> demo_names();

// Analyses one of the recordings in demos/, which are compiled in. An empty name is the main job's. Throws BadInput.
void demo(std::string_view name, const Output& output);

}  // namespace dispatchprobe::jobs
