#pragma once

#include <functional>
#include <string>

#include "analysis/rules/subject.hpp"

// What the rules on a kernel's shape have in common.
namespace dispatchprobe::analysis {

struct ShapeFault {
  const KernelGroup* worst = nullptr;  // the group with the most time
  std::size_t groups = 0;
  double share = 0;   // of the window, over all of them
  double unused = 0;  // the part of that in which, by their counters, even the busiest unit was idle
};

// The kernels with a known shape that run long enough for it to matter, if those with the fault take enough of the
// window. Communication kernels are small on purpose.
std::optional<ShapeFault> find_shape_fault(const Subject& subject,
                                           const std::function<bool(const KernelGroup&)>& has_fault);

// Only the user's own kernels can be resized, and resizing changes nothing for one that spins for a set time.
bool is_resizable(const Subject& subject, const KernelGroup& group);

// By its counters, memory or arithmetic limits it, so more warps would gain nothing.
bool is_near_a_limit(const KernelGroup& group);
// By its counters, neither does. Both are false without them, and this one for a kernel that spins on purpose.
bool waits_on_latency(const Subject& subject, const KernelGroup& group);

// Adds what the counters say of the worst kernel. What they show to be unused counts as the fault's cost.
void weigh_by_counters(const Subject& subject, const ShapeFault& fault, Diagnosis& found);

// Its summary is "Kernel 'scale' ", then `what`, then how much of the window is affected.
Diagnosis describe_shape_fault(const Subject& subject, const ShapeFault& fault, std::string headline,
                               const std::string& what);

}  // namespace dispatchprobe::analysis
