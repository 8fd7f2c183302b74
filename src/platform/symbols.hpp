#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/records.hpp"

namespace dispatchprobe::platform {

// Names code from the symbols and debug information on this machine. It never asks a server for more.
class Symbols {
 public:
  Symbols();
  ~Symbols();

  // The functions at a frame's module and address, those inlined there first. What cannot be found stays empty.
  const std::vector<FrameRecord>& frames_at(const FrameRecord& frame);

 private:
  class Module;
  std::map<std::string, std::unique_ptr<Module>> modules_;
  std::map<std::pair<const Module*, std::uint64_t>, std::vector<FrameRecord>> known_;
};

}  // namespace dispatchprobe::platform
