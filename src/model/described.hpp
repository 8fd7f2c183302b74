#pragma once

#include <algorithm>

#include "model/report.hpp"

// What a report describes.
namespace dispatchprobe {

// The GPU of the report's window, or else its first. All is unknown where the recording names none.
inline Gpu described_gpu(const Report& report) {
  const std::vector<Gpu>& gpus = report.machine.gpus;
  const auto gpu =
      report.windows.empty() ? gpus.begin() : std::ranges::find(gpus, report.windows.front().device, &Gpu::id);
  return gpu == gpus.end() ? Gpu{} : *gpu;
}

// What one turn of its work is called. Empty where the work does not repeat.
inline std::string step_noun(const Report& report) {
  if (report.mode == Mode::passes) return "pass";
  return !report.windows.empty() && report.windows.front().iterations ? "step" : "";
}

}  // namespace dispatchprobe
