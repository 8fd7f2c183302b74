#pragma once

#include <string>

#include "model/counters.hpp"

namespace dispatchprobe {

// What a counter measures, as a sentence names it.
inline std::string unit_name(Counter counter) {
  return std::string(spelt("SMs active", "warps resident", "DRAM", "tensor cores", "instruction issue",
                           "PCIe to the GPU", "PCIe from the GPU", "L2 cache", "L1 and shared memory", "FP64 units",
                           "integer units", "special-function units", "thread instructions")
                         .at(static_cast<std::size_t>(counter)));
}

// "DRAM at 88% of peak"
inline std::string describe_load(const Bottleneck& bottleneck) {
  return unit_name(bottleneck.unit) + " at " + format_percent(bottleneck.share) + " of peak";
}

// "limited by memory, with DRAM at 88% of peak"
inline std::string describe_limit(const Bottleneck& bottleneck) {
  if (bottleneck.limit == Limit::latency)
    return "limited by latency: no unit is busier than " + describe_load(bottleneck);
  return "limited by " + std::string(name_of(bottleneck.limit)) + ", with " + describe_load(bottleneck);
}

}  // namespace dispatchprobe
