#include "watch/gpu_meter.hpp"

#include <algorithm>

#include "base/clock_reasons.hpp"
#include "base/error.hpp"

namespace dispatchprobe::watch {
namespace {

// Without persistence mode, starting NVML starts every GPU, which takes seconds.
constexpr std::chrono::seconds patience_with_start(5);
constexpr std::chrono::seconds patience_with_gpu(2);

}  // namespace

void GpuMeter::start_driver() {
  if (!starting_) {
    starting_.emplace().start([] {
      const std::optional<gpu::Nvml> nvml = gpu::Nvml::load();
      return Driver{nvml, nvml ? nvml->device_count() : 0};
    });
  }
  const std::optional<Driver> driver = starting_->finish(std::chrono::steady_clock::now() + patience_with_start);
  if (!driver) return;
  if (!driver->nvml) {
    throw NoGpu(
        "NVML, the driver's management library, is missing or does not start. See whether 'nvidia-smi' works; a "
        "container needs the 'utility' capability of the driver.");
  }
  if (driver->gpus == 0) throw NoGpu("the driver has no GPU. See whether 'nvidia-smi' lists one.");
  nvml_ = driver->nvml;
  gpus_.resize(driver->gpus);
}

std::vector<GpuAnswer> GpuMeter::read() {
  if (!nvml_) start_driver();
  for (unsigned index = 0; index < gpus_.size(); ++index) {
    gpus_[index].errand.start([nvml = *nvml_, known = gpus_[index].device, index] {
      Reply reply{known.handle != nullptr ? known : nvml.device(index)};
      if (reply.device.handle == nullptr) return reply;
      reply.levels = nvml.levels(reply.device.handle);
      if (!reply.levels.lost) reply.users = nvml.users(reply.device.handle);
      return reply;
    });
  }
  const Deadline deadline = std::chrono::steady_clock::now() + patience_with_gpu;
  std::vector<GpuAnswer> answers;
  for (Watched& gpu : gpus_) {
    const std::optional<Reply> reply = gpu.errand.finish(deadline);
    if (reply) gpu.device = reply->device;
    answers.push_back(answer_of(static_cast<int>(answers.size()), gpu.device, reply));
  }
  return answers;
}

GpuAnswer GpuMeter::answer_of(int index, const gpu::Nvml::Device& device, const std::optional<Reply>& reply) {
  GpuSample gpu{.index = index,
                .uuid = device.uuid,
                .name = device.name,
                .state = GpuState::silent,
                .memory_total_bytes = device.memory_bytes,
                .power_limit_watts = device.power_limit_watts};
  if (!reply) return {gpu};
  gpu.state = device.handle != nullptr ? GpuState::ok : GpuState::unavailable;
  if (device.lost || reply->levels.lost) gpu.state = GpuState::lost;

  const auto level = [&values = reply->levels.values](Metric metric) {
    return values.contains(metric) ? Figure(values.at(metric)) : std::nullopt;
  };
  gpu.utilization = level(Metric::gpu_utilization);
  gpu.memory_used_bytes = level(Metric::gpu_memory_used);
  gpu.sm_clock_mhz = level(Metric::gpu_sm_clock);
  gpu.memory_clock_mhz = level(Metric::gpu_memory_clock);
  gpu.power_watts = level(Metric::gpu_power);
  if (const Figure reasons = level(Metric::gpu_clock_reasons)) {
    gpu.throttled_by = describe_clock_reasons(*reasons);
    gpu.throttled = gpu.throttled_by.empty() ? 0 : 1;
  }
  if (reply->users) gpu.process_count = static_cast<double>(reply->users->size());
  return {gpu, reply->users.value_or(gpu::Nvml::Users{})};
}

bool GpuMeter::is_stuck() const {
  return (starting_ && starting_->is_out()) ||
         std::ranges::any_of(gpus_, [](const Watched& gpu) { return gpu.errand.is_out(); });
}

}  // namespace dispatchprobe::watch
