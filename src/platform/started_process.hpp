#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/win32.hpp"

// How ChildProcess and TracedProgram start a program on Windows.
namespace dispatchprobe::platform {

// Tells a helper the number of its channel's handle.
inline constexpr const char* channel_variable = "DISPATCHPROBE_CHANNEL";

struct Launch {
  std::filesystem::path program;
  std::span<const std::string> arguments;
  std::map<std::string, std::string> environment;  // set on top of ours
  HANDLE output = nullptr;                         // ours, if null
  HANDLE errors = nullptr;
  HANDLE channel = nullptr;

  // A helper inherits only the handles above and our input, is deaf to Ctrl-C, and shows no dialog if it crashes.
  bool is_helper = false;
};

// It is killed when this process ends, and unless it is a helper, when this is destroyed. Its own children are not.
struct StartedProcess {
  explicit StartedProcess(const Launch& launch);  // throws BadInput if it cannot start

  std::optional<int> status_within(DWORD milliseconds) const;

  Handle job;
  Handle process;
  DWORD id = 0;
};

void kill_helpers();

}  // namespace dispatchprobe::platform
