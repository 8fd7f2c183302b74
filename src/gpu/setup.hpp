#pragma once

#include <optional>
#include <string>

#include "gpu/driver.hpp"
#include "gpu/nvml.hpp"
#include "model/check_result.hpp"

namespace dispatchprobe::gpu {

// How each visible GPU is attached, beside what describe_machine() gives. No context is made.
Survey survey_machine(const Driver& driver, const std::optional<Nvml>& nvml);

// describe_machine(), with the driver model of this device. On Windows each GPU has its own.
Machine describe_machine_of(const Driver& driver, int device_number);

// For a process that must not start CUDA: what NVML alone says of the driver model of the GPU with this UUID.
void add_driver_model(Machine& machine, const std::string& uuid);

}  // namespace dispatchprobe::gpu
