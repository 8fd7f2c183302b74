#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/check_result.hpp"

namespace dispatchprobe::preflight {

class Station;

// What a measurement was taken of. A probe of the host ignores the GPU.
struct Subject {
  const Survey& survey;
  const Gpu& gpu;
  const GpuSetup& setup;
};

Subject subject_in(const Survey& survey, int gpu);

// A measurement on its own merits, with no baseline: only what is wrong on any hardware fails.
struct Judgement {
  CheckStatus status = CheckStatus::pass;
  std::string summary;
  std::string remedy;  // where the probe's usual one does not fit
};

enum class Role {
  host,         // taken once
  finds_users,  // a warning means that the GPU is busy
  setting,      // of one GPU; measuring again would give the same
  behaviour,    // of one GPU
};

enum class Better { neither, lower, higher };  // 'neither' is never compared with a baseline or a fleet

struct Probe {
  std::string_view name;
  Role role = Role::behaviour;
  ProbeUnit unit = ProbeUnit::ns;
  Better better = Better::lower;
  double tolerance = 0;     // 0.5: healthy machines stay within 1.5 times of their usual value
  bool host_bound = false;  // it follows the CPU and its quota
  std::string_view remedy;
  Measurement (*measure)(Station&) = nullptr;                        // runs in the worker
  Judgement (*judge)(const Measurement&, const Subject&) = nullptr;  // only given a measurement with a value
};

std::span<const Probe> all_probes();  // in the order that they run
const Probe* find_probe(std::string_view name);

// The share of its time for which a running kernel is paused, above which the GPU has another user.
inline constexpr double more_than_a_desktop_takes = 0.1;

inline constexpr std::string_view slow_host_remedy =
    "Give the process a core of its own near the GPU, set the CPU governor to performance, and detach any profiler.";

// For a time that depends on the hardware: it warns only past a ceiling that no healthy machine nears.
Judgement judge_time(const Measurement& measured, std::string_view what, Nanos ceiling);

}  // namespace dispatchprobe::preflight
