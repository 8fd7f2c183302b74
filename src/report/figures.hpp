#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "model/report.hpp"

// How figures are worded, so that every kind of report words them alike.
namespace dispatchprobe::report {

std::string format_bar(double share, std::size_t cells);  // █████, with no padding

inline Nanos length_of(const Window& window) { return window.end_ns - window.start_ns; }
double share_of_cause(const Window& window, Cause cause);

// A time of the whole window, for one iteration; unchanged where the work does not repeat.
Nanos per_iteration(Nanos time, const Window& window);

// What such a time is of: "a pass", "an iteration" or "in all".
std::string iteration_unit(const Report& report);

std::string trial_name(const Trial& trial);  // graph-update (by node)

// The GPU of the report's window, or else its first. All is unknown where the recording names none.
Gpu described_gpu(const Report& report);

std::string describe_machine(const Report& report);  // NVIDIA H200 · Linux · 1 copy connection

}  // namespace dispatchprobe::report
