#include <array>
#include <utility>

#include "platform/activity.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
ThreadActivity::File::File(std::string file_path) : path(std::move(file_path)) {}
ThreadActivity::File::~File() = default;
ThreadActivity::ThreadActivity(std::int64_t /*process*/, std::int64_t /*thread*/) : stat_(""), schedstat_("") {}
std::optional<bool> ThreadActivity::is_asleep() const { return std::nullopt; }
std::optional<ThreadTimes> ThreadActivity::times() const { return std::nullopt; }
Nanos ThreadActivity::cpu_time() const { return 0; }
Nanos ThreadActivity::cpu_time_of_ended_children() const { return 0; }
// NOLINTEND(readability-convert-member-functions-to-static)

std::optional<ProcessIdentity> identity_of_process(std::int64_t process) {
  const Handle handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, static_cast<DWORD>(process)));
  FILETIME created, ended, system, user;
  if (!handle || WaitForSingleObject(handle.get(), 0) != WAIT_TIMEOUT ||
      GetProcessTimes(handle.get(), &created, &ended, &system, &user) == 0) {
    return std::nullopt;
  }
  std::array<wchar_t, 1024> letters{};
  DWORD length = letters.size();
  if (QueryFullProcessImageNameW(handle.get(), 0, letters.data(), &length) == 0) length = 0;
  const std::wstring_view file(letters.data(), length);
  constexpr std::int64_t ticks_a_millisecond = 10'000;  // whole ticks would not fit a JSON reader's double
  return ProcessIdentity{(std::int64_t{created.dwHighDateTime} << 32U | created.dwLowDateTime) / ticks_a_millisecond,
                         narrow(file.substr(file.rfind(L'\\') + 1))};
}

CudaUse cuda_use_of(std::int64_t /*process*/) { return CudaUse::unknown; }
bool has_own_pids() { return false; }
std::vector<std::int64_t> process_ids() { return {}; }
std::vector<std::int64_t> thread_ids(std::int64_t /*process*/) { return {}; }
void update_parents(std::map<std::int64_t, std::int64_t>& /*parents*/) {}
std::map<std::int64_t, std::string> thread_names(std::int64_t /*process*/) { return {}; }
std::optional<Nanos> process_cpu_time(std::int64_t /*process*/) { return std::nullopt; }
Nanos own_thread_cpu_time() { return 0; }

}  // namespace dispatchprobe::platform
