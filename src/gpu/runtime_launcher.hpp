#pragma once

#include <cuda.h>

#include <filesystem>
#include <functional>

namespace dispatchprobe::gpu {

// A function that launches an empty kernel as most programs do: through CUDA's runtime library, which is looked for
// beside `cupti` and in the usual places. Null where there is no runtime of 12.8 or later that works.
std::function<void()> empty_launch_through_runtime(const std::filesystem::path& cupti, int cuda_version,
                                                   CUstream stream);

}  // namespace dispatchprobe::gpu
