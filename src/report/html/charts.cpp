#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report::html {
namespace {

// As web/src/format.js knows them. Empty for a bit mask.
std::string_view unit_of(Metric metric) {
  switch (metric) {
    case Metric::process_cpu: return "count";
    case Metric::process_cpu_wait:
    case Metric::machine_cpu:
    case Metric::gpu_utilization: return "share";
    case Metric::process_memory:
    case Metric::machine_memory_available:
    case Metric::gpu_memory_used:
    case Metric::gpu_memory_allocated: return "bytes";
    case Metric::process_disk_read:
    case Metric::process_disk_write:
    case Metric::machine_disk_read:
    case Metric::machine_disk_write: return "bytes/s";
    case Metric::gpu_sm_clock:
    case Metric::gpu_memory_clock: return "MHz";
    case Metric::gpu_power: return "W";
    case Metric::gpu_clock_reasons: break;
  }
  return "";
}

bool was_timed(const Trial& trial) { return !trial.skipped && trial.verified; }

// The baseline, then the strategies that gain most anywhere.
std::vector<std::string> plotted_trials(const Sweep& sweep) {
  constexpr std::size_t most_lines = 7;
  std::map<std::string, double> best;
  for (const Sweep::Cell& cell : sweep.cells) {
    for (const Trial& trial : cell.trials) {
      if (was_timed(trial)) best[trial_name(trial)] = std::max(best[trial_name(trial)], trial.speedup);
    }
  }
  std::vector<std::string> names;
  names.reserve(best.size());
  for (const auto& entry : best) names.push_back(entry.first);
  std::ranges::stable_sort(names, {},
                           [&](const std::string& name) { return std::pair(name != baseline_name, -best[name]); });
  names.resize(std::min(names.size(), most_lines));
  return names;
}

// The cells differ only on this axis.
void plot_along(const Sweep& sweep, std::size_t axis, const std::vector<const Sweep::Cell*>& cells,
                const std::string& others, Json& plots) {
  Json times = Json::array();
  Json speedups = Json::array();
  for (const std::string& name : plotted_trials(sweep)) {
    times.push_back({{"name", name}, {"points", Json::array()}});
    speedups.push_back(times.back());
    for (const Sweep::Cell* cell : cells) {
      const auto trial = std::ranges::find(cell->trials, name, trial_name);
      if (trial == cell->trials.end() || !was_timed(*trial)) continue;
      const std::size_t place = cell->position[axis];
      times.back()["points"].push_back({place, trial->latency_ns.value_or(trial->pass_ns)});
      speedups.back()["points"].push_back({place, trial->speedup, trial->low, trial->high});
    }
  }
  const Json x{{"label", sweep.axes[axis].option},
               {"unit", "count"},
               {"names", array_of(sweep.axes[axis].values, [](const Sweep::Value& value) { return value.shown; })}};
  const Trial& baseline = cells.back()->trials.front();
  const std::string timed = baseline.latency_ns ? capitalized(latency_name(baseline)) : "A pass";
  plots.push_back(
      {{"title", timed}, {"note", others}, {"x", x}, {"y", {{"unit", "ns"}, {"log", true}}}, {"series", times}});
  plots.push_back({{"title", "Speed-up, with its 95% interval"},
                   {"note", others},
                   {"x", x},
                   {"y", {{"unit", "factor"}, {"log", true}}},
                   {"series", speedups}});
}

}  // namespace

void add_graphic(Document& document, Json data) {
  document.add_block(Graphic{std::make_shared<Json>(std::move(data))});
}

void add_plots(Document& document, const std::string& caption, Json plots) {
  if (plots.empty()) return;
  add_graphic(document, {{"type", "plots"}, {"plots", std::move(plots)}});
  document.add(Role::note, {caption, Tone::faint});
}

Json plot_over_time(std::string_view title, std::string_view note, std::string_view unit, Json series) {
  return {{"title", title},
          {"note", note},
          {"x", {{"label", ""}, {"unit", "ns"}}},
          {"y", {{"unit", unit}}},
          {"series", std::move(series)}};
}

Json with_window_shaded(Json plot, const Report& report) {
  plot["band"] = {report.windows.front().start_ns, report.windows.front().end_ns};
  return plot;
}

void add_occupancy_plots(Document& document, const Report& report) {
  if (!report.picture) return;
  document.open("Occupancy by block size");
  const char* caption =
      "Theoretical occupancy, with registers a thread and shared memory a block unchanged. The ring is the kernel as "
      "launched, and a line ends where a block no longer fits.";
  add_plots(document, caption, array_of(report.picture->occupancy, [](const Picture::OccupancyCurve& curve) {
              return Json{{"title", curve.kernel},
                          {"note", fmt::format("{} with {} threads{}", format_percent(curve.occupancy), curve.threads,
                                               curve.occupancy < 1 ? ", limited by " + curve.limiter : "")},
                          {"x", {{"label", "threads a block"}, {"unit", "threads"}}},
                          {"y", {{"unit", "share"}}},
                          {"series", Json::array({{{"name", "occupancy"}, {"points", curve.by_threads}}})},
                          {"marker", {curve.threads, curve.occupancy}}};
            }));
}

void add_system_plots(Document& document, const Report& report) {
  document.open("System");
  Json plots = Json::array();
  for (const SystemFigure& figure : report.system) {
    if (figure.metric == Metric::gpu_memory_allocated) continue;  // it is drawn with the rest of memory
    const auto [label, value] = describe_reading(figure.metric, figure.in_window.value_or(0));
    if (unit_of(figure.metric).empty()) {
      if (figure.in_window) document.add(Role::note, {fmt::format("{} {}.", label, value), Tone::faint});
      continue;
    }
    const std::string note = figure.in_window ? value + " on average in the analysed part" : "";
    const Json series = Json::array({{{"name", label}, {"points", figure.series}}});
    plots.push_back(with_window_shaded(plot_over_time(label, note, unit_of(figure.metric), series), report));
  }
  add_plots(document, "These cover the whole recording. The analysed part is shaded.", std::move(plots));
}

void add_sweep_plots(Document& document, const Sweep& sweep) {
  constexpr std::size_t most_panels = 12;
  if (sweep.axes.empty()) return;
  document.open("Plots");
  const auto longest =
      std::ranges::max_element(sweep.axes, {}, [](const Sweep::Axis& axis) { return axis.values.size(); });
  const auto along = static_cast<std::size_t>(longest - sweep.axes.begin());
  std::map<std::vector<std::size_t>, std::vector<const Sweep::Cell*>> panels;
  for (const Sweep::Cell& cell : sweep.cells) {
    std::vector<std::size_t> others = cell.position;
    others[along] = 0;
    panels[others].push_back(&cell);
  }
  Json plots = Json::array();
  std::size_t drawn = 0;
  for (const auto& [position, cells] : panels) {
    if (drawn++ == most_panels) break;
    std::vector<std::string> others;
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
      if (axis != along)
        others.push_back(sweep.axes[axis].option + " " + sweep.axes[axis].values[position[axis]].shown);
    }
    plot_along(sweep, along, cells, joined(others, ", "), plots);
  }
  const std::string cut = panels.size() > most_panels
                              ? fmt::format(" Of {} panels, the first {} are drawn.", panels.size(), most_panels)
                              : "";
  add_plots(document, "The lines are those of the strategies that gain most. The table has every figure." + cut,
            std::move(plots));
}

void add_flame_graph(Document& document, const Report& report) {
  if (!report.picture || report.picture->flames.empty()) return;
  document.open("Flame graph");
  const auto node_json = [](const Picture::Flame& flame) {
    return Json{
        {"name", flame.name}, {"depth", flame.depth}, {"weights", {flame.gpu_ns, flame.idle_ns, flame.samples}}};
  };
  const auto weight = [](const char* name, const char* unit) { return Json{{"name", name}, {"unit", unit}}; };
  add_graphic(document,
              {{"type", "flame"},
               {"weights", {weight("GPU work", "ns"), weight("GPU idle", "ns"), weight("Host samples", "count")}},
               {"nodes", array_of(report.picture->flames, node_json)}});
}

void add_ledger_bars(Document& document, const std::vector<Shown>& sides) {
  if (std::ranges::any_of(sides, [](const Shown& side) { return side.report.windows.empty(); })) return;
  const auto bar_json = [&](const Shown& side) {
    const Window& window = side.report.windows.front();
    // A paced program's time over its steps is the pace of its input. Two sides need one scale, though.
    const bool whole = is_paced(side.report) && sides.size() == 1;
    const auto shown = [&](Nanos time) {
      if (side.steps > 0) return Nanos{std::llround(static_cast<double>(time) / side.steps)};
      return whole ? time : per_step(time, window);
    };
    const std::string unit = side.steps > 0 ? time_unit(side.step) : whole ? "in all" : time_unit(side.report);
    const auto part_json = [&](const LedgerEntry& entry) {
      return Json{{"cause", name_of(entry.cause)},
                  {"meaning", meaning_of(entry.cause)},
                  {"ns", shown(entry.ns)},
                  {"percent", format_percent(share_of(entry.ns, length_of(window)))}};
    };
    const std::string length = format_duration(shown(length_of(window)));
    return Json{
        {"label",
         joined({side.name, fmt::format("{} {} along the critical path, as traced. The GPU is busy {} of the time.",
                                        length, unit, format_percent(share_of(window.busy_ns, length_of(window))))},
                ": ")},
        {"parts", array_of(window.ledger, part_json)}};
  };
  add_graphic(document, {{"type", "ledger"}, {"bars", array_of(sides, bar_json)}});
}

}  // namespace dispatchprobe::report::html
