#include "measure/free_gpu.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "measure/worker.hpp"
#include "preflight/probes/probes.hpp"

namespace dispatchprobe::measure {
namespace {

// For a GPU whose list of processes includes the desktop's. Nothing if there is no telling.
std::optional<bool> pauses_kernels(std::optional<Worker>& worker, int device) {
  if (!worker) worker.emplace().ask<Survey>(message::Describe{});
  try {
    const auto paused = worker->ask<Measurement>(message::Measure{"time-slicing", device}).value;
    return paused ? std::optional(*paused > preflight::more_than_a_desktop_takes) : std::nullopt;
  } catch (const Declined&) {
    return std::nullopt;
  }
}

}  // namespace

FreeGpu find_free_gpu(const Survey& survey, const std::optional<gpu::Nvml>& nvml, const std::string& recorded_model,
                      int recorded_device) {
  std::vector<Gpu> candidates = survey.machine.gpus;
  if (std::ranges::count(candidates, recorded_model, &Gpu::name) > 0)
    std::erase_if(candidates, [&](const Gpu& gpu) { return gpu.name != recorded_model; });
  std::ranges::stable_partition(candidates, [&](const Gpu& gpu) { return gpu.id == recorded_device; });
  std::optional<Worker> worker;
  const auto is_shared = [&](int device) {
    const GpuSetup& setup = survey.setups.at(static_cast<std::size_t>(device));
    if (setup.has_desktop_in_process_list()) return pauses_kernels(worker, device);
    const std::optional<unsigned> others = nvml ? nvml->compute_processes(setup.uuid, setup.mps) : std::nullopt;
    return others ? std::optional(*others > 0) : std::nullopt;
  };
  // A program that has just ended keeps its context for a moment.
  constexpr int looks = 8;
  for (int look = 0; look < looks; ++look) {
    if (look > 0) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    for (const Gpu& gpu : candidates) {
      const std::optional<bool> shared = is_shared(gpu.id);
      if (shared != true) return {gpu.id, shared.has_value()};
    }
  }
  return {};
}

}  // namespace dispatchprobe::measure
