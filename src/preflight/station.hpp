#pragma once

#include <optional>
#include <string_view>

#include "gpu/nvml.hpp"
#include "preflight/rig.hpp"

namespace dispatchprobe::preflight {

// The side of a check that calls the driver, and so runs in a worker. Probes measure through it.
class Station {
 public:
  Station();  // starts the driver; throws NoGpu

  const Survey& survey() const { return survey_; }
  Measurement measure(std::string_view probe, int device, bool same_direction);

  // For the probe that is running.
  const Gpu& gpu() const { return survey_.machine.gpus.at(device_); }
  const GpuSetup& setup() const { return survey_.setups.at(device_); }
  const std::optional<gpu::Nvml>& nvml() const { return nvml_; }
  bool same_direction() const { return same_direction_; }
  Rig& rig();  // the first use makes a context on the GPU

 private:
  gpu::Driver driver_;
  std::optional<gpu::Nvml> nvml_;
  Survey survey_;
  std::size_t device_ = 0;
  bool same_direction_ = false;
  std::optional<Rig> rig_;
};

}  // namespace dispatchprobe::preflight
