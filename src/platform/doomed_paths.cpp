#include "platform/doomed_paths.hpp"

#include "platform/interrupt.hpp"

namespace dispatchprobe::platform {

bool DoomedPaths::remove() const {
  bool all_gone = true;
  for (const auto& path : paths) {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    all_gone = all_gone && !error;
  }
  return all_gone;
}

// Never destroyed: a signal can arrive while the process exits.
DoomedPaths& doomed_paths() {
  static auto* const doomed = new DoomedPaths;
  return *doomed;
}

RemovedOnInterrupt::RemovedOnInterrupt(const std::filesystem::path& path) : path_(path) {
  const std::lock_guard lock(doomed_paths().mutex);
  doomed_paths().paths.insert(path_);
}

RemovedOnInterrupt::~RemovedOnInterrupt() {
  const std::lock_guard lock(doomed_paths().mutex);
  doomed_paths().paths.erase(path_);
}

}  // namespace dispatchprobe::platform
