#pragma once

#include "model/trace.hpp"

namespace dispatchprobe {

// XLA waits for the GPU outside CUDA: the thread blocks until a host function wakes it, and another thread makes the
// download. This adds a sync call for each such wait, so that a JAX program reads like any other.
void add_xla_waits(Trace& trace);

}  // namespace dispatchprobe
