#include "gpu/nvml.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/text.hpp"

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

// Only counted, never read. Drivers differ on its size, and this is the largest.
using NvmlProcess = std::array<std::uint64_t, 4>;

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
  void* device = whole_gpu(uuid);
  if (device == nullptr) return values;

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

std::string Nvml::driver_version() const {
  std::array<char, 81> text{};
  call("nvmlSystemGetDriverVersion", text.data(), static_cast<unsigned>(text.size() - 1));
  return printable(text.data());
}

void* Nvml::whole_gpu(const std::string& uuid) const {
  void* device = nullptr;
  if (!call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device)) return nullptr;
  void* whole = nullptr;
  return call("nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device, &whole) ? whole : device;
}

std::optional<Nvml::Link> Nvml::link(const std::string& uuid) const {
  void* device = whole_gpu(uuid);
  Link link;
  if (device != nullptr && call("nvmlDeviceGetCurrPcieLinkGeneration", device, &link.generation) &&
      call("nvmlDeviceGetCurrPcieLinkWidth", device, &link.lanes) &&
      call("nvmlDeviceGetMaxPcieLinkGeneration", device, &link.best_generation) &&
      call("nvmlDeviceGetMaxPcieLinkWidth", device, &link.most_lanes)) {
    return link;
  }
  return std::nullopt;
}

std::optional<Nvml::DriverModels> Nvml::driver_models(const std::string& uuid) const {
  void* device = whole_gpu(uuid);
  unsigned current = 0;
  unsigned pending = 0;
  if (device == nullptr || !(call("nvmlDeviceGetDriverModel_v2", device, &current, &pending) ||
                             call("nvmlDeviceGetDriverModel", device, &current, &pending))) {
    return std::nullopt;
  }
  const auto model = [](unsigned number) {
    constexpr std::array models{DriverModel::wddm, DriverModel::tcc, DriverModel::mcdm};
    return number < models.size() ? models.at(number) : DriverModel::unknown;
  };
  return DriverModels{model(current), model(pending)};
}

std::optional<bool> Nvml::drives_display(const std::string& uuid) const {
  void* device = whole_gpu(uuid);
  if (int active = 0; device != nullptr && call("nvmlDeviceGetDisplayActive", device, &active)) return active != 0;
  return std::nullopt;
}

std::optional<unsigned> Nvml::highest_sm_clock(const std::string& uuid) const {
  void* device = whole_gpu(uuid);
  unsigned megahertz = 0;
  if (device != nullptr && call("nvmlDeviceGetMaxClockInfo", device, nvml_sm_clock, &megahertz)) return megahertz;
  return std::nullopt;
}

std::vector<std::pair<int, int>> Nvml::compute_capabilities() const {
  std::vector<std::pair<int, int>> capabilities;
  unsigned count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  for (unsigned index = 0; index < count; ++index) {
    void* device = nullptr;
    std::pair capability{0, 0};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device) &&
        call("nvmlDeviceGetCudaComputeCapability", device, &capability.first, &capability.second)) {
      capabilities.push_back(capability);
    }
  }
  return capabilities;
}

void Nvml::shut_down() const { call("nvmlShutdown"); }

bool has_gpu_older_than(std::pair<int, int> capability) {
  const std::optional<Nvml> nvml = Nvml::load();
  if (!nvml) return false;
  const bool found = std::ranges::any_of(nvml->compute_capabilities(), [&](auto each) { return each < capability; });
  nvml->shut_down();
  return found;
}

std::optional<unsigned> Nvml::compute_processes(const std::string& uuid, bool mps_clients) const {
  constexpr unsigned most_processes = 1024;
  std::vector<NvmlProcess> processes(most_processes);
  void* device = nullptr;
  unsigned count = most_processes;
  if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) &&
      call(mps_clients ? "nvmlDeviceGetMPSComputeRunningProcesses_v3" : "nvmlDeviceGetComputeRunningProcesses_v3",
           device, &count, processes.data())) {
    return count;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::gpu
