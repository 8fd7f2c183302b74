#pragma once

#include <span>

namespace dispatchprobe::platform {

struct Redirection {
  const char* function = nullptr;
  void* replacement = nullptr;
  void** original = nullptr;  // set before any call can reach the replacement
};

// Makes every loaded module but this one call the replacements, by changing its table of imports. Linux only.
// LD_PRELOAD would do the same, but also enter every program that never uses CUDA.
void redirect_imports(std::span<const Redirection> redirections);

}  // namespace dispatchprobe::platform
