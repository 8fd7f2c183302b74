#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "platform/memory_file.hpp"
#include "record/injection_settings.hpp"
#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

// The process itself, or its only descendant that is in standby. Throws BadInput, saying how to start it so.
std::int64_t find_in_standby(std::int64_t process);

// One capture of a process in standby. The process is not trusted, since root may be capturing it: its records are
// copied into the settings' folders, and no path that it names is used.
class StandbyLink {
 public:
  // Takes the process's one turn. Throws BadInput if another capture has it.
  explicit StandbyLink(std::int64_t process);

  void request(const record::InjectionSettings& settings);
  void end_early();

  // Copies what the process has written. True if its notices had news.
  bool update();

  const std::optional<TracedProcess>& process() const { return process_; }  // absent until it has answered
  const std::vector<std::string>& troubles() const { return roster_->troubles(); }
  bool is_running() const;

 private:
  std::int64_t id_;
  std::optional<std::int64_t> start_;
  std::unique_ptr<platform::MemoryFile> control_;
  std::unique_ptr<platform::MemoryFile> notices_;
  std::unique_ptr<platform::MemoryFile> part_;
  record::InjectionSettings settings_;
  std::optional<Roster> roster_;
  std::optional<TracedProcess> process_;
};

}  // namespace dispatchprobe::tracing
