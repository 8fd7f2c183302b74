#include "platform/resource_usage.hpp"
#include "platform/win32.hpp"
// This needs windows.h first.
#include <psapi.h>

// Windows' counts of bytes read and written include the cache and every pipe, so they are left out.
namespace dispatchprobe::platform {
namespace {

double seconds_of(FILETIME time) {
  return static_cast<double>(std::uint64_t{time.dwHighDateTime} << 32U | time.dwLowDateTime) * 100 / second;
}

}  // namespace

ProcessUsage process_usage(std::int64_t process) {
  const Handle handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, static_cast<DWORD>(process)));
  ProcessUsage usage;
  if (!handle || WaitForSingleObject(handle.get(), 0) != WAIT_TIMEOUT) return usage;
  FILETIME created, ended, system, user;
  if (GetProcessTimes(handle.get(), &created, &ended, &system, &user) != 0)
    usage.cpu_seconds = seconds_of(system) + seconds_of(user);
  PROCESS_MEMORY_COUNTERS memory{};
  if (GetProcessMemoryInfo(handle.get(), &memory, sizeof memory) != 0 && memory.WorkingSetSize > 0)
    usage.resident_bytes = static_cast<double>(memory.WorkingSetSize);
  return usage;
}

MachineUsage machine_usage() {
  FILETIME idle, system_and_idle, user;
  if (GetSystemTimes(&idle, &system_and_idle, &user) == 0) return {};
  return {.busy_seconds = (seconds_of(system_and_idle) - seconds_of(idle) + seconds_of(user)) /
                          GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)};
}

std::optional<double> installed_memory() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  return GlobalMemoryStatusEx(&status) != 0 ? std::optional(static_cast<double>(status.ullTotalPhys)) : std::nullopt;
}

std::optional<double> seconds_waited_for_core(std::int64_t /*process*/, std::int64_t /*thread*/) {
  return std::nullopt;
}

}  // namespace dispatchprobe::platform
