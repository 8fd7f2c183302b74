#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/diff_report.hpp"
#include "report/figures.hpp"
#include "report/table.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string describe_change(double speedup) {
  if (std::abs(speedup - 1) <= smallest_real_change) return "no difference";
  if (speedup > 1) return format_speedup(speedup) + " as fast";
  return speedup > 0.5 ? format_percent(1 / speedup - 1) + " slower" : format_speedup(1 / speedup) + " as long";
}

std::string list_problems(const char* label, const Comparison& comparison, const std::vector<Fate>& fates) {
  std::vector<std::string> codes;
  for (const FindingChange& change : comparison.findings) {
    const bool problem = change.level.before == Level::problem || change.level.after == Level::problem;
    if (problem && std::ranges::count(fates, change.fate) > 0) codes.push_back(change.code);
  }
  return codes.empty() ? "" : fmt::format("{}: {}.", label, joined(codes, ", "));
}

std::string diff_verdict(const Comparison& comparison) {
  return joined(
      {fmt::format("{} → {} {}: {}.", format_duration(comparison.untraced_ns.before),
                   format_duration(comparison.untraced_ns.after), comparison.unit, describe_change(comparison.speedup)),
       list_problems("Fixed", comparison, {Fate::fixed, Fate::eased}),
       list_problems("New", comparison, {Fate::appeared, Fate::worsened}),
       list_problems("Still there", comparison, {Fate::remains}),
       comparison.work_changes.empty() ? "" : "The work is not the same."},
      " ");
}

Table side_by_side(const char* heading) {
  return {{{heading}, {"before", Align::right}, {"after", Align::right}, {"change", Align::right}}};
}

Table ledger_side_by_side(const Comparison& comparison, bool details) {
  const Nanos noticeable = details ? 0 : std::min(comparison.untraced_ns.before, comparison.untraced_ns.after) / 100;
  Table table = side_by_side("Critical path");
  for (const auto& [cause, ns] : comparison.ledger) {
    if (std::max(ns.before, ns.after) < noticeable) continue;
    const Nanos change = ns.after - ns.before;
    const Tone tone = std::abs(change) <= noticeable ? Tone::faint : change < 0 ? Tone::good : Tone::caution;
    table.rows.push_back({name_of(cause),
                          ns.before == 0 ? "–" : format_duration(ns.before),
                          ns.after == 0 ? "–" : format_duration(ns.after),
                          {change == 0 ? "" : (change > 0 ? "+" : "") + format_duration(change), tone}});
  }
  return table;
}

Table findings_side_by_side(const Comparison& comparison) {
  const auto state = [](const std::optional<Level>& level, const std::optional<Nanos>& cost) {
    return level ? joined({std::string(name_of(*level)), cost > 0 ? format_duration(*cost) : ""}, ", ") : "–";
  };
  Table table{{{"Findings"}, {"before"}, {"after"}, {""}}};
  for (const FindingChange& change : comparison.findings) {
    const Tone tone = change.level.after == Level::problem ? Tone::bad
                      : change.fate > Fate::remains        ? Tone::good
                                                           : Tone::plain;
    table.rows.push_back({change.code,
                          state(change.level.before, change.cost_ns.before),
                          state(change.level.after, change.cost_ns.after),
                          {name_of(change.fate), tone}});
  }
  return table;
}

Table work_side_by_side(const Sides<Work>& work) {
  const auto size = [](const Work& one) {
    return one.copied_bytes ? format_size(std::llround(*one.copied_bytes)) : "unknown";
  };
  const auto& [before, after] = work;
  Table table = side_by_side("Work");
  table.rows = {{"kernels", format_average(before.kernels), format_average(after.kernels)},
                {"kernel time", format_duration(before.kernel_ns), format_duration(after.kernel_ns)}};
  if (before.copies + after.copies > 0) {
    table.rows.push_back({"copies", format_average(before.copies), format_average(after.copies)});
    table.rows.push_back({"copied", size(before), size(after)});
  }
  return table;
}

Table machines_side_by_side(const std::vector<MachineChange>& changes) {
  Table table{{{"Machine"}, {"before", Align::name}, {"after", Align::name}}};
  for (const auto& [fact, value] : changes) table.rows.push_back({fact, value.before, value.after});
  return table;
}

}  // namespace

std::string render_text(const Comparison& comparison, const Style& style) {
  Page page(style);
  const auto add = [&](const Table& table) {
    page.gap();
    write_table(page, table);
  };
  page.paragraph({comparison.file.before + " → " + comparison.file.after, Tone::faint});
  page.gap();
  page.paragraph({diff_verdict(comparison), Tone::strong});
  add(ledger_side_by_side(comparison, style.details));
  add(findings_side_by_side(comparison));
  if (comparison.work) {
    add(work_side_by_side(*comparison.work));
    page.paragraph(comparison.work_changes.empty() ? "The same work." : joined(comparison.work_changes, " "), "  ");
  }
  add(machines_side_by_side(comparison.machine));
  if (comparison.machine.empty()) page.paragraph("The machines are alike, as far as the recordings say.", "  ");
  page.gap();
  for (const std::string& warning : comparison.warnings)
    page.paragraph(warning, margin_label("Warning", Tone::caution));
  return page.text();
}

}  // namespace dispatchprobe::report
