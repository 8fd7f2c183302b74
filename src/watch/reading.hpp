#pragma once

#include "watch/sample.hpp"

namespace dispatchprobe::watch {

// Figures a second apart show what happens together, not what causes what. So a reading says "while", never "because".
GpuReading reading_of(const GpuSample& gpu, const Sample& sample);

}  // namespace dispatchprobe::watch
