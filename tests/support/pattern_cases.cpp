#include "support/pattern_cases.hpp"

#include <algorithm>
#include <cctype>

namespace dispatchprobe::test {

std::string PatternCase::name() const {
  std::string text = pattern;
  for (const auto& [option, value] : options) text.append("_").append(option).append("_").append(value);
  std::ranges::replace_if(text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return text;
}

std::vector<std::string> PatternCase::run_arguments() const {
  std::vector<std::string> arguments{"run", "--pattern", pattern};
  for (const auto& [option, value] : options) {
    arguments.push_back("--" + option);
    if (value != "on") arguments.push_back(value);
  }
  return arguments;
}

std::ostream& operator<<(std::ostream& stream, const PatternCase& pattern_case) {
  return stream << pattern_case.name();
}

const std::vector<PatternCase>& small_pattern_cases() {
  static const std::vector<PatternCase> cases{
      {"h2d-k-d2h", {}},
      {"h2d-k-d2h", {{"memory", "pageable"}, {"bytes", "1001"}, {"block", "7"}}},
      {"h2d-k-d2h", {{"memory", "write-combined"}, {"callback", "on"}, {"order", "breadth"}}},
      {"h2d-k-d2h", {{"streams", "1"}, {"shared-memory", "60KiB"}, {"bytes", "100000"}}},
      {"h2d-k-d2h", {{"stream-kind", "legacy"}}},
      {"h2d-k-d2h", {{"stream-kind", "per-thread"}, {"host-threads", "on"}}},
      {"h2d-k-d2h", {{"default-stream-work", "on"}}},
      {"h2d-k-h2d", {{"copy-connections", "1"}}},
      {"h2d-k-h2d", {{"order", "rotated"}, {"stream-kind", "blocking"}, {"block", "100"}}},
      {"kernel-chain", {{"count", "40"}, {"grid", "3"}}},
      {"fork-join", {{"rounds", "3"}, {"count", "3"}}},
      {"changing-args", {{"count", "20"}}},
      {"converge", {{"count", "13"}, {"grid", "2"}}},
      {"small-copies", {{"count", "40"}}},
      {"small-copies", {{"count", "40"}, {"direction", "d2h"}, {"streams", "2"}}},
      {"small-copies", {{"count", "40"}, {"direction", "d2d"}, {"bytes", "37"}}},
      {"small-copies", {{"count", "40"}, {"direction", "d2h"}, {"memory", "pageable"}}},
      {"tiles-3d", {{"count", "10"}}},
      {"tiles-3d", {{"count", "10"}, {"direction", "d2h"}}},
      {"tiles-3d", {{"count", "10"}, {"direction", "d2d"}}},
      {"tree", {{"count", "64"}, {"rounds", "30"}}},
      {"uneven", {{"count", "300"}, {"grid", "20"}, {"rounds", "2"}}},
      {"occupancy", {{"bytes", "1000000"}}},
      {"occupancy",
       {{"bytes", "100000"}, {"work", "compute"}, {"divergent", "on"}, {"registers", "many"}, {"block", "100"}}},
      {"copy-contention", {{"bytes", "9MiB"}, {"count", "2"}, {"urgent-bytes", "4KiB"}}},
      {"latency", {{"rounds", "2"}, {"count", "3"}, {"grid", "4000"}, {"urgent-bytes", "4KiB"}}},
      {"latency", {{"rounds", "2"}, {"count", "3"}, {"beside", "copy"}, {"bytes", "9MiB"}}},
      {"latency", {{"rounds", "2"}, {"count", "3"}, {"beside", "host-function"}, {"host-time", "200us"}}},
      {"many-streams", {{"count", "3"}, {"streams", "12"}, {"connections", "4"}, {"kernel-time", "10us"}}},
      {"alloc-loop", {{"rounds", "3"}, {"bytes", "8KiB"}}},
      {"readback", {{"rounds", "5"}, {"host-time", "5us"}}},
      {"host-stall", {{"rounds", "5"}, {"host-time", "100us"}}},
  };
  return cases;
}

}  // namespace dispatchprobe::test
