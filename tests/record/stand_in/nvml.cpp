// An NVML with the stand-in driver's one GPU, which is held at its power cap and cannot report its memory.
#include <cstdint>
#include <string_view>

extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  static int the_gpu = 0;
  *device = &the_gpu;
  return std::string_view(uuid) == "GPU-01020000-0000-0000-0000-000000000000" ? 0 : 6;
}

int nvmlDeviceGetMemoryInfo(void* /*device*/, void* /*memory*/) { return 3; }

int nvmlDeviceGetPowerUsage(void* /*device*/, unsigned* milliwatts) {
  *milliwatts = 350'500;
  return 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void* /*device*/, std::uint64_t* reasons) {
  *reasons = 0x4;
  return 0;
}
}
