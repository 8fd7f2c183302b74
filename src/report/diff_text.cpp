#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/diff_report.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

// A p99 rests on a few steps, so it moves between runs far more than a median does.
constexpr double real_change_of_p99 = 1.25;

double speedup_of(const Sides<Nanos>& ns) {
  return share_of(std::max<Nanos>(ns.before, 1), std::max<Nanos>(ns.after, 1));
}

// 1 where it got faster, -1 where slower.
int direction_of(const Sides<Nanos>& ns) {
  const double speedup = speedup_of(ns);
  return speedup > 1 + smallest_real_change ? 1 : speedup < 1 - smallest_real_change ? -1 : 0;
}

std::string describe_change(const Sides<Nanos>& ns) {
  const double speedup = speedup_of(ns);
  if (direction_of(ns) == 0) return "no difference";
  if (speedup > 1) return format_speedup(speedup) + " as fast";
  return speedup > 0.5 ? format_percent(1 / speedup - 1) + " slower" : format_speedup(1 / speedup) + " as long";
}

std::string from_to(const Sides<Nanos>& ns) { return format_duration(ns.before) + " → " + format_duration(ns.after); }

// The sum of each side's ledger. Nothing where that is the pace of the input, or was not recorded.
std::optional<Sides<Nanos>> traced_times(const Comparison& comparison) {
  if (comparison.paced || comparison.ledger.empty()) return std::nullopt;
  Sides<Nanos> sum;
  for (const LedgerChange& change : comparison.ledger)
    sum = {sum.before + change.ns.before, sum.after + change.ns.after};
  return sum;
}

// The p99 joins it where it tells another story than the usual step.
std::string headline_of(const Comparison& comparison) {
  if (!comparison.speedup) return "No verdict: the two recordings' steps cannot be matched.";
  const Sides<Nanos> times = comparison.compared_ns();
  const std::string usual =
      fmt::format("{} {}{}", from_to(times), time_unit(comparison.step), comparison.paced ? " at p50" : "");
  const std::optional<Sides<Nanos>> p99 = comparison.p99_ns();
  const auto differs_from = [&](const Sides<Nanos>& other) {
    const double apart = speedup_of(*p99) / speedup_of(other);
    return std::max(apart, 1 / apart) >= real_change_of_p99;
  };
  // It is as traced, so it must differ from the traced median too.
  if (!p99 || !differs_from(times) ||
      !differs_from({comparison.latency.before->p50_ns, comparison.latency.after->p50_ns}))
    return fmt::format("{}: {}.", usual, describe_change(times));
  if (direction_of(times) == 0)
    return fmt::format("{}, but {} at p99: {}.", usual, from_to(*p99), describe_change(*p99));
  return fmt::format("{}: {}. At p99, {}: {}.", usual, describe_change(times), from_to(*p99), describe_change(*p99));
}

// Taking out the tracer's cost can turn a change round, and the tables below still have that cost.
std::string change_as_traced(const Comparison& comparison) {
  const std::optional<Sides<Nanos>> traced = traced_times(comparison);
  if (!traced || direction_of(*traced) == direction_of(comparison.untraced_ns)) return "";
  return fmt::format("With the tracer's cost, which differs, it is {}.", from_to(*traced));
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
  const std::string loops = comparison.loops_ns
                                ? fmt::format("With the program's other loops, it is {}: {}.",
                                              from_to(*comparison.loops_ns), describe_change(*comparison.loops_ns))
                                : "";
  document.verdict = {joined({headline_of(comparison), loops}, " "), comparison.speedup ? Tone::strong : Tone::caution};
  document.reason = joined(
      {comparison.mismatch, change_as_traced(comparison),
       list_problems(comparison.mismatch.empty() ? "Fixed" : "Only before", comparison, {Fate::fixed, Fate::eased}),
       list_problems("New", comparison, {Fate::appeared, Fate::worsened}),
       list_problems("Still there", comparison, {Fate::remains}),
       comparison.work_changes.empty() || !comparison.speedup ? "" : "The work is not the same."},
      " ");
}

// Of the earlier recording, which is side 0, only the problems that are gone.
void add_cards(Document& document, const Comparison& comparison, const Sides<const Report*>& reports,
               std::size_t side) {
  const Report& report = side == 0 ? *reports.before : *reports.after;
  for (const Finding& finding : report.findings) {
    const auto change = std::ranges::find(comparison.findings, finding.code, &FindingChange::code);
    if (change == comparison.findings.end()) continue;
    if (side == 0 && (change->fate != Fate::fixed || finding.level != Level::problem)) continue;
    Card card = card_of(document, report, finding);
    card.fate = change->fate;
    card.picture = side;
    if (const auto& picture = reports.before->picture; side == 1 && picture) {
      const auto earlier = std::ranges::find(picture->exhibits, finding.code, &Picture::Exhibit::code);
      if (earlier != picture->exhibits.end()) card.earlier_exhibit = *earlier;
    }
    if (side == 0) std::erase_if(card.remarks, [](const Paragraph& remark) { return remark.role >= Role::obstacle; });
    document.add_block(std::move(card));
  }
}

Table side_by_side(const char* heading) {
  return {{{heading}, {"before", Align::right}, {"after", Align::right}, {"change", Align::right}}};
}

// The headline's figure comes first.
Table times_side_by_side(const Comparison& comparison) {
  Table table = side_by_side("Time");
  const auto add = [&](std::string label, const Sides<Nanos>& ns) {
    const int direction = direction_of(ns);
    table.rows.push_back({std::move(label),
                          format_duration(ns.before),
                          format_duration(ns.after),
                          {describe_change(ns), direction == 0  ? Tone::faint
                                                : direction > 0 ? Tone::good
                                                                : Tone::caution}});
  };
  if (!comparison.speedup) return table;
  if (!comparison.paced) add(time_unit(comparison.step), comparison.untraced_ns);
  if (const auto traced = traced_times(comparison)) add("as traced", *traced);
  if (comparison.loops_ns) add("all loops", *comparison.loops_ns);
  if (const auto& [before, after] = comparison.latency; before && after) {
    add("latency p50", {before->p50_ns, after->p50_ns});
    add("latency p99", {before->p99_ns, after->p99_ns});
  }
  return table;
}

Table ledger_side_by_side(const Comparison& comparison, bool details) {
  const Sides<Nanos> times = comparison.compared_ns();
  const Nanos noticeable = details ? 0 : std::min(times.before, times.after) / 100;
  Table table = side_by_side("Critical path");
  for (const auto& [cause, ns] : comparison.ledger) {
    // A paced program waits less by just as much as its steps take longer.
    if (std::max(ns.before, ns.after) < noticeable || (comparison.paced && cause == Cause::waiting)) continue;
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
  if (document.is_page())
    sides = std::vector<html::Shown>{{*reports.before, "Before", comparison.steps.before, comparison.step},
                                     {*reports.after, "After", comparison.steps.after, comparison.step}};
  add_diff_verdict(document, comparison);
  document.open("Findings");
  for (std::size_t side = 0; side < sides.size(); ++side) add_cards(document, comparison, reports, side);
  document.add_table(findings_side_by_side(comparison));
  document.open("Where the time goes");
  document.add_table(times_side_by_side(comparison));
  if (document.is_page() && comparison.speedup) html::add_ledger_bars(document, sides);
  document.open();
  document.add_table(ledger_side_by_side(comparison, style.details));
  if (comparison.paced)
    document.add(Role::note,
                 {"These are means, without the waits for input. Work that overlaps counts once.", Tone::faint});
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
