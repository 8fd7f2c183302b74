#pragma once

#include <optional>
#include <vector>

#include "gpu/nvml.hpp"
#include "watch/errand.hpp"
#include "watch/sample.hpp"

namespace dispatchprobe::watch {

struct GpuAnswer {
  GpuSample sample;
  gpu::Nvml::Users users;
};

// Asks NVML about every GPU. One that hangs holds up neither the caller nor the others.
class GpuMeter {
 public:
  // Empty while NVML has not started. Throws NoGpu if it is missing, fails to start or has no GPU.
  std::vector<GpuAnswer> read();

  bool is_stuck() const;

 private:
  struct Driver {
    std::optional<gpu::Nvml> nvml;
    unsigned gpus = 0;
  };
  struct Reply {
    gpu::Nvml::Device device;
    gpu::Nvml::Levels levels;
    std::optional<gpu::Nvml::Users> users;
  };
  struct Watched {
    gpu::Nvml::Device device;
    Errand<Reply> errand;
  };

  void start_driver();
  static GpuAnswer answer_of(int index, const gpu::Nvml::Device& device, const std::optional<Reply>& reply);

  std::optional<Errand<Driver>> starting_;
  std::optional<gpu::Nvml> nvml_;
  std::vector<Watched> gpus_;
};

}  // namespace dispatchprobe::watch
