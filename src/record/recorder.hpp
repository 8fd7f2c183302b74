#pragma once

#include <filesystem>
#include <memory>

#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {

// Records this process's CUDA work and NVTX ranges as one part of a .dprobe file, which store::end_recording ends.
// Construct it once in a process: after loading the driver, and before cuInit and the first NVTX call.
class Recorder {
 public:
  // The last two are load_cupti's. Throws CuptiUnavailable, having written nothing.
  Recorder(const std::filesystem::path& file, int cuda_version, bool has_old_gpu = false);
  ~Recorder();

  // Call it once the GPU is idle, and while the context lives. Throws BadInput if the file could not be written.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace dispatchprobe::record
