#pragma once

#include <filesystem>
#include <memory>

#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {

// Records this process's CUDA work and NVTX ranges as one part of a .dprobe file, which store::end_recording ends.
// Construct it once in a process: after loading the driver, and before cuInit and the first NVTX call.
class Recorder {
 public:
  // `cuda_version` is cuDriverGetVersion's. Throws CuptiUnavailable, having written nothing.
  Recorder(const std::filesystem::path& file, int cuda_version);
  ~Recorder();

  // Call it once the GPU is idle, and while the context lives. Throws BadInput if the file could not be written.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::record
