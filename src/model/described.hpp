#pragma once

#include <algorithm>

#include "model/report.hpp"

// What a report describes.
namespace dispatchprobe {

inline Nanos length_of(const Window& window) { return window.end_ns - window.start_ns; }
inline Nanos length_of(const Phase& phase) { return phase.end_ns - phase.start_ns; }

// The GPU of the report's window, or else its first. All is unknown where the recording names none.
inline Gpu described_gpu(const Report& report) {
  const std::vector<Gpu>& gpus = report.machine.gpus;
  const auto gpu =
      report.windows.empty() ? gpus.begin() : std::ranges::find(gpus, report.windows.front().device, &Gpu::id);
  return gpu == gpus.end() ? Gpu{} : *gpu;
}

// Of the phases that are not described. They have no figures, which would be of another window.
inline std::vector<Finding> problems_of_other_phases(const Report& report) {
  std::vector<Finding> problems;
  for (const Phase& phase : report.phases) {
    if (phase.problem)
      problems.push_back({.code = phase.problem->code, .level = Level::problem, .headline = phase.problem->headline});
  }
  return problems;
}

// What to call the steps that a range of this name marks.
inline std::string noun_for(const std::string& name) {
  const bool is_word = name.size() >= 3 && name.size() <= 12 &&
                       std::ranges::all_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  // A pass is what trials time.
  return is_word && name != "pass" && name != "iteration" ? name : "step";
}

inline std::string plural_of(const std::string& noun) {
  if (noun.ends_with('y') && noun.find_last_of("aeiou") != noun.size() - 2)
    return noun.substr(0, noun.size() - 1) + "ies";
  const bool hisses = noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("sh") || noun.ends_with("ch");
  return noun + (hisses && noun != "epoch" ? "es" : "s");
}

// What one turn of its work is called: "pass", "step", or the program's own plain word, as "frame". Empty where the
// work does not repeat.
inline std::string step_noun(const Report& report) {
  if (report.mode == Mode::passes) return "pass";
  if (report.windows.empty() || !report.windows.front().iterations) return "";
  return noun_for(report.steps ? report.steps->name : "");
}

inline bool is_paced(const Report& report) {
  return report.mode != Mode::passes && report.steps && report.steps->paced;
}

}  // namespace dispatchprobe
