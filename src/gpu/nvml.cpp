#include "gpu/nvml.hpp"

#include <cstdint>

// Some toolkits lack nvml.h, so the little that is used of it is declared here.
namespace dispatchprobe::gpu {
namespace {

struct NvmlUtilization {
  unsigned gpu_percent = 0;
  unsigned memory_percent = 0;
};

struct NvmlMemory {
  std::uint64_t total = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

constexpr int nvml_sm_clock = 1;
constexpr int nvml_memory_clock = 2;

}  // namespace

template <typename... Arguments>
bool Nvml::call(const char* function, Arguments... arguments) const {
  auto* found = reinterpret_cast<int (*)(Arguments...)>(library_.symbol(function));
  return found != nullptr && found(arguments...) == 0;
}

std::optional<Nvml> Nvml::load() {
  std::string ignored;
  const auto library = platform::SharedLibrary::open(platform::nvml_library_name(), ignored);
  if (!library || !Nvml(*library).call("nvmlInit_v2")) return std::nullopt;
  return Nvml(*library);
}

std::vector<std::pair<Metric, double>> Nvml::read(const std::string& uuid) const {
  std::vector<std::pair<Metric, double>> values;
  void* device = nullptr;
  if (!call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device)) return values;

  if (NvmlUtilization used; call("nvmlDeviceGetUtilizationRates", device, &used)) {
    values.emplace_back(Metric::gpu_utilization, used.gpu_percent / 100.0);
  }
  if (NvmlMemory memory; call("nvmlDeviceGetMemoryInfo", device, &memory)) {
    values.emplace_back(Metric::gpu_memory_used, memory.used);
  }
  if (unsigned megahertz = 0; call("nvmlDeviceGetClockInfo", device, nvml_sm_clock, &megahertz)) {
    values.emplace_back(Metric::gpu_sm_clock, megahertz);
  }
  if (unsigned megahertz = 0; call("nvmlDeviceGetClockInfo", device, nvml_memory_clock, &megahertz)) {
    values.emplace_back(Metric::gpu_memory_clock, megahertz);
  }
  if (unsigned milliwatts = 0; call("nvmlDeviceGetPowerUsage", device, &milliwatts)) {
    values.emplace_back(Metric::gpu_power, milliwatts / 1000.0);
  }
  if (std::uint64_t reasons = 0; call("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons) ||
                                 call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons)) {
    values.emplace_back(Metric::gpu_clock_reasons, reasons);
  }
  return values;
}

}  // namespace dispatchprobe::gpu
