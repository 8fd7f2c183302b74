#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "base/text.hpp"
#include "formats/limits.hpp"
#include "formats/nsight/export_reader.hpp"

namespace dispatchprobe::formats {
namespace {

struct GpuColumn {
  std::string_view name;
  std::string_view older_name;  // in TARGET_INFO_CUDA_GPU, until the middle of 2021
  std::optional<int> Gpu::* member;
};

constexpr auto gpu_columns = std::to_array<GpuColumn>({
    {"computeMajor", "computeCapabilityMajor", &Gpu::compute_major},
    {"computeMinor", "computeCapabilityMinor", &Gpu::compute_minor},
    {"smCount", "numMultiprocessors", &Gpu::sm_count},
    {"threadsPerWarp", "numThreadsPerWarp", &Gpu::warp_size},
    {"maxThreadsPerBlock", "", &Gpu::max_threads_per_block},
    {"maxBlocksPerSm", "maxBlocksPerMultiprocessor", &Gpu::max_blocks_per_sm},
    {"maxRegistersPerBlock", "", &Gpu::registers_per_block},
    {"maxRegistersPerSm", "maxRegistersPerMultiprocessor", &Gpu::registers_per_sm},
    {"maxShmemPerBlock", "maxSharedMemoryPerBlock", &Gpu::shared_bytes_per_block},
    {"maxShmemPerBlockOptin", "", &Gpu::shared_bytes_per_block_opt_in},
    {"maxShmemPerSm", "maxSharedMemoryPerMultiprocessor", &Gpu::shared_bytes_per_sm},
    {"asyncEngines", "numMemcpyEngines", &Gpu::async_engines},
});

void read_gpus(Rows rows, std::vector<Gpu>& gpus) {
  const auto id = rows.column("id", "deviceId");
  const auto name = rows.column("name");
  const auto memory = rows.column("totalMemory", "globalMemorySize");
  const auto discrete = rows.column("isDiscrete");
  const auto warps = rows.column("maxWarpsPerSm", "maxWarpsPerMultiprocessor");
  std::vector<Rows::Column> columns;
  columns.reserve(gpu_columns.size());
  for (const GpuColumn& column : gpu_columns) columns.push_back(rows.column(column.name, column.older_name));

  while (gpus.size() < limits::devices && rows.next()) {
    Gpu gpu{.id = static_cast<int>(id()), .name = printable(name.text())};
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const std::int64_t least = gpu_columns[at].member == &Gpu::compute_minor ? 0 : 1;
      const std::int64_t value = columns[at].value().value_or(-1);
      if (value >= least && std::in_range<int>(value)) gpu.*gpu_columns[at].member = static_cast<int>(value);
    }
    if (gpu.warp_size <= 1024 && warps() > 0 && warps() <= 1024) {
      gpu.max_threads_per_sm = static_cast<int>(warps()) * gpu.warp_size.value_or(32);
    }
    if (memory() > 0) gpu.memory_bytes = static_cast<std::uint64_t>(memory());
    if (discrete.value()) gpu.integrated = discrete() == 0;
    if (std::ranges::count(gpus, gpu.id, &Gpu::id) == 0) gpus.push_back(std::move(gpu));
  }
}

// The rest of the environment belongs to whoever recorded the file, and is never kept.
void keep_dispatch_variable(std::string_view assignment, Machine& machine) {
  const std::size_t equals = assignment.find('=');
  const std::string_view name = assignment.substr(0, equals);
  if (equals == std::string_view::npos || std::ranges::count(dispatch_variables, name) == 0) return;
  std::string_view value = assignment.substr(equals + 1);
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) value = value.substr(1, value.size() - 2);
  if (!machine.settings) machine.settings.emplace();
  (*machine.settings)[std::string(name)] = printable(value);
}

// Returns whether it shows signs of WSL2.
bool read_environment(std::string_view assignments, Machine& machine) {
  if (!assignments.empty() && !machine.settings) machine.settings.emplace();
  const bool in_wsl = assignments.find("WSL_DISTRO_NAME=") != std::string_view::npos ||
                      assignments.find("/usr/lib/wsl/lib") != std::string_view::npos;
  while (!assignments.empty()) {
    const std::string_view first = assignments.substr(0, assignments.find(';'));
    keep_dispatch_variable(first, machine);
    assignments.remove_prefix(std::min(first.size() + 1, assignments.size()));
  }
  return in_wsl;
}

// Windows exports write 581.80 as 58180.
std::string dotted_driver_version(std::string_view version) {
  if (version == "0") return {};
  if (version.size() != 5 || version.find('.') != std::string_view::npos) return printable(version);
  return printable(version.substr(0, 3)) + "." + printable(version.substr(3));
}

// For an export whose kernel release is missing. Windows numbers all its drivers like 560.94, but Linux has had such
// numbers too (550.67). A single copy engine, which is what Windows shows with hardware scheduling on, settles it.
DriverModel guess_from_driver(const Machine& machine) {
  const std::string& version = machine.driver_version;
  if (version.size() != 6 || version[3] != '.') return DriverModel::linux_native;
  const bool one_engine = std::ranges::any_of(machine.gpus, [](const Gpu& gpu) { return gpu.async_engines == 1; });
  return one_engine ? DriverModel::wsl2 : DriverModel::unknown;
}

void read_system(Rows rows, Machine& machine) {
  const auto name = rows.column("name");
  const auto value = rows.column("value");
  std::string platform;
  std::string kernel_release;
  bool in_wsl = false;
  while (rows.next()) {
    const std::string_view key = name.text();
    if (key == "SoftwarePlatform") platform = value.text();
    if (key == "OsDescription") machine.os = printable(value.text());
    if (key == "CpuDescription") machine.cpu = printable(value.text());
    if (key == "NvDriverVersion") machine.driver_version = dotted_driver_version(value.text());
    if (key == "CudaDriverVersion" && value() > 0) machine.cuda_version = static_cast<int>(value());
    if (key == "DeviceEnvironment") in_wsl = read_environment(value.text(), machine) || in_wsl;
    if (key == "SoftwareReleaseVersion") kernel_release = value.text();
  }
  if (platform == "Windows") {
    // An export does not name the driver model, but GeForce cards have only one.
    const auto is_geforce = [](const Gpu& gpu) { return gpu.name.find("GeForce") != std::string::npos; };
    if (std::ranges::any_of(machine.gpus, is_geforce)) machine.driver_model = DriverModel::wddm;
    if (machine.os.empty()) machine.os = platform;
  } else if (in_wsl || kernel_release.find("microsoft") != std::string::npos) {
    machine.driver_model = DriverModel::wsl2;
  } else if (!platform.empty()) {
    machine.driver_model = kernel_release.empty() ? guess_from_driver(machine) : DriverModel::linux_native;
  }
}

// The program's own environment, which overrides the profiler's.
void read_capture_settings(Rows rows, Machine& machine) {
  const auto name = rows.column("name");
  const auto value = rows.column("value");
  while (rows.next()) {
    if (name.text().ends_with(":ENVIRONMENT_VARIABLE")) keep_dispatch_variable(value.text(), machine);
  }
}

}  // namespace

void read_machine(ExportReader& reader) {
  Machine& machine = reader.builder().trace().machine;
  read_gpus(reader.rows("TARGET_INFO_CUDA_GPU"), machine.gpus);
  read_gpus(reader.rows("TARGET_INFO_GPU"), machine.gpus);
  const auto has_sms = [](const Gpu& gpu) { return gpu.sm_count.has_value(); };
  if (std::ranges::any_of(machine.gpus, has_sms)) std::erase_if(machine.gpus, std::not_fn(has_sms));
  read_system(reader.rows("TARGET_INFO_SYSTEM_ENV"), machine);
  read_capture_settings(reader.rows("META_DATA_CAPTURE"), machine);
}

}  // namespace dispatchprobe::formats
