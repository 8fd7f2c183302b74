#pragma once

#include "model/trace.hpp"

namespace dispatchprobe {

// Sets the framework where the names of kernels and ranges show one. They outrank a library that was merely loaded, as
// PyTorch is in a JAX program that uses its DataLoader.
void recognise_framework(Trace& trace);

}  // namespace dispatchprobe
