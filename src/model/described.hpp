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

// What one turn of its work is called: "pass", "step", or the program's own plain word, as "frame". Empty where the
// work does not repeat.
inline std::string step_noun(const Report& report) {
  if (report.mode == Mode::passes) return "pass";
  if (report.windows.empty() || !report.windows.front().iterations) return "";
  const std::string name = report.steps ? report.steps->name : "";
  const bool is_word = name.size() >= 3 && name.size() <= 12 &&
                       std::ranges::all_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  // A pass is what trials time.
  return is_word && name != "pass" && name != "iteration" ? name : "step";
}

inline bool is_paced(const Report& report) {
  return report.mode != Mode::passes && report.steps && report.steps->paced;
}

}  // namespace dispatchprobe
