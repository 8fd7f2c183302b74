#include "formats/nsight/export_reader.hpp"

namespace dispatchprobe::formats {

ExportReader::ExportReader(Database& database, TraceBuilder& builder) : database_(database), builder_(builder) {
  Rows strings = rows("StringIds");
  const auto id = strings.column("id");
  const auto value = strings.column("value");
  while (strings.next()) strings_.try_emplace(id(), String{std::string(value.text())});
  read_device_numbers();
}

void ExportReader::read_device_numbers() {
  Rows devices = rows("TARGET_INFO_CUDA_DEVICE");
  const auto process = devices.column("pid");
  const auto cuda_id = devices.column("cudaId");
  const auto gpu_id = devices.column("gpuId");
  while (devices.next()) {
    if (gpu_id.value()) gpus_by_process_[{process(), cuda_id()}] = static_cast<int>(gpu_id());
  }
  if (!gpus_by_process_.empty()) return;

  // Windows also lists adapters that are no CUDA devices, and they have no SMs.
  Rows gpus = rows("TARGET_INFO_GPU");
  const auto id = gpus.column("id");
  const auto cuda_device = gpus.column("cuDevice");
  const auto sm_count = gpus.column("smCount");
  while (gpus.next()) {
    if (cuda_device.value() && sm_count() > 0) gpus_by_cuda_device_.try_emplace(cuda_device(), static_cast<int>(id()));
  }
}

std::string_view ExportReader::string(std::int64_t id) const {
  const auto found = strings_.find(id);
  return found == strings_.end() ? std::string_view() : found->second.text;
}

NameId ExportReader::name(std::int64_t id) {
  const auto found = strings_.find(id);
  if (found == strings_.end()) return no_name;
  if (found->second.name == no_name) found->second.name = builder_.intern(found->second.text);
  return found->second.name;
}

int ExportReader::gpu(std::int64_t process, std::int64_t cuda_device) const {
  if (const auto own = gpus_by_process_.find({process, cuda_device}); own != gpus_by_process_.end()) return own->second;
  const auto shared = gpus_by_cuda_device_.find(cuda_device);
  return shared == gpus_by_cuda_device_.end() ? static_cast<int>(cuda_device) : shared->second;
}

}  // namespace dispatchprobe::formats
