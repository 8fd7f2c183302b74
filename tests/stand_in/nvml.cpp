// An NVML for the stand-in driver's GPU. Each query gives the number in a variable, and is unsupported if that is
// unset.
#include <cstdlib>
#include <string_view>

namespace {

template <typename Value>
int from_variable(const char* name, Value* value) {
  constexpr int not_supported = 3;
  const char* text = std::getenv(name);
  if (text == nullptr) return not_supported;
  *value = static_cast<Value>(std::strtoull(text, nullptr, 0));
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  static int the_gpu = 0;
  *device = &the_gpu;
  return std::string_view(uuid) == "GPU-01020000-0000-0000-0000-000000000000" ? 0 : 6;
}

int nvmlDeviceGetDriverModel_v2(void* /*device*/, unsigned* current, unsigned* pending) {
  from_variable("STAND_IN_DRIVER_MODEL", pending);
  from_variable("STAND_IN_PENDING_DRIVER_MODEL", pending);
  return from_variable("STAND_IN_DRIVER_MODEL", current);
}

int nvmlDeviceGetDisplayActive(void* /*device*/, int* active) { return from_variable("STAND_IN_DISPLAY", active); }

int nvmlDeviceGetComputeRunningProcesses_v3(void* /*device*/, unsigned* count, void* /*processes*/) {
  return from_variable("STAND_IN_PROCESSES", count);
}
}
