#include "report/sweep_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/csv.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::report {
namespace {

const Trial& winner_in(const Sweep::Cell& cell) { return cell.trials[cell.winner]; }

Nanos compared_ns(const Trial& trial) { return trial.latency_ns.value_or(trial.pass_ns); }

const Sweep::Value& value_at(const Sweep& sweep, const Sweep::Cell& cell, std::size_t axis) {
  return sweep.axes[axis].values[cell.position[axis]];
}

// Every strategy that was tried anywhere, in order of first appearance.
std::vector<std::string> swept_trial_names(const Sweep& sweep) {
  std::vector<std::string> names;
  for (const Sweep::Cell& cell : sweep.cells) {
    for (const Trial& trial : cell.trials) {
      const std::string name = trial_name(trial);
      if (name != baseline_name && std::ranges::count(names, name) == 0) names.push_back(name);
    }
  }
  return names;
}

const Trial* trial_named(const Sweep::Cell& cell, const std::string& name) {
  const auto found = std::ranges::find(cell.trials, name, trial_name);
  return found == cell.trials.end() || found->skipped ? nullptr : &*found;
}

Piece speedup_piece(const Trial* trial) {
  if (trial == nullptr) return {"-", Tone::faint};
  if (!trial->verified) return {"WRONG", Tone::bad};
  if (is_faster(*trial)) return format_speedup(trial->speedup);
  return {is_slower(*trial) ? format_speedup(trial->speedup) : "same", Tone::faint};
}

std::string runners_up(const Sweep::Cell& cell) {
  constexpr std::size_t most_named = 2;
  std::vector<std::string> named;
  for (const Trial& trial : cell.trials) {
    if (&trial == &winner_in(cell) || !is_faster(trial) || named.size() == most_named) continue;
    named.push_back(fmt::format("{} {}", trial_name(trial), format_speedup(trial.speedup)));
  }
  return joined(named, ", ");
}

Table sweep_table(const Sweep& sweep, bool details) {
  constexpr std::size_t most_columns_of_trials = 4;
  const std::vector<std::string> names = swept_trial_names(sweep);
  const bool column_each = details || names.size() <= most_columns_of_trials;
  Table table;
  for (const Sweep::Axis& axis : sweep.axes) table.columns.push_back({axis.option, Align::right});
  table.columns.insert(
      table.columns.end(),
      {{baseline_name, Align::right}, {"winner"}, {"its time", Align::right}, {"speed-up", Align::right}});
  if (column_each) {
    for (const std::string& name : names) table.columns.push_back({name, Align::right});
  } else {
    table.columns.push_back({"next best", Align::prose});
  }
  for (const Sweep::Cell& cell : sweep.cells) {
    std::vector<Piece>& row = table.rows.emplace_back();
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) row.emplace_back(value_at(sweep, cell, axis).shown);
    const Trial& winner = winner_in(cell);
    row.insert(row.end(), {format_duration(compared_ns(cell.trials.front())),
                           {trial_name(winner), cell.winner == 0 ? Tone::plain : Tone::good},
                           format_duration(compared_ns(winner)),
                           cell.winner == 0 ? "" : format_speedup(winner.speedup)});
    if (column_each) {
      for (const std::string& name : names) row.push_back(speedup_piece(trial_named(cell, name)));
    } else {
      row.emplace_back(runners_up(cell));
    }
  }
  return table;
}

std::string describe_change(const Sweep& sweep, const Sweep::Change& change) {
  const Sweep::Cell& before = sweep.cells[change.before];
  const Sweep::Cell& after = sweep.cells[change.after];
  std::vector<std::string> others;
  for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis) {
    if (axis != change.axis)
      others.push_back(fmt::format("{} {}", sweep.axes[axis].option, value_at(sweep, after, axis).shown));
  }
  return fmt::format("from {} to {} between {} {} and {}{}", trial_name(winner_in(before)),
                     trial_name(winner_in(after)), sweep.axes[change.axis].option,
                     value_at(sweep, before, change.axis).shown, value_at(sweep, after, change.axis).shown,
                     others.empty() ? "" : ", at " + joined(others, " and "));
}

// As in kernel_time_ns.
std::string field_name(const Sweep::Axis& axis) {
  std::string name =
      axis.unit.empty() || axis.option.ends_with(axis.unit) ? axis.option : axis.option + "_" + axis.unit;
  std::ranges::replace(name, '-', '_');
  return name;
}

}  // namespace

std::string render_sweep_text(const Sweep& sweep, const Style& style) {
  Document document{style, joined({sweep.title, describe_machine(Report{.machine = sweep.machine})}, " · ")};
  const Sweep::Cell& first = sweep.cells.front();
  document.verdict = {!sweep.changes.empty() ? "The winner changes"
                      : first.winner == 0    ? "Nothing that was tried is faster anywhere."
                                             : fmt::format("{} wins throughout.", trial_name(winner_in(first))),
                      Tone::strong};
  for (const Sweep::Change& change : sweep.changes) document.add(Role::note, describe_change(sweep, change));
  if (document.is_page()) html::add_sweep_plots(document, sweep);
  document.open("Every combination");
  document.add_table(sweep_table(sweep, style.details));
  if (const Trial& baseline = sweep.cells.back().trials.front(); baseline.latency_ns)
    document.add(Role::note, fmt::format("Times are for {}.", latency_name(baseline)));
  return document.text();
}

std::string render_sweep_csv(const Sweep& sweep) {
  const std::vector<std::string> names = swept_trial_names(sweep);
  std::vector<std::string> row;
  row.reserve(sweep.axes.size());
  for (const Sweep::Axis& axis : sweep.axes) row.push_back(field_name(axis));
  row.insert(row.end(), {"winner", "speedup", "low", "high", "winner_changes", "winner_host_ns", "baseline_host_ns",
                         "baseline_ns"});
  for (const std::string& name : names) row.push_back(name + "_ns");
  std::string csv = csv_row(row);
  for (std::size_t index = 0; index < sweep.cells.size(); ++index) {
    const Sweep::Cell& cell = sweep.cells[index];
    row.clear();
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis)
      row.push_back(std::to_string(value_at(sweep, cell, axis).number));
    const Trial& winner = winner_in(cell);
    const bool changes = std::ranges::count(sweep.changes, index, &Sweep::Change::after) > 0;
    row.insert(row.end(),
               {trial_name(winner), fmt::format("{:.3f}", winner.speedup), fmt::format("{:.3f}", winner.low),
                fmt::format("{:.3f}", winner.high), changes ? "true" : "false", std::to_string(winner.host_ns),
                std::to_string(cell.trials.front().host_ns), std::to_string(compared_ns(cell.trials.front()))});
    for (const std::string& name : names) {
      const Trial* trial = trial_named(cell, name);
      row.push_back(trial != nullptr && trial->verified ? std::to_string(compared_ns(*trial)) : "");
    }
    csv += csv_row(row);
  }
  return csv;
}

std::string render_sweep_json(const Sweep& sweep) {
  Json document = json_document("dispatchprobe.sweep/1");
  document["title"] = sweep.title;
  document["machine"] = json_of(sweep.machine);
  document["cells"] = array_of(sweep.cells, [&](const Sweep::Cell& cell) {
    Json values = Json::object();
    for (std::size_t axis = 0; axis < sweep.axes.size(); ++axis)
      values[field_name(sweep.axes[axis])] = value_at(sweep, cell, axis).number;
    return Json{{"values", values},
                {"winner", json_of(winner_in(cell))},
                {"trials", array_of(cell.trials, [](const Trial& trial) { return json_of(trial); })}};
  });
  document["changes"] = array_of(sweep.changes, [&](const Sweep::Change& change) {
    return Json{
        {"option", field_name(sweep.axes[change.axis])}, {"before_cell", change.before}, {"after_cell", change.after}};
  });
  return json_text(document);
}

}  // namespace dispatchprobe::report
