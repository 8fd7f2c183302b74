#pragma once

#include <deque>
#include <map>
#include <string>

#include "preflight/check.hpp"

namespace dispatchprobe::test {

inline Measurement pipeline_seen(double plain, double flushed, double rotated) {
  return {.value = plain,
          .evidence = {{"flushed", flushed},
                       {"rotated", rotated},
                       {"with_callback", flushed},
                       {"write_combined", flushed},
                       {"without_first_copy", 5.5},
                       {"without_second_copy", 5.5}}};
}

inline Measurement batching_seen(double unflushed_ns, double flushed_ns) {
  return {.value = unflushed_ns, .evidence = {{"flushed_ns", flushed_ns}, {"limit_ns", 20e6}, {"launch_blocks", 0}}};
}

inline Measurement link_seen(double bytes_a_second, double generation, double lanes) {
  return {.value = bytes_a_second,
          .evidence = {{"generation", generation}, {"lanes", lanes}, {"best_generation", 4}, {"most_lanes", 16}}};
}

// A healthy machine with made-up figures, for a test to spoil.
struct ScriptedMachine : preflight::Instruments {
  Survey described{.machine = {.cpu = "Test CPU", .gpus = {{.name = "Test GPU", .async_engines = 2}}},
                   .setups = {{.uuid = "GPU-1", .driver_model = DriverModel::linux_native}}};
  std::map<std::string, Measurement, std::less<>> usual{{"other-users", {0}},
                                                        {"time-slicing", {0}},
                                                        {"async-launch", {1}},
                                                        {"launch-cost", {3000}},
                                                        {"launch-latency", {7000}},
                                                        {"latency-tail", {12000}},
                                                        {"sync-round-trip", {9000}},
                                                        {"graph-replay", {1000}},
                                                        {"concurrent-streams", {8}},
                                                        {"copy-with-compute", {1}},
                                                        {"upload-bandwidth", link_seen(25e9, 4, 16)},
                                                        {"download-bandwidth", link_seen(25e9, 4, 16)},
                                                        {"copy-both-ways", {1.7}},
                                                        {"batching", batching_seen(7e3, 7e3)},
                                                        {"pipeline", pipeline_seen(5.5, 5.5, 5.5)},
                                                        {"clocks", {1400}},
                                                        {"partition", {108}},
                                                        {"numa", {1}},
                                                        {"cpu-share", {1}},
                                                        {"cpu-quota", {8}},
                                                        {"variables", {0}}};
  std::map<std::string, std::deque<Measurement>> at_first;  // given before the usual ones
  std::map<std::string, int> times_measured;
  int pauses_left = 100;

  Survey survey() override { return described; }

  Measurement measure(std::string_view probe, int /*device*/) override {
    const std::string name(probe);
    ++times_measured[name];
    std::deque<Measurement>& queue = at_first[name];
    if (queue.empty()) return usual.at(name);
    Measurement next = queue.front();
    queue.pop_front();
    return next;
  }

  bool pause(Nanos /*duration*/) override { return pauses_left-- > 0; }

  CheckResult check(const preflight::CheckOptions& options = {}) { return preflight::run_check(*this, options).result; }
};

}  // namespace dispatchprobe::test
