#pragma once

#include <string>
#include <vector>

#include "model/check_result.hpp"

// Phrases that `check` and `fleet` share.
namespace dispatchprobe {

std::string describe_gpus(std::vector<int> gpus);  // GPU 2; GPUs 0-3, 6

// "launch-cost (GPUs 0-7) and clocks (GPU 2) fail". Empty where no probe has that status, which is warn or fail.
std::string probes_that(const CheckResult& result, CheckStatus status);

}  // namespace dispatchprobe
