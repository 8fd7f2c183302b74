#include "tracing/standby_link.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "platform/activity.hpp"
#include "platform/append_file.hpp"
#include "platform/traced_program.hpp"
#include "tracing/injected_library.hpp"

namespace dispatchprobe::tracing {
namespace {

using platform::MemoryFile;

std::optional<std::int64_t> start_of_process(std::int64_t process) {
  const auto identity = platform::identity_of_process(process);
  return identity ? std::optional(identity->start) : std::nullopt;
}

std::vector<std::int64_t> descendants_in_standby(std::int64_t ancestor) {
  std::map<std::int64_t, std::int64_t> parents;
  platform::update_parents(parents);
  std::vector<std::int64_t> family{ancestor};
  for (std::size_t next = 0; next < family.size(); ++next) {
    for (auto& [process, parent] : parents) {
      if (parent != family[next]) continue;
      parent = -1;  // or a pid that was given out again could close a circle
      family.push_back(process);
    }
  }
  std::erase_if(family, std::not_fn(record::is_in_standby));
  return family;
}

std::string why_not_in_standby(std::int64_t process) {
  if (record::is_started_in_standby(process)) {
    return fmt::format(
        "process {} has the variables for standby, but has not started CUDA, or could not load {}. Try again once it "
        "uses the GPU.",
        process, printable(platform::variable_of_process(process, record::cuda_injection_variable)));
  }
  return fmt::format(
      "process {0} is not in standby, and cannot be put so while it runs. Start it with\n"
      "  dispatchprobe trace --standby -- PROGRAM\nor with these variables:\n  {1}={3}\n  {2}={3}",
      process, record::cuda_injection_variable, record::nvtx_injection_variable, find_injected_library().string());
}

void copy_new_bytes(MemoryFile& from, const std::filesystem::path& to) {
  if (const std::string bytes = from.take_new_bytes(); !bytes.empty()) platform::AppendFile(to).append(bytes);
}

}  // namespace

std::int64_t find_in_standby(std::int64_t process) {
  const bool in_standby = MemoryFile::open_in(process, record::standby_control_name) != nullptr;
  // /proc answers for a thread's id too, but does not list it.
  if (std::ranges::count(platform::process_ids(), process) == 0)
    throw BadInput(
        fmt::format("no process has the pid {}. 'dispatchprobe watch' lists those that use a GPU.", process));
  if (in_standby) return process;
  const std::vector<std::int64_t> found = descendants_in_standby(process);
  if (found.empty()) throw BadInput(why_not_in_standby(process));
  if (found.size() == 1) return found.front();
  std::vector<std::string> pids;
  pids.reserve(found.size());
  for (const std::int64_t each : found) pids.push_back(std::to_string(each));
  throw BadInput(fmt::format("process {} has started several that are in standby: {}. Give one of those pids.", process,
                             joined(pids, ", ")));
}

StandbyLink::StandbyLink(std::int64_t process)
    : id_(process),
      start_(start_of_process(process)),
      control_(MemoryFile::open_in(process, record::standby_control_name)) {
  if (!control_) throw BadInput(fmt::format("process {} has just ended.", process));
  if (!control_->try_lock()) {
    throw BadInput(
        fmt::format("another capture of process {} is under way. Wait for it to end, and try again.", process));
  }
  control_->replace("");  // a capture that was killed may have left its request
}

void StandbyLink::request(const record::InjectionSettings& settings) {
  settings_ = settings;
  platform::AppendFile(settings.notices_file()).append("");
  roster_.emplace(settings.notices_file());
  control_->replace(settings.to_request());
}

void StandbyLink::end_early() { control_->replace(""); }

bool StandbyLink::is_running() const { return start_of_process(id_) == start_ && platform::is_running(id_); }

bool StandbyLink::update() {
  if (!notices_) notices_ = MemoryFile::open_in(id_, settings_.standby_notices_name());
  if (notices_ && !part_) part_ = MemoryFile::open_in(id_, settings_.standby_part_name());
  if (!part_) return false;
  const std::filesystem::path part = settings_.parts_folder / "process.dprobe";
  // In this order, so that the part is whole once the notices say so.
  copy_new_bytes(*notices_, settings_.notices_file());
  copy_new_bytes(*part_, part);
  if (!roster_->update() || roster_->processes().empty()) return false;
  process_ = roster_->processes().front();
  if (!process_->part.empty()) process_->part = part;
  process_->cupti.clear();
  return true;
}

}  // namespace dispatchprobe::tracing
