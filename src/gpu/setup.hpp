#pragma once

#include <optional>

#include "gpu/driver.hpp"
#include "gpu/nvml.hpp"
#include "model/check_result.hpp"

namespace dispatchprobe::gpu {

// How each visible GPU is attached, beside what describe_machine() gives. No context is made.
Survey survey_machine(const Driver& driver, const std::optional<Nvml>& nvml);

}  // namespace dispatchprobe::gpu
