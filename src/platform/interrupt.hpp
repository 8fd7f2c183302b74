#pragma once

#include <filesystem>

namespace dispatchprobe::platform {

// From here on, Ctrl-C, a hang-up or a request to terminate removes every RemovedOnInterrupt path and ends the
// process at once, whatever it is doing. Every ChildProcess goes with it.
void handle_interrupts();

// Marks a file or folder for removal should an interrupt end the process while this lives.
class RemovedOnInterrupt {
 public:
  explicit RemovedOnInterrupt(const std::filesystem::path& path);
  ~RemovedOnInterrupt();
  RemovedOnInterrupt(const RemovedOnInterrupt&) = delete;
  RemovedOnInterrupt& operator=(const RemovedOnInterrupt&) = delete;

 private:
  std::filesystem::path path_;
};

}  // namespace dispatchprobe::platform
