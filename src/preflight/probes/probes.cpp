#include "preflight/probes/probes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace dispatchprobe::preflight {

// Each is defined in the file of its name, or of its pair.
Probe other_users_probe();
Probe time_slicing_probe();
Probe async_launch_probe();
Probe launch_cost_probe();
Probe launch_latency_probe();
Probe latency_tail_probe();
Probe sync_round_trip_probe();
Probe graph_replay_probe();
Probe concurrent_streams_probe();
Probe copy_with_compute_probe();
Probe upload_bandwidth_probe();
Probe download_bandwidth_probe();
Probe copy_both_ways_probe();
Probe batching_probe();
Probe pipeline_probe();
Probe clocks_probe();
Probe partition_probe();
Probe numa_probe();
Probe cpu_share_probe();
Probe cpu_quota_probe();
Probe variables_probe();

std::span<const Probe> all_probes() {
  static const std::array probes{other_users_probe(),        time_slicing_probe(),
                                 async_launch_probe(),       launch_cost_probe(),
                                 launch_latency_probe(),     latency_tail_probe(),
                                 sync_round_trip_probe(),    graph_replay_probe(),
                                 concurrent_streams_probe(), copy_with_compute_probe(),
                                 upload_bandwidth_probe(),   download_bandwidth_probe(),
                                 copy_both_ways_probe(),     batching_probe(),
                                 pipeline_probe(),           clocks_probe(),
                                 partition_probe(),          numa_probe(),
                                 cpu_share_probe(),          cpu_quota_probe(),
                                 variables_probe()};
  return probes;
}

const Probe* find_probe(std::string_view name) {
  const auto probes = all_probes();
  const auto found = std::ranges::find(probes, name, &Probe::name);
  return found == probes.end() ? nullptr : &*found;
}

Subject subject_in(const Survey& survey, int gpu) {
  const auto place = static_cast<std::size_t>(gpu);
  return {survey, survey.machine.gpus.at(place), survey.setups.at(place)};
}

Judgement judge_time(const Measurement& measured, std::string_view what, Nanos ceiling) {
  if (*measured.value <= static_cast<double>(ceiling)) return {CheckStatus::pass, fmt::format("{}.", what)};
  return {CheckStatus::warn, fmt::format("{}. Over {} is slow on any machine.", what, format_duration(ceiling))};
}

}  // namespace dispatchprobe::preflight
