#pragma once

#include <string>

#include "model/check_result.hpp"

// What a finished result's figures are good for.
namespace dispatchprobe::preflight {

// Whether this probe looks for other users of its GPU, and found some.
bool found_users(const CheckResult& result, const ProbeResult& probe);

// Another process paused the GPU's kernels, so its times say nothing of the hardware.
bool was_time_sliced(const CheckResult& result, int gpu);

// None of its behaviour was measured, as under --if-busy skip.
bool went_unchecked(const CheckResult& result, int gpu);

// "failed", as in "a check that failed". Empty where the result can be a baseline.
std::string why_no_baseline(const CheckResult& result);

}  // namespace dispatchprobe::preflight
