// An NVML for the stand-in drivers' GPU. Each query gives the number in a variable, and is unsupported if that is
// unset.
#include <cstring>
#include <string_view>

#include "stand_in/system.hpp"

namespace {

template <typename Value>
int from_variable(const char* name, Value* value) {
  constexpr int not_supported = 3;
  const auto number = dispatchprobe::stand_in::number_in_variable(name);
  if (!number) return not_supported;
  *value = static_cast<Value>(*number);
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned room) { return std::strncpy(version, "580.88", room), 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  static int the_gpu = 0;
  *device = &the_gpu;
  return std::string_view(uuid) == "GPU-01020000-0000-0000-0000-000000000000" ? 0 : 6;
}

int nvmlDeviceGetCount_v2(unsigned* count) { return *count = 1, 0; }

int nvmlDeviceGetHandleByIndex_v2(unsigned /*index*/, void** /*device*/) { return 0; }

int nvmlDeviceGetCudaComputeCapability(void* /*device*/, int* major, int* minor) {
  int both = 0;
  const int result = from_variable("STAND_IN_CAPABILITY", &both);
  *major = both / 10;
  *minor = both % 10;
  return result;
}

int nvmlDeviceGetDriverModel_v2(void* /*device*/, unsigned* current, unsigned* pending) {
  from_variable("STAND_IN_DRIVER_MODEL", pending);
  from_variable("STAND_IN_PENDING_DRIVER_MODEL", pending);
  return from_variable("STAND_IN_DRIVER_MODEL", current);
}

int nvmlDeviceGetDisplayActive(void* /*device*/, int* active) { return from_variable("STAND_IN_DISPLAY", active); }

int nvmlDeviceGetMemoryInfo(void* /*device*/, std::uint64_t* memory) {
  return from_variable("STAND_IN_MEMORY", memory);
}

int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  return from_variable("STAND_IN_MILLIWATTS", milliwatts);
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, std::uint64_t* reasons) {
  return from_variable("STAND_IN_CLOCK_REASONS", reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*processes*/) {
  return from_variable("STAND_IN_PROCESSES", count);
}
}
