#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/enum_names.hpp"
#include "base/units.hpp"

namespace dispatchprobe::measure {

// Measuring starts the driver in a process of its own, which takes most of a second, so `recent` reuses a figure
// that this machine gave within the last hour.
enum class Calibration { recent, fresh, none };
constexpr auto enum_names(Calibration /*tag*/) { return spelt("recent", "fresh", "none"); }

inline constexpr const char* calibration_command = "measure-tracer";

// The host time that the tracer adds to a launch, which is more through the runtime.
struct TracerCost {
  Nanos runtime_launch = 0;
  Nanos driver_launch = 0;

  Nanos of_mix(std::int64_t driver_percent) const {
    return (driver_launch * driver_percent + runtime_launch * (100 - driver_percent)) / 100;
  }
  std::string text() const;
  static std::optional<TracerCost> parse(const std::string& text);
};

// Nothing where it cannot be measured. `cupti` is the copy that the program used, where that is known.
std::optional<TracerCost> tracer_cost(Calibration calibration, const std::filesystem::path& cupti);

// The body of the hidden command: it measures, and sends the cost to its parent.
int run_calibration_worker();

}  // namespace dispatchprobe::measure
