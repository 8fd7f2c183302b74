#include <fmt/core.h>

#include <cmath>

#include "preflight/probes/probes.hpp"
#include "preflight/station.hpp"
#include "preflight/wording.hpp"

namespace dispatchprobe::preflight {
namespace {

// The link is read with copies in flight, since an idle GPU slows it.
template <Transfer direction>
Measurement measure_bandwidth(Station& station) {
  Rig& rig = station.rig();
  Measurement measured =
      median_of(take_samples(9, [&] { return Rig::largest_copy * 1e9 / rig.time_copies({direction}); }));
  if (!station.nvml()) return measured;
  for (int copy = 0; copy < 16; ++copy) rig.copy(0, direction, Rig::largest_copy);
  rig.flush(0);
  const auto link = station.nvml()->link(station.setup().uuid);
  rig.wait_for(0);
  if (link && link->generation > 0 && link->lanes > 0) {
    measured.evidence = {{"generation", link->generation},
                         {"lanes", link->lanes},
                         {"best_generation", link->best_generation},
                         {"most_lanes", link->most_lanes}};
  }
  return measured;
}

// Bytes a second, after line coding. Each generation doubles it, and the third also changed the coding.
double pcie_lane_rate(double generation) {
  return generation < 3 ? 250e6 * generation : 984.6e6 * std::exp2(generation - 3);
}

Judgement judge_bandwidth(const Measurement& measured, const Subject& subject) {
  constexpr double least_share_of_link = 0.3;
  const auto& link = measured.evidence;
  if (link.empty() || subject.gpu.integrated.value_or(false))
    return {CheckStatus::pass, "Pinned memory; no PCIe link is known."};
  const double share = *measured.value / (pcie_lane_rate(link.at("generation")) * link.at("lanes"));
  if (share > 1) return {CheckStatus::pass, "Pinned memory, by a faster way than the PCIe link."};
  const std::string summary = fmt::format("Pinned memory, at {} of PCIe {} x{}.", format_value(share, ProbeUnit::share),
                                          link.at("generation"), link.at("lanes"));
  if (link.at("generation") < link.at("best_generation") || link.at("lanes") < link.at("most_lanes")) {
    return {
        CheckStatus::warn,
        fmt::format("{} The link could be PCIe {} x{}.", summary, link.at("best_generation"), link.at("most_lanes")),
        "Unless the slot is wired so, reseat the card and its riser, and look at the slot's firmware settings."};
  }
  return {share < least_share_of_link ? CheckStatus::warn : CheckStatus::pass, summary};
}

Probe bandwidth_probe(std::string_view name, Measurement (*measure)(Station&)) {
  return {.name = name,
          .unit = ProbeUnit::bytes_per_second,
          .better = Better::higher,
          .tolerance = 0.4,
          .host_bound = true,
          .remedy = "Run on the GPU's NUMA node, and look for other traffic through its PCIe switch.",
          .measure = measure,
          .judge = judge_bandwidth};
}

}  // namespace

Probe upload_bandwidth_probe() { return bandwidth_probe("upload-bandwidth", measure_bandwidth<Transfer::upload>); }
Probe download_bandwidth_probe() {
  return bandwidth_probe("download-bandwidth", measure_bandwidth<Transfer::download>);
}

}  // namespace dispatchprobe::preflight
