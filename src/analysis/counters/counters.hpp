#pragma once

#include <optional>
#include <span>

#include "analysis/kernel_groups.hpp"

namespace dispatchprobe::analysis {

// The samples of the window's device that can be laid on its work: in the window, and with GPU records on.
std::vector<CounterSample> samples_in(const Graph& graph);

// Nothing without samples.
std::optional<CounterFigures> counter_figures(const Graph& graph, std::span<const CounterSample> samples);

// Gives each group its counters, where the samples decide them.
void lay_on_kernels(const Graph& graph, std::span<const CounterSample> samples, Nanos interval,
                    std::span<KernelGroup> groups);

// Nsight Compute's own rules call a kernel latency-bound when no unit reaches this share of its peak.
inline constexpr double near_its_limit = 0.6;

// Nothing where too few units were counted to say.
std::optional<Bottleneck> bottleneck_of(const CounterValues& values);

}  // namespace dispatchprobe::analysis
