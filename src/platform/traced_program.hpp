#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace dispatchprobe::platform {

// The user's program, run as if this process were not in between. It shares our terminal and standard streams, and
// signals that are sent to us go to it for as long as this object lives. If we are killed, so is it.
// Construct it on the main thread, before any other thread starts.
class TracedProgram {
 public:
  // The variables are set on top of ours. Throws BadInput if it cannot start.
  TracedProgram(const std::vector<std::string>& command, const std::map<std::string, std::string>& environment);
  ~TracedProgram();

  std::int64_t id() const;

  // Its exit status, or 128 plus the signal that ended it.
  std::optional<int> status();  // nothing while it runs
  int wait();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

bool is_running(std::int64_t process);

const char* injected_library_name();

}  // namespace dispatchprobe::platform
