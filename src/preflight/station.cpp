#include "preflight/station.hpp"

#include "gpu/setup.hpp"
#include "preflight/probes/probes.hpp"

namespace dispatchprobe::preflight {

Station::Station() {
  driver_.start();
  nvml_ = gpu::Nvml::load();
  survey_ = gpu::survey_machine(driver_, nvml_);
}

Measurement Station::measure(std::string_view probe, int device, bool same_direction) {
  if (static_cast<std::size_t>(device) != device_) rig_.reset();
  device_ = static_cast<std::size_t>(device);
  same_direction_ = same_direction;
  try {
    return find_probe(probe)->measure(*this);
  } catch (const gpu::Unsupported& lack) {
    return {.lack = lack.what()};
  }
}

Rig& Station::rig() { return rig_ ? *rig_ : rig_.emplace(driver_, gpu().id); }

}  // namespace dispatchprobe::preflight
