#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace dispatchprobe::platform {

// The name of the CUPTI that comes with a major version of CUDA.
std::string cupti_library_name(int cuda_major);

std::string cuda_runtime_library_name(int cuda_major);

// Folders that belong to this program: its CUDA runtime's, and its Python environment's wheels. A framework that is
// imported later will be handed whichever CUPTI was loaded first, so these come before any other.
std::vector<std::filesystem::path> own_cupti_folders(int cuda_major);

// Where bundles, toolkits, conda and pip put CUPTI, likeliest first.
std::vector<std::filesystem::path> usual_cupti_folders();

}  // namespace dispatchprobe::platform
