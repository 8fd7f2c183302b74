// An NVML for the stand-in drivers' GPU. Each query gives the number in a variable, and is unsupported if that is
// unset.
//
// For several GPUs, and answers that change, STAND_IN_ANSWERS names a file that is read at every query. A line has a
// GPU's index, a variable's name less STAND_IN_, and its number: "1 UTILIZATION 30". "0 USER 412 1024" is a process
// and its memory. While a GPU has HANG, its queries do not return, and with ERROR they fail with that code.
#include <array>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>
#include <thread>
#include <vector>

#include "stand_in/system.hpp"

namespace {

using Numbers = std::array<std::uint64_t, 2>;

std::array<char, 16> the_gpus;  // a handle points at one

int index_of(void* device) {
  return device != nullptr ? static_cast<int>(static_cast<char*>(device) - the_gpus.data()) : 0;
}

std::vector<Numbers> answers(void* device, const std::string& wanted) {
  if (const auto number = dispatchprobe::stand_in::number_in_variable(("STAND_IN_" + wanted).c_str()))
    return {{*number}};
  std::vector<Numbers> found;
  std::ifstream file(dispatchprobe::stand_in::variable("STAND_IN_ANSWERS"));
  for (std::string line; std::getline(file, line);) {
    int index = 0;
    std::string name;
    Numbers numbers{};
    std::istringstream(line) >> index >> name >> numbers[0] >> numbers[1];
    if (index == index_of(device) && name == wanted) found.push_back(numbers);
  }
  return found;
}

void hang_while(void* device, const char* name) {
  while (!answers(device, name).empty()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

int fault_of(void* device) {
  hang_while(device, "HANG");
  const auto errors = answers(device, "ERROR");
  return errors.empty() ? 0 : static_cast<int>(errors.front()[0]);
}

template <typename Value>
int answer(void* device, const char* name, Value* value) {
  constexpr int not_supported = 3;
  if (const int fault = fault_of(device)) return fault;
  const auto found = answers(device, name);
  if (found.empty()) return not_supported;
  *value = static_cast<Value>(found.front()[0]);
  return 0;
}

int list_processes(void* device, const char* name, unsigned* count, Numbers* entries) {
  if (const int fault = fault_of(device)) return fault;
  *count = 0;
  for (const Numbers& pid_and_memory : answers(device, name)) {
    constexpr std::size_t entry_bytes = 24;
    std::memcpy(reinterpret_cast<char*>(entries) + entry_bytes * (*count)++, pid_and_memory.data(), sizeof(Numbers));
  }
  return 0;
}

}  // namespace

extern "C" {

int nvmlInit_v2() { return hang_while(nullptr, "HANG_AT_START"), 0; }

int nvmlSystemGetDriverVersion(char* version, unsigned room) { return std::strncpy(version, "580.88", room), 0; }

int nvmlDeviceGetHandleByUUID(const char* uuid, void** device) {
  *device = the_gpus.data();
  return std::string_view(uuid) == "GPU-01020000-0000-0000-0000-000000000000" ? 0 : 6;
}

int nvmlDeviceGetCount_v2(unsigned* count) {
  const auto given = answers(nullptr, "GPUS");
  return *count = given.empty() ? 1 : static_cast<unsigned>(given.front()[0]), 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** device) { return fault_of(*device = &the_gpus.at(index)); }

int nvmlDeviceGetName(void* /*device*/, char* name, unsigned room) {
  return std::strncpy(name, "Stand-in GPU", room), 0;
}

int nvmlDeviceGetUUID(void* device, char* uuid, unsigned room) {
  return std::snprintf(uuid, room, "GPU-01020000-0000-0000-0000-%012d", index_of(device)), 0;
}

int nvmlDeviceGetUtilizationRates(void* device, unsigned* percent) { return answer(device, "UTILIZATION", percent); }

int nvmlDeviceGetClockInfo(void* device, int clock, unsigned* megahertz) {
  return answer(device, clock == 1 ? "SM_CLOCK" : "MEMORY_CLOCK", megahertz);
}

int nvmlDeviceGetEnforcedPowerLimit(void* device, unsigned* milliwatts) {
  return answer(device, "POWER_LIMIT", milliwatts);
}

// After a version come the total, and what is reserved, free and used.
int nvmlDeviceGetMemoryInfo_v2(void* device, std::uint64_t* memory) {
  constexpr int wrong_version = 25;
  if (static_cast<std::uint32_t>(memory[0]) != (40U | 2U << 24U)) return wrong_version;
  answer(device, "MEMORY", &memory[1]);
  return answer(device, "MEMORY_USED", &memory[4]);
}

int nvmlDeviceGetComputeRunningProcesses_v2(void* device, unsigned* count, Numbers* entries) {
  return list_processes(device, "USER", count, entries);
}

int nvmlDeviceGetMPSComputeRunningProcesses_v2(void* device, unsigned* count, Numbers* entries) {
  return list_processes(device, "MPS_USER", count, entries);
}

int nvmlDeviceGetCudaComputeCapability(void* device, int* major, int* minor) {
  int both = 0;
  const int result = answer(device, "CAPABILITY", &both);
  *major = both / 10;
  *minor = both % 10;
  return result;
}

int nvmlDeviceGetDriverModel_v2(void* device, unsigned* current, unsigned* pending) {
  answer(device, "DRIVER_MODEL", pending);
  answer(device, "PENDING_DRIVER_MODEL", pending);
  return answer(device, "DRIVER_MODEL", current);
}

int nvmlDeviceGetDisplayActive(void* device, int* active) { return answer(device, "DISPLAY", active); }

int nvmlDeviceGetMemoryInfo(void* device, std::uint64_t* memory) { return answer(device, "MEMORY", memory); }

int nvmlDeviceGetPowerUsage(void* device, unsigned* milliwatts) { return answer(device, "MILLIWATTS", milliwatts); }

int nvmlDeviceGetCurrentClocksThrottleReasons(void* device, std::uint64_t* reasons) {
  return answer(device, "CLOCK_REASONS", reasons);
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* device, unsigned* count, void* /*processes*/) {
  return answer(device, "PROCESSES", count);
}
}
