#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "platform/shared_library.hpp"

namespace dispatchprobe::platform {

// The name of the CUPTI that comes with a major version of CUDA. On Windows each release has its own, and this is a
// pattern.
std::string cupti_library_name(int cuda_major);

std::optional<SharedLibrary> loaded_cupti(int cuda_major);

// The files to try in a folder, newest first.
std::vector<std::filesystem::path> cupti_files_in(const std::filesystem::path& folder, int cuda_major);

// The libraries that CUPTI loads to read counters. They come with it, except in our own packages.
const char* nvperf_host_name();
const char* nvperf_target_name();

std::string cuda_runtime_library_name(int cuda_major);

// Folders that belong to this program: its CUDA runtime's, and its Python environment's wheels. A framework that is
// imported later will be handed whichever CUPTI was loaded first, so these come before any other.
std::vector<std::filesystem::path> own_cupti_folders(int cuda_major);

// Where bundles, toolkits, conda and pip put CUPTI, likeliest first.
std::vector<std::filesystem::path> usual_cupti_folders();

}  // namespace dispatchprobe::platform
