#include "base/text.hpp"
#include "platform/display_adapter.hpp"
#include "platform/placement.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {

std::string host_name() {
  std::array<wchar_t, 256> name{};
  DWORD size = DWORD{name.size()};
  GetComputerNameExW(ComputerNameDnsHostname, name.data(), &size);
  return printable(narrow(name.data()));
}

// Within the process's processor group.
std::set<int> allowed_cores(const std::filesystem::path& /*root*/) {
  DWORD_PTR ours = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &ours, &all);
  std::set<int> cores;
  for (int core = 0; ours != 0; ++core, ours >>= 1) {
    if ((ours & 1) != 0) cores.insert(core);
  }
  return cores;
}

std::set<int> cores_near_device(const std::string& /*pci_address*/, const std::filesystem::path& /*root*/) {
  return {};
}

// A container's limit is a job's hard cap, in hundredths of a percent of all cores.
std::optional<double> cpu_quota(const std::filesystem::path& /*root*/) {
  struct {
    DWORD flags = 0;
    DWORD rate = 0;
  } control;
  constexpr DWORD capped = JOB_OBJECT_CPU_RATE_CONTROL_ENABLE | JOB_OBJECT_CPU_RATE_CONTROL_HARD_CAP;
  QueryInformationJobObject(nullptr, JobObjectCpuRateControlInformation, &control, sizeof control, nullptr);
  if ((control.flags & capped) != capped) return std::nullopt;
  return control.rate / 10'000.0 * GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::optional<bool> hardware_scheduling(const std::array<char, 8>& luid) {
  AdapterCalls calls;
  const auto find = []<typename Function>(Function*& call, const char* name) {
    call = system_function<Function>(L"gdi32.dll", name);
  };
  find(calls.open, "D3DKMTOpenAdapterFromLuid");
  find(calls.query, "D3DKMTQueryAdapterInfo");
  find(calls.close, "D3DKMTCloseAdapter");
  return schedules_in_hardware(calls, luid);
}

}  // namespace dispatchprobe::platform
