#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/trace.hpp"
#include "platform/shared_library.hpp"

namespace dispatchprobe::gpu {

// NVIDIA's management library, loaded at run time. It needs no CUDA context.
class Nvml {
 public:
  static std::optional<Nvml> load();  // nothing where it is missing or does not start

  // The gpu_ metrics that this GPU gives. NVML numbers GPUs differently from CUDA, hence the UUID.
  std::vector<std::pair<Metric, double>> read(const std::string& uuid) const;

 private:
  explicit Nvml(platform::SharedLibrary library) : library_(library) {}

  template <typename... Arguments>
  bool call(const char* function, Arguments... arguments) const;

  platform::SharedLibrary library_;
};

}  // namespace dispatchprobe::gpu
