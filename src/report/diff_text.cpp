#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/diff_report.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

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

void add_diff_verdict(Document& document, const Comparison& comparison) {
  document.verdict = {fmt::format("{} → {} {}: {}.", format_duration(comparison.untraced_ns.before),
                                  format_duration(comparison.untraced_ns.after), time_unit(comparison.step),
                                  describe_change(comparison.speedup)),
                      Tone::strong};
  document.reason = joined({list_problems("Fixed", comparison, {Fate::fixed, Fate::eased}),
                            list_problems("New", comparison, {Fate::appeared, Fate::worsened}),
                            list_problems("Still there", comparison, {Fate::remains}),
                            comparison.work_changes.empty() ? "" : "The work is not the same."},
                           " ");
}

// Of the earlier recording, which is side 0, only the problems that are gone.
void add_cards(Document& document, const Comparison& comparison, const Report& report, std::size_t side) {
  for (const Finding& finding : report.findings) {
    const auto change = std::ranges::find(comparison.findings, finding.code, &FindingChange::code);
    if (change == comparison.findings.end()) continue;
    if (side == 0 && (change->fate != Fate::fixed || finding.level != Level::problem)) continue;
    Card card = card_of(document, report, finding);
    card.fate = change->fate;
    card.picture = side;
    if (side == 0) std::erase_if(card.remarks, [](const Paragraph& remark) { return remark.role >= Role::obstacle; });
    document.add_block(std::move(card));
  }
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

Table work_side_by_side(const Sides<StepWork>& work) {
  const auto size = [](const StepWork& one) {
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

std::string render_text(const Comparison& comparison, const Style& style, const Sides<const Report*>& reports) {
  Document document{style, comparison.file.before + " → " + comparison.file.after};
  std::vector<html::Shown> sides;
  if (document.is_page()) sides = std::vector<html::Shown>{{*reports.before, "Before"}, {*reports.after, "After"}};
  add_diff_verdict(document, comparison);
  document.open("Findings");
  for (std::size_t side = 0; side < sides.size(); ++side) add_cards(document, comparison, sides[side].report, side);
  document.add_table(findings_side_by_side(comparison));
  document.open("Where the time goes");
  if (document.is_page()) html::add_ledger_bars(document, sides);
  document.add_table(ledger_side_by_side(comparison, style.details));
  if (document.is_page()) html::add_timeline(document, sides);
  document.open("Work and machine");
  if (comparison.work) {
    document.add_table(work_side_by_side(*comparison.work));
    document.add(Role::note, comparison.work_changes.empty() ? "The same work." : joined(comparison.work_changes, " "));
  }
  document.open();
  document.add_table(machines_side_by_side(comparison.machine));
  if (comparison.machine.empty()) document.add(Role::note, "The machines are alike, as far as the recordings say.");
  for (const std::string& warning : comparison.warnings) document.warn(warning);
  return document.text();
}

}  // namespace dispatchprobe::report
