#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "model/counter_words.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report::html {
namespace {

// Paths sort with each parent just before its children, which is the order of a flame graph's nodes.
void add_memory_flames(Document& document, const Report& report) {
  std::map<std::vector<std::string>, std::array<std::int64_t, 2>> weights;
  const auto add = [&](MemorySpace space, const std::vector<Holding>& holdings, std::size_t weight) {
    for (const Holding& holding : holdings) {
      if (holding.bytes <= 0) continue;
      std::vector<std::string> path{"all", std::string(name_of(space))};
      path.insert(path.end(), holding.ranges.begin(), holding.ranges.end());
      path.insert(path.end(), holding.chain.begin(), holding.chain.end());
      for (; !path.empty(); path.pop_back()) weights[path].at(weight) += holding.bytes;
    }
  };
  for (const MemoryFigure& figure : report.memory) {
    add(figure.space, figure.at_peak, 0);
    add(figure.space, figure.gained, 1);
  }
  if (std::ranges::none_of(weights, [](const auto& node) { return node.first.size() > 2; })) return;
  Json nodes = Json::array();
  for (const auto& [path, bytes] : weights)
    nodes.push_back({{"name", path.back()}, {"depth", path.size() - 1}, {"weights", bytes}});
  const auto weight = [](const char* name) { return Json{{"name", name}, {"unit", "bytes"}}; };
  add_graphic(document, {{"type", "flame"},
                         {"weights", {weight("Held at the peak"), weight("Gained in the analysed part")}},
                         {"nodes", std::move(nodes)}});
}

}  // namespace

void add_counter_plots(Document& document, const Report& report) {
  using enum Counter;
  if (!report.counters) return;
  document.open("Hardware counters");
  const std::vector<std::pair<const char*, std::vector<Counter>>> panels{
      {"SMs", {sm_active, warps_active}},
      {"Memory", {dram_throughput, l2_throughput, l1_throughput}},
      {"Arithmetic", {instruction_throughput, tensor_active, fp64_active}},
      {"PCIe", {pcie_rx, pcie_tx}}};
  Json plots = Json::array();
  for (const auto& [title, counters] : panels) {
    Json series = Json::array();
    std::string note;
    for (const Counter counter : counters) {
      const std::optional<double> mean = report.counters->mean[counter];
      if (!mean) continue;
      if (note.empty()) note = fmt::format("{}: {} in the analysed part", unit_name(counter), format_percent(*mean));
      const auto point = [&](const auto& sample) { return Json{sample.first, sample.second[counter].value_or(0)}; };
      series.push_back({{"name", unit_name(counter)}, {"points", array_of(report.counters->series, point)}});
    }
    if (series.empty() || report.counters->series.empty()) continue;
    plots.push_back(plot_over_time(title, note, "share", std::move(series)));
  }
  add_plots(document,
            fmt::format("Shares of the whole GPU's peak, from the start of a typical step, sampled every {}.",
                        format_duration(report.counters->interval_ns)),
            std::move(plots));
}

void add_memory_graphics(Document& document, const Report& report) {
  add_plots(document,
            "The most that was held at a time, of what was allocated in the capture. The analysed part is shaded.",
            array_of(report.memory, [&](const MemoryFigure& figure) {
              const std::string title = fmt::format("{} memory", name_of(figure.space));
              const std::string note = "peak " + format_signed_size(static_cast<double>(figure.peak_bytes));
              const Json series = Json::array({{{"name", "held"}, {"points", figure.series}}});
              return with_window_shaded(plot_over_time(title, note, "bytes", series), report);
            }));
  add_memory_flames(document, report);
}

}  // namespace dispatchprobe::report::html
