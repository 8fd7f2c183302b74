#pragma once

#include "gpu/driver.hpp"
#include "model/machine.hpp"

namespace dispatchprobe::gpu {

// The host, the driver and every visible GPU. The driver must have been started; no context is made.
Machine describe_machine(const Driver& driver);

// Whether the GPU's compute mode lets only one process use it at a time.
bool takes_one_process(const Driver& driver, int device_number);

}  // namespace dispatchprobe::gpu
