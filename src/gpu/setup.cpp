#include "gpu/setup.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "gpu/devices.hpp"
#include "platform/placement.hpp"

namespace dispatchprobe::gpu {
namespace {

// As nvidia-smi prints it.
std::string uuid_of(const Driver& driver, CUdevice device, bool mig) {
  CUuuid uuid{};
  if (driver.cuDeviceGetUuid.unchecked(&uuid, device) != CUDA_SUCCESS) return {};
  return (mig ? "MIG-" : "GPU-") + uuid_text(uuid.bytes);
}

GpuSetup setup_of(const Driver& driver, const std::optional<Nvml>& nvml, const Gpu& gpu, DriverModel of_system) {
  CUdevice device = 0;
  driver.cuDeviceGet(&device, gpu.id);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    return driver.cuDeviceGetAttribute.unchecked(&value, which, device) == CUDA_SUCCESS ? value : 0;
  };
  GpuSetup setup;
  constexpr std::string_view before_profile = " MIG ";
  if (const auto at = gpu.name.find(before_profile); at != std::string::npos)
    setup.mig_profile = gpu.name.substr(at + before_profile.size());
  setup.uuid = uuid_of(driver, device, !setup.mig_profile.empty());
  setup.pci_address =
      fmt::format("{:04x}:{:02x}:{:02x}.0", attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                  attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID), attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
  setup.mps = attribute(CU_DEVICE_ATTRIBUTE_MPS_ENABLED) != 0;

  // Under WSL2, NVML answers for the Windows host. Without NVML, CUDA can tell TCC, but not WDDM from MCDM.
  setup.driver_model = attribute(CU_DEVICE_ATTRIBUTE_TCC_DRIVER) != 0 ? DriverModel::tcc : of_system;
  if (const auto models = nvml && of_system != DriverModel::wsl2 ? nvml->driver_models(setup.uuid) : std::nullopt) {
    setup.driver_model = models->current;
    setup.pending_driver_model = models->pending;
    setup.drives_display = nvml->drives_display(setup.uuid);
  }
  std::array<char, 8> luid{};
  unsigned node_mask = 0;
  if (setup.driver_model == DriverModel::wddm &&
      driver.cuDeviceGetLuid.unchecked(luid.data(), &node_mask, device) == CUDA_SUCCESS) {
    setup.hardware_scheduling = platform::hardware_scheduling(luid);
  }
  return setup;
}

void take_driver_model(Machine& machine, const GpuSetup& setup) {
  machine.driver_model = setup.driver_model;
  machine.pending_driver_model = setup.pending_driver_model.value_or(DriverModel::unknown);
  machine.hardware_scheduling = setup.hardware_scheduling;
}

void take_driver_version(Machine& machine, const std::optional<Nvml>& nvml) {
  if (nvml && machine.driver_version.empty()) machine.driver_version = nvml->driver_version();
}

}  // namespace

Survey survey_machine(const Driver& driver, const std::optional<Nvml>& nvml) {
  Survey survey{.machine = describe_machine(driver), .cpu_quota = platform::cpu_quota()};
  for (const Gpu& gpu : survey.machine.gpus)
    survey.setups.push_back(setup_of(driver, nvml, gpu, survey.machine.driver_model));
  if (!survey.setups.empty()) take_driver_model(survey.machine, survey.setups.front());
  take_driver_version(survey.machine, nvml);
  return survey;
}

// NVML is slow to start, so these two leave it alone where the system itself tells the model.
Machine describe_machine_of(const Driver& driver, int device_number) {
  Machine machine = describe_machine(driver);
  const auto place = static_cast<std::size_t>(device_number);
  if (machine.driver_model != DriverModel::unknown || place >= machine.gpus.size()) return machine;
  const auto nvml = Nvml::load();
  take_driver_model(machine, setup_of(driver, nvml, machine.gpus[place], machine.driver_model));
  take_driver_version(machine, nvml);
  return machine;
}

void add_driver_model(Machine& machine, const std::string& uuid) {
  if (machine.driver_model != DriverModel::unknown) return;
  const auto nvml = Nvml::load();
  if (const auto models = nvml ? nvml->driver_models(uuid) : std::nullopt)
    take_driver_model(machine, {.driver_model = models->current, .pending_driver_model = models->pending});
  take_driver_version(machine, nvml);
}

}  // namespace dispatchprobe::gpu
