#include "watch/process_meter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "record/injection_settings.hpp"
#include "watch/rates.hpp"

namespace dispatchprobe::watch {

using platform::CudaUse;

ProcessMeter::ProcessMeter(std::optional<std::int64_t> only) : only_(only) {
  if (!only) return;
  const auto identity = platform::identity_of_process(*only);
  if (!identity) {
    throw BadInput(fmt::format("no process has the pid {}. Without --pid, 'watch' lists those that use a GPU.", *only));
  }
  start_of_only_ = identity->start;
}

ProcessMeter::Followed* ProcessMeter::follow(std::int64_t pid) {
  if (followed_.contains(pid)) return &followed_.at(pid);
  const auto identity = platform::identity_of_process(pid);
  if (!identity || (pid == only_ && identity->start != start_of_only_)) return nullptr;
  auto before = followed_before_.extract(pid);
  const bool is_same = before && before.mapped().identity.start == identity->start;
  Followed& process = is_same ? followed_.insert(std::move(before)).position->second : followed_[pid];
  process.identity = *identity;
  if (!is_same || process.use == CudaUse::none) process.in_standby = record::is_in_standby(pid);
  // Reading a process's mappings is slow and takes its lock, so it is not done again once CUDA was seen.
  if (!is_same || process.use == CudaUse::none) process.use = platform::cuda_use_of(pid);
  return &process;
}

bool ProcessMeter::is_the_drivers(const Followed* process) const {
  return process != nullptr && (process->use == CudaUse::unknown ? !own_pids_ : process->use != CudaUse::none);
}

void ProcessMeter::search_if_due() {
  constexpr Nanos rest_factor = 500;  // so that searching takes 0.2% of a core
  constexpr Nanos longest_rest = 30 * second;
  const Nanos began = platform::steady_time();
  if (began < next_search_) return;
  std::map<std::int64_t, std::int64_t> found;
  for (const std::int64_t pid : only_ ? std::vector{*only_} : platform::process_ids()) {
    const auto identity = pid != platform::process_id() ? platform::identity_of_process(pid) : std::nullopt;
    if (!identity) continue;
    const bool is_known = found_.contains(pid) && found_.at(pid) == identity->start;
    if (is_known || platform::cuda_use_of(pid) == CudaUse::context) found[pid] = identity->start;
  }
  found_ = std::move(found);
  next_search_ = began + std::min((platform::steady_time() - began) * rest_factor, longest_rest);
}

std::vector<ProcessSample> ProcessMeter::read(const std::vector<ProcessSample>& listed, std::size_t gpu_count) {
  followed_before_ = std::exchange(followed_, {});
  std::map<std::int64_t, ProcessSample> visible;
  std::vector<ProcessSample> processes;
  bool list_is_doubtful = own_pids_;
  for (const ProcessSample& process : listed) {
    if (is_the_drivers(follow(process.pid))) {
      visible[process.pid] = process;
      continue;
    }
    list_is_doubtful = true;
    if (!only_) processes.push_back(process);
  }
  if (list_is_doubtful) search_if_due();
  for (const auto& [pid, start] : found_) {
    const Followed* process = list_is_doubtful ? follow(pid) : nullptr;
    if (process == nullptr || process->identity.start != start) continue;
    visible.try_emplace(pid, ProcessSample{.pid = pid, .gpus = std::vector<int>(gpu_count == 1 ? 1 : 0, 0)});
  }
  if (only_ && follow(*only_) != nullptr) visible.try_emplace(*only_, ProcessSample{.pid = *only_});

  for (auto& [pid, process] : visible) {
    if (only_ && pid != *only_) continue;
    measure(followed_.at(pid), process);
    processes.push_back(process);
  }
  followed_before_.clear();
  std::ranges::stable_sort(processes, {}, &ProcessSample::pid);
  return processes;
}

void ProcessMeter::measure(Followed& followed, ProcessSample& process) {
  const Nanos now = platform::steady_time();
  const Nanos elapsed = now - std::exchange(followed.time, now);
  const platform::ProcessUsage usage = platform::process_usage(process.pid);
  const platform::ProcessUsage before = std::exchange(followed.usage, usage);
  process.start = followed.identity.start;
  process.in_standby = followed.in_standby;
  process.name = followed.identity.name;
  process.cpu_cores = growth(before.cpu_seconds, usage.cpu_seconds, elapsed);
  process.memory_bytes = usage.resident_bytes;
  process.read_bytes_per_second = growth(before.bytes_read, usage.bytes_read, elapsed);
  process.written_bytes_per_second = growth(before.bytes_written, usage.bytes_written, elapsed);
  followed.threads.measure(process, elapsed);
}

}  // namespace dispatchprobe::watch
