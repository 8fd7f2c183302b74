#pragma once

#include <optional>
#include <string>

#include "gpu/nvml.hpp"
#include "model/check_result.hpp"

namespace dispatchprobe::measure {

struct FreeGpu {
  std::optional<int> device;  // absent where other processes hold them all
  bool checked = false;       // it is known to be free
};

// A GPU that no process holds. Where any is of the recorded model, it is one of those; the recorded number comes first.
FreeGpu find_free_gpu(const Survey& survey, const std::optional<gpu::Nvml>& nvml, const std::string& recorded_model,
                      int recorded_device);

}  // namespace dispatchprobe::measure
