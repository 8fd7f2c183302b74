#pragma once

#include <filesystem>
#include <mutex>
#include <set>

namespace dispatchprobe::platform {

// What an interrupt removes. Whoever answers one takes the mutex for good, so that nothing new is marked.
struct DoomedPaths {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;

  bool remove() const;  // false if any is left
};

DoomedPaths& doomed_paths();

}  // namespace dispatchprobe::platform
