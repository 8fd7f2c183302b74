#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The ELF files in this process. Not on Windows.
namespace dispatchprobe::platform {

struct LoadedModule {
  struct Segment {
    std::uint32_t type = 0;
    std::uint32_t flags = 0;
    std::uint64_t address = 0;  // from the base
    std::uint64_t size = 0;
  };
  std::string name;  // empty for the executable
  std::uint64_t base = 0;
  std::vector<Segment> segments;
};

std::vector<LoadedModule> list_loaded_modules();

}  // namespace dispatchprobe::platform
