#include "gpu/nvml.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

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

struct NvmlMemory2 {
  unsigned version = sizeof(NvmlMemory2) | 2U << 24U;
  std::uint64_t total = 0;
  std::uint64_t reserved = 0;
  std::uint64_t free = 0;
  std::uint64_t used = 0;
};

// Of a _v2 list. Drivers differ on the size of an entry in a _v3 list, which is therefore only counted.
struct NvmlProcess {
  unsigned pid = 0;
  std::uint64_t memory = 0;
  unsigned gpu_instance = 0;
  unsigned compute_instance = 0;
};

constexpr int nvml_sm_clock = 1;
constexpr int nvml_memory_clock = 2;
constexpr int nvml_no_function = 13;
constexpr int nvml_gpu_is_lost = 15;
constexpr std::uint64_t nvml_no_value = ~std::uint64_t{0};
constexpr unsigned most_nvml_processes = 1024;

}  // namespace

template <typename... Arguments>
int Nvml::status_of(const char* function, Arguments... arguments) const {
  auto* found = reinterpret_cast<int (*)(Arguments...)>(library_.symbol(function));
  return found != nullptr ? found(arguments...) : nvml_no_function;
}

std::optional<Nvml> Nvml::load() {
  std::string ignored;
  const auto library = platform::SharedLibrary::open(platform::nvml_library_name(), ignored);
  if (!library || !Nvml(*library).call("nvmlInit_v2")) return std::nullopt;
  return Nvml(*library);
}

std::map<Metric, double> Nvml::read(const std::string& uuid) const {
  void* device = whole_gpu(uuid);
  return device != nullptr ? levels(device).values : std::map<Metric, double>{};
}

Nvml::Levels Nvml::levels(void* device) const {
  NvmlUtilization used;
  const int status = status_of("nvmlDeviceGetUtilizationRates", device, &used);
  if (status == nvml_gpu_is_lost) return {.lost = true};

  std::map<Metric, double> values;
  if (status == 0) values.emplace(Metric::gpu_utilization, used.gpu_percent / 100.0);
  if (const auto bytes = memory(device)) values.emplace(Metric::gpu_memory_used, bytes->used);
  if (unsigned megahertz = 0; call("nvmlDeviceGetClockInfo", device, nvml_sm_clock, &megahertz)) {
    values.emplace(Metric::gpu_sm_clock, megahertz);
  }
  if (unsigned megahertz = 0; call("nvmlDeviceGetClockInfo", device, nvml_memory_clock, &megahertz)) {
    values.emplace(Metric::gpu_memory_clock, megahertz);
  }
  if (unsigned milliwatts = 0; call("nvmlDeviceGetPowerUsage", device, &milliwatts)) {
    values.emplace(Metric::gpu_power, milliwatts / 1000.0);
  }
  if (std::uint64_t reasons = 0; call("nvmlDeviceGetCurrentClocksEventReasons", device, &reasons) ||
                                 call("nvmlDeviceGetCurrentClocksThrottleReasons", device, &reasons)) {
    values.emplace(Metric::gpu_clock_reasons, reasons);
  }
  return {.values = values};
}

// The older call counts what the driver reserves as used, which nvidia-smi does not.
std::optional<Nvml::Memory> Nvml::memory(void* device) const {
  const auto of = [](const auto& bytes) {
    return Memory{static_cast<double>(bytes.total), static_cast<double>(bytes.used)};
  };
  if (NvmlMemory2 bytes; call("nvmlDeviceGetMemoryInfo_v2", device, &bytes)) return of(bytes);
  if (NvmlMemory bytes; call("nvmlDeviceGetMemoryInfo", device, &bytes)) return of(bytes);
  return std::nullopt;
}

std::string Nvml::text(const char* function, void* device) const {
  std::array<char, 97> letters{};
  call(function, device, letters.data(), static_cast<unsigned>(letters.size() - 1));
  return printable(letters.data());
}

unsigned Nvml::device_count() const {
  unsigned count = 0;
  return call("nvmlDeviceGetCount_v2", &count) ? count : 0;
}

Nvml::Device Nvml::device(unsigned index) const {
  void* handle = nullptr;
  if (const int status = status_of("nvmlDeviceGetHandleByIndex_v2", index, &handle); status != 0) {
    return {.lost = status == nvml_gpu_is_lost};
  }
  Device found{.handle = handle, .uuid = text("nvmlDeviceGetUUID", handle), .name = text("nvmlDeviceGetName", handle)};
  if (const auto bytes = memory(handle)) found.memory_bytes = bytes->total;
  if (unsigned milliwatts = 0; call("nvmlDeviceGetEnforcedPowerLimit", handle, &milliwatts)) {
    found.power_limit_watts = milliwatts / 1000.0;
  }
  return found;
}

std::optional<Nvml::Users> Nvml::users(void* device) const {
  Users found;
  std::vector<NvmlProcess> processes(most_nvml_processes);
  const auto add = [&](const char* function) {
    unsigned count = most_nvml_processes;
    if (!call(function, device, &count, processes.data())) return false;
    for (const NvmlProcess& process : std::span(processes).first(std::min(count, most_nvml_processes))) {
      std::optional<double>& bytes = found[process.pid];
      if (process.memory != nvml_no_value) bytes = bytes.value_or(0) + static_cast<double>(process.memory);
    }
    return true;
  };
  if (!add("nvmlDeviceGetComputeRunningProcesses_v2")) return std::nullopt;
  // MPS can have clients only where its server has a context. A process in both lists must not count twice.
  if (Users direct = std::exchange(found, {}); !direct.empty()) {
    add("nvmlDeviceGetMPSComputeRunningProcesses_v2");
    found.merge(direct);
  }
  return found;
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
  const unsigned count = device_count();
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
  std::vector<NvmlProcess> processes(2 * most_nvml_processes);  // room for the largest entries
  void* device = nullptr;
  unsigned count = most_nvml_processes;
  if (call("nvmlDeviceGetHandleByUUID", uuid.c_str(), &device) &&
      call(mps_clients ? "nvmlDeviceGetMPSComputeRunningProcesses_v3" : "nvmlDeviceGetComputeRunningProcesses_v3",
           device, &count, processes.data())) {
    return count;
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::gpu
