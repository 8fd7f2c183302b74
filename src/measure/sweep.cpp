#include "measure/sweep.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/progress.hpp"

namespace dispatchprobe::measure {
namespace {

constexpr std::size_t most_sweep_cells = 256;

bool holds_list(const workload::PatternOption& option, const workload::OptionValues& options) {
  const auto value = options.find(option.name);
  return option.is_numeric() && value != options.end() && value->second.find(',') != std::string::npos;
}

// "1,024" is far likelier to be one number than a 1 and a 24.
void refuse_thousands(const workload::PatternOption& option, std::string_view list) {
  const std::vector<std::string_view> parts = split_list(list);
  const auto is_group = [](std::string_view part) {
    return part.size() >= 3 && part[0] == '0' &&
           part.substr(0, 3).find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (std::none_of(parts.begin() + 1, parts.end(), is_group)) return;
  throw BadInput(
      fmt::format("--{} {}: a comma separates the values of a sweep. Write a number without any.", option.name, list));
}

std::vector<Sweep::Axis> axes_of(const workload::OptionValues& options) {
  std::vector<Sweep::Axis> axes;
  for (const workload::PatternOption& option : workload::all_pattern_options()) {
    if (!holds_list(option, options)) continue;
    const std::string& list = options.find(option.name)->second;
    refuse_thousands(option, list);
    const char* unit = option.kind == workload::ValueKind::time   ? "ns"
                       : option.kind == workload::ValueKind::size ? "bytes"
                                                                  : "";
    Sweep::Axis& axis = axes.emplace_back(Sweep::Axis{std::string(option.name), unit});
    for (const std::string_view text : split_list(list)) {
      const std::uint64_t number = workload::parse_value(option, text);
      axis.values.push_back({number, workload::format_value(option, number)});
    }
  }
  return axes;
}

std::vector<Sweep::Cell> cells_of(const std::vector<Sweep::Axis>& axes) {
  std::vector<Sweep::Cell> cells(1);
  for (const Sweep::Axis& axis : axes) {
    if (cells.size() * axis.values.size() > most_sweep_cells) {
      throw BadInput(
          fmt::format("the sweep has more than the limit of {} combinations. Shorten a list.", most_sweep_cells));
    }
    std::vector<Sweep::Cell> longer;
    for (const Sweep::Cell& cell : cells) {
      for (std::size_t value = 0; value < axis.values.size(); ++value)
        longer.emplace_back(cell).position.push_back(value);
    }
    cells = std::move(longer);
  }
  return cells;
}

workload::OptionValues options_at(const Sweep& sweep, const Sweep::Cell& cell, workload::OptionValues options) {
  for (std::size_t index = 0; index < sweep.axes.size(); ++index) {
    const Sweep::Axis& axis = sweep.axes[index];
    options[axis.option] = fmt::format("{}{}", axis.values[cell.position[index]].number, axis.unit == "ns" ? "ns" : "");
  }
  return options;
}

// What two cells' titles have in common, which leaves out the options that are swept.
std::string shared_title(std::string_view title, std::string_view other) {
  constexpr std::string_view separator = " · ";
  const std::string enclosed = fmt::format("{0}{1}{0}", separator, other);
  std::vector<std::string> kept;
  for (std::size_t start = 0; start < title.size();) {
    const std::string_view part = title.substr(start, title.find(separator, start) - start);
    if (enclosed.find(fmt::format("{0}{1}{0}", separator, part)) != std::string::npos) kept.emplace_back(part);
    start += part.size() + separator.size();
  }
  return joined(kept, separator);
}

void require_every_cell_fits(const workload::OptionValues& options, const PlanMaker& make_plan, const Sweep& sweep,
                             const workload::Room& room) {
  for (const Sweep::Cell& cell : sweep.cells) {
    const workload::TitledPlan workload = make_plan(options_at(sweep, cell, options));
    if (const auto misfit = workload::find_misfit(workload.plan, room)) {
      throw BadInput(fmt::format("{}: {}", workload.title, *misfit));
    }
  }
}

bool same_trial(const Trial& one, const Trial& other) {
  return one.strategy == other.strategy && one.variant == other.variant;
}

// The neighbour's winner keeps its place while it cannot be told from the best, or noise would show as a change.
std::size_t winner_of(const std::vector<Trial>& trials, const Trial* neighbours) {
  const auto best = std::ranges::find_if(trials, is_faster);
  if (best == trials.end()) return 0;
  const auto holder = std::ranges::find_if(trials, [&](const Trial& trial) {
    return neighbours != nullptr && same_trial(trial, *neighbours) && is_faster(trial) &&
           (trial.high >= best->low || trial.speedup * (1 + smallest_real_change) >= best->speedup);
  });
  return static_cast<std::size_t>((holder != trials.end() ? holder : best) - trials.begin());
}

}  // namespace

bool is_sweep(const workload::OptionValues& options) {
  return std::ranges::any_of(workload::all_pattern_options(),
                             [&](const workload::PatternOption& option) { return holds_list(option, options); });
}

void choose_winners(Sweep& sweep) {
  for (std::size_t index = 0; index < sweep.cells.size(); ++index) {
    Sweep::Cell& cell = sweep.cells[index];
    std::vector<Sweep::Change> neighbours;
    for (std::size_t axis = sweep.axes.size(), stride = 1; axis-- > 0; stride *= sweep.axes[axis].values.size()) {
      if (cell.position[axis] > 0) neighbours.push_back({axis, index - stride, index});
    }
    const auto winner_at = [&](std::size_t at) -> const Trial& {
      return sweep.cells[at].trials[sweep.cells[at].winner];
    };
    cell.winner = winner_of(cell.trials, neighbours.empty() ? nullptr : &winner_at(neighbours.front().before));
    for (const Sweep::Change& pair : neighbours) {
      if (!same_trial(winner_at(pair.before), winner_at(index))) sweep.changes.push_back(pair);
    }
  }
}

Sweep run_sweep(const workload::OptionValues& options, const PlanMaker& make_plan, const TrialSettings& settings) {
  Sweep sweep{.axes = axes_of(options)};
  sweep.cells = cells_of(sweep.axes);
  for (const Sweep::Cell& cell : sweep.cells) {
    const std::string title = make_plan(options_at(sweep, cell, options)).title;
    sweep.title = sweep.title.empty() ? title : shared_title(sweep.title, title);
  }

  report::ProgressBar bar;
  double cells_done = 0;
  TrialRunner runner(settings, [&](double share, std::string_view doing) {
    bar.show((cells_done + share) / static_cast<double>(sweep.cells.size()), doing);
  });
  for (Sweep::Cell& cell : sweep.cells) {
    cell.trials = runner.measure(make_plan(options_at(sweep, cell, options)).plan);
    if (cells_done++ == 0) {
      sweep.machine = runner.pool().machine();
      require_every_cell_fits(options, make_plan, sweep, runner.pool().room());
    }
    std::erase_if(*sweep.machine.settings, [&](const auto& setting) {
      return std::ranges::count(*runner.pool().machine().settings, setting) == 0;
    });
  }
  choose_winners(sweep);
  return sweep;
}

}  // namespace dispatchprobe::measure
