#pragma once

#include <cstdint>
#include <map>

#include "model/machine.hpp"
#include "model/plan.hpp"

namespace dispatchprobe::workload {

// The most turns that each loop can take, from the memset or tree that sets its flag. Throws Flaw where none does.
std::map<const Step*, std::uint32_t> loop_turns(const Plan& plan);

// A rough size of one pass, for limits and timeouts. The figures are doubles because nested loops multiply.
struct PassCost {
  double steps = 0;  // with every turn of every loop
  double turns = 0;
  double serial_ns = 0;  // were nothing to overlap
  double copied_bytes = 0;
  double longest_kernel_ns = 0;
  std::uint32_t longest_kernels_line = 0;
};

// With no facts about the GPU, every grid counts as one wave.
PassCost cost_of(const Plan& plan, const Gpu& gpu = {});

// Throws Flaw, with the limit.
void check_cost(const PassCost& cost);

}  // namespace dispatchprobe::workload
