#include "jobs/trying/free_gpu.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace dispatchprobe::jobs {

FreeGpu find_free_gpu(const Survey& survey, const std::optional<gpu::Nvml>& nvml, const std::string& recorded_model,
                      int recorded_device) {
  std::vector<Gpu> candidates = survey.machine.gpus;
  if (std::ranges::count(candidates, recorded_model, &Gpu::name) > 0)
    std::erase_if(candidates, [&](const Gpu& gpu) { return gpu.name != recorded_model; });
  std::ranges::stable_partition(candidates, [&](const Gpu& gpu) { return gpu.id == recorded_device; });
  // A program that has just ended keeps its context for a moment.
  constexpr int looks = 8;
  for (int look = 0; look < looks; ++look) {
    if (look > 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    for (const Gpu& gpu : candidates) {
      const GpuSetup& setup = survey.setups.at(static_cast<std::size_t>(gpu.id));
      const std::optional<unsigned> others = nvml ? nvml->compute_processes(setup.uuid, setup.mps) : std::nullopt;
      if (others.value_or(0) == 0) return {gpu.id, others.has_value()};
    }
  }
  return {};
}

}  // namespace dispatchprobe::jobs
