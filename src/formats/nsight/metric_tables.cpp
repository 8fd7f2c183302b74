#include <algorithm>
#include <array>

#include "base/statistics.hpp"
#include "formats/nsight/export_reader.hpp"

namespace dispatchprobe::formats {
namespace {

// As `nsys profile --gpu-metrics-devices` names them. DRAM's two directions add up.
constexpr auto nsight_metrics = std::to_array<std::pair<std::string_view, Counter>>({
    {"SMs Active", Counter::sm_active},
    {"SM Active", Counter::sm_active},
    {"Compute Warps in Flight", Counter::warps_active},
    {"Compute Warps In Flight", Counter::warps_active},
    {"DRAM Read Bandwidth", Counter::dram_throughput},
    {"DRAM Write Bandwidth", Counter::dram_throughput},
    {"DRAM Read Throughput", Counter::dram_throughput},
    {"DRAM Write Throughput", Counter::dram_throughput},
    {"Tensor Active", Counter::tensor_active},
    {"Tensor Active / FP16 Active", Counter::tensor_active},
    {"SM Issue", Counter::instruction_throughput},
    {"PCIe RX Throughput", Counter::pcie_rx},
    {"PCIe TX Throughput", Counter::pcie_tx},
});

// Later releases add the unit, and give some metrics in several.
std::optional<Counter> counter_named(std::string_view name) {
  constexpr std::string_view percent = " [Throughput %]";
  if (name.ends_with(percent)) name.remove_suffix(percent.size());
  const auto known = std::ranges::find(nsight_metrics, name, &std::pair<std::string_view, Counter>::first);
  return known == nsight_metrics.end() ? std::nullopt : std::optional(known->second);
}

// By the source's id, and the metric's.
std::map<std::pair<std::int64_t, std::int64_t>, Counter> read_metric_names(ExportReader& reader) {
  std::map<std::pair<std::int64_t, std::int64_t>, Counter> counters;
  Rows rows = reader.rows("TARGET_INFO_GPU_METRICS");
  const auto source = rows.column("typeId");
  const auto metric = rows.column("metricId");
  const auto name = rows.column("metricName");
  while (rows.next()) {
    if (const auto counter = counter_named(name.text())) counters[{source(), metric()}] = *counter;
  }
  return counters;
}

// A row is stamped with the end of its sample, which began at the row before unless some were lost.
void add_samples(int device, const std::map<Nanos, CounterValues>& by_end, TraceBuilder& builder) {
  std::vector<Nanos> lengths;
  for (auto sample = by_end.begin(); std::next(sample) != by_end.end(); ++sample)
    lengths.push_back(std::next(sample)->first - sample->first);
  if (lengths.empty()) return;
  const Nanos interval = quantile(lengths, 0.5);
  for (const auto& [end, values] : by_end) builder.add(CounterRecord{{end - interval, end, values}, {}, device});
}

}  // namespace

void read_gpu_metrics(ExportReader& reader) {
  const auto counters = read_metric_names(reader);
  std::map<int, std::map<Nanos, CounterValues>> by_device;
  Rows rows = reader.rows("GPU_METRICS");
  const auto time = rows.column("timestamp");
  const auto source = rows.column("typeId");
  const auto metric = rows.column("metricId");
  const auto percentage = rows.column("value");
  while (!counters.empty() && rows.next()) {
    const auto counter = counters.find({source(), metric()});
    if (counter == counters.end() || time() <= 0) continue;
    // The low byte of a source is its GPU.
    CounterValues& values = by_device[static_cast<int>(source() & 0xFF)][time()];
    values.set(counter->second, values[counter->second].value_or(0) + static_cast<double>(percentage()) / 100);
  }
  for (const auto& [device, samples] : by_device) add_samples(device, samples, reader.builder());
}

}  // namespace dispatchprobe::formats
