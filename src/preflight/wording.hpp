#pragma once

#include <string>
#include <vector>

#include "model/check_result.hpp"

// Phrases that `check` and `fleet` share.
namespace dispatchprobe {

std::string format_value(double value, ProbeUnit unit);  // 4.21 µs, 55.1 GB/s, 98%, 5.7×

std::string describe_driver_model(const GpuSetup& setup);  // WDDM (hardware scheduling on; TCC after a restart)

// What must be alike for two GPUs to be compared: the GPU, its driver model, the CPU and its quota.
std::string describe_hardware(const Survey& survey, int gpu);

std::string probe_label(const std::string& name, std::optional<int> gpu);  // launch-cost (GPU 0)

Culprit culprit_of(std::optional<bool> batching, std::optional<bool> copy_queue);  // absent where it is not known
std::string_view describe_culprit(Culprit culprit);                                // copy queue, not batching

std::string describe_gpus(std::vector<int> gpus);  // GPU 2; GPUs 0-3, 6

// "launch-cost (GPUs 0-7) and clocks (GPU 2) fail". Empty where no probe has that status, which is warn or fail.
std::string probes_that(const CheckResult& result, CheckStatus status);

}  // namespace dispatchprobe
