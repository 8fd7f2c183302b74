#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/overloaded.hpp"
#include "base/text.hpp"
#include "model/counter_words.hpp"
#include "report/figures.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

std::string gap_figures(const Report& report, bool details) {
  const GapFigures& gaps = report.gaps;
  if (gaps.count == 0) return "The GPU never went idle.";
  const auto named = [](const char* name, const std::optional<Nanos>& time) {
    return time ? fmt::format("{} {}", name, format_duration(*time)) : "";
  };
  return fmt::format("{}, {} in all ({}): {}.", counted(gaps.count, "gap"), format_duration(gaps.total_ns),
                     format_percent(share_of(gaps.total_ns, length_of(report.windows.front()))),
                     joined({named("median", gaps.median_ns), named("p90", gaps.p90_ns), named("p99", gaps.p99_ns),
                             details ? named("longest", gaps.longest_ns) : ""},
                            ", "));
}

std::string count_copies(const DirectionFigures& copies) {
  const std::string plain = counted(copies.count, "copy", "copies");
  switch (copies.direction) {
    case CopyDirection::to_device: return counted(copies.count, "upload");
    case CopyDirection::to_host: return counted(copies.count, "download");
    case CopyDirection::on_device: return plain + " on the device";
    case CopyDirection::peer: return plain + " between devices";
    case CopyDirection::on_host: return plain + " on the host";
    case CopyDirection::unknown: break;
  }
  return plain + " of unknown direction";
}

std::string copy_figures(const Report& report, bool /*details*/) {
  if (report.overlap.directions.empty()) return "No copies.";
  std::vector<std::string> parts;
  for (const DirectionFigures& copies : report.overlap.directions) {
    const double rate = copies.bytes_per_second.value_or(0);
    const std::string speed = rate < 999e6 ? fmt::format(" at {:.3g} MB/s", rate / 1e6)
                                           : fmt::format(" at {:.{}f} GB/s", rate / 1e9, rate < 1e11 ? 1 : 0);
    parts.push_back(count_copies(copies) + (rate > 0 ? speed : ""));
  }
  const auto& overlap = report.overlap.copy_overlap;
  return joined({joined(parts, ", "), overlap ? format_percent(*overlap) + " of copy time beside a kernel" : ""},
                "; ") +
         ".";
}

std::string communication_figures(const Report& report, bool /*details*/) {
  if (!report.communication) return "";
  const Window& window = report.windows.front();
  const Communication& communication = *report.communication;
  return fmt::format(
      "{} {}, {} of it with no compute beside it{}.", format_duration(per_step(communication.total_ns, window)),
      time_unit(report), format_percent(share_of(communication.exposed_ns, communication.total_ns)),
      communication.ranks_compared > 0 ? fmt::format("; {} ranks compared", format_count(communication.ranks_compared))
                                       : "");
}

// Communication kernels are small on purpose. Null where there is no other.
const TopEntry* top_computing_kernel(const Report& report) {
  const auto top = std::ranges::find(report.top_kernels, false, &TopEntry::communicates);
  return top == report.top_kernels.end() ? nullptr : &*top;
}

std::string occupancy_figures(const Report& report, bool /*details*/) {
  const Window& window = report.windows.front();
  if (window.kernels == 0 && window.kernel_ns > 0) return "Graphs were traced whole, so their kernels are unknown.";
  const TopEntry* top = top_computing_kernel(report);
  if (top == nullptr) return report.top_kernels.empty() ? "No kernels." : "The top kernels all communicate.";
  const std::string theoretical = top->occupancy ? format_percent(*top->occupancy) : "unknown";
  const std::optional<double> achieved = top->counters.achieved_occupancy();
  const auto& concurrency = report.overlap.kernel_concurrency;
  return joined({concurrency > 1.05 ? fmt::format("Kernels overlap {}.", format_speedup(*concurrency)) : "",
                 achieved ? fmt::format("The top kernel achieves {} occupancy; its theoretical figure is {}.",
                                        format_percent(*achieved), theoretical)
                          : fmt::format("The top kernel's theoretical occupancy is {}.", theoretical)},
                " ");
}

// Only counters can call a kernel's occupancy fine: one that is allowed 100% may achieve 3%.
std::pair<Piece, std::string> judge_occupancy(const Report& report) {
  const Piece fine{"fine", Tone::good};
  const Piece unknown{"unknown", Tone::faint};
  const Window& window = report.windows.front();
  const TopEntry* top = top_computing_kernel(report);
  if (top == nullptr) return {unknown, ""};
  if (top->bottleneck && top->bottleneck->limit != Limit::latency)
    return {fine, fmt::format("More warps would gain little: it has {}.", describe_load(*top->bottleneck))};
  if (const double share = share_of(window.kernel_ns, length_of(window)); share < large_share)
    return {fine, fmt::format("Kernels run for only {} of the time.", format_percent(share))};
  if (report.provenance.timed_kernels) return {fine, ""};
  if (top->bottleneck) return {{"unclear", Tone::caution}, fmt::format("It is {}.", describe_limit(*top->bottleneck))};
  if (report.counters) return {unknown, "It is too short, too rare or too seldom alone for the counters."};
  if (report.machine.vendor != Vendor::nvidia) return {unknown, ""};
  return {unknown, fmt::format("{} measures it.", report.mode == Mode::passes ? "--counters" : "'trace --counters'")};
}

// For an area with no finding: its status, and why, where its figures do not show that.
std::pair<Piece, std::string> judge_quiet(const Report& report, Area area) {
  const Piece fine{"fine", Tone::good};
  const Window& window = report.windows.front();
  // Any of the time that has no known cause may be a gap.
  if (area == Area::launch_gaps && share_of_cause(window, Cause::unexplained) >= large_share)
    return {{"unclear", Tone::caution}, ""};
  if (area == Area::communication && report.communication &&
      share_of(report.communication->exposed_ns, length_of(window)) >= least_exposed)
    return {fine, "Hiding it would gain little while something else holds the step up."};
  if (area != Area::occupancy || window.kernel_ns == 0) return {fine, ""};
  return judge_occupancy(report);
}

struct AreaHeading {
  Area area;
  const char* name;
  std::string (*figures)(const Report&, bool details);  // null: the area shows only when it has a finding
};

constexpr std::array<AreaHeading, 6> area_headings{{{Area::launch_gaps, "Launch gaps", gap_figures},
                                                    {Area::copy_engines, "Copy engines", copy_figures},
                                                    {Area::occupancy, "Occupancy", occupancy_figures},
                                                    {Area::communication, "Communication", communication_figures},
                                                    {Area::kernels, "Kernels", nullptr},
                                                    {Area::memory, "Memory", nullptr}}};

// "Evidence: count 12, median gap 6.00 µs. The example lasts 9.10 µs, 2.61 s into the recording."
std::string describe_evidence(const Evidence& evidence) {
  std::vector<std::string> parts;
  std::optional<Nanos> start;
  std::optional<Nanos> end;
  for (const auto& [key, value] : evidence) {
    const auto* time = key.ends_with("_ns") ? std::get_if<std::int64_t>(&value) : nullptr;
    if (time && (key == "start_ns" || key == "end_ns")) {
      (key == "start_ns" ? start : end) = *time;
      continue;
    }
    std::string name = key.substr(0, key.size() - (time ? 3 : 0));
    std::ranges::replace(name, '_', ' ');
    if (key == "sms") name = "SMs";
    const bool is_share = key.ends_with("share") || key.ends_with("occupancy");
    const Overloaded spelling{[&](double figure) { return is_share ? format_percent(figure) : format_average(figure); },
                              [](bool holds) { return std::string(holds ? "yes" : "no"); },
                              [](const auto& other) { return fmt::format("{}", other); }};
    parts.push_back(fmt::format("{} {}", name, time ? format_duration(*time) : std::visit(spelling, value)));
  }
  return joined({parts.empty() ? "" : fmt::format("Evidence: {}.", joined(parts, ", ")),
                 start && end > start ? fmt::format("The example lasts {}, {} into the recording.",
                                                    format_duration(*end - *start), format_duration(*start))
                                      : ""},
                " ");
}

std::string describe_gain(const Report& report, const Finding& finding) {
  if (!finding.speedup || finding.basis == Basis::none) return "";
  const Window& window = report.windows.front();
  const std::string speedup = format_speedup(*finding.speedup);
  const std::optional<Nanos> step = step_after(report, finding);
  const std::string after = step ? format_duration(*step) + " " + time_unit(report) : "";
  const std::string predicted =
      finding.predicted_speedup ? format_speedup(*finding.predicted_speedup) + " predicted" : "";
  if (finding.basis == Basis::measured) return joined({speedup + " measured", predicted}, ", ");
  const char* basis = finding.basis == Basis::twin ? "measured on a stand-in" : "predicted";
  if (window.untraced_basis == UntracedBasis::upper_bound) {
    return joined({fmt::format("{}: at most {}", joined({after, basis}, ", "), speedup), predicted}, ", ");
  }
  return joined({fmt::format("{} {}", speedup, basis), finding.basis == Basis::twin ? predicted : "", after}, ", ");
}

const AreaHeading& heading_of(Area area) { return *std::ranges::find(area_headings, area, &AreaHeading::area); }

std::string figures_of(const Document& document, const Report& report, Area area) {
  return heading_of(area).figures ? heading_of(area).figures(report, document.style.details) : "";
}

void add_all_fixes(Document& document, const Report& report) {
  constexpr double worth_a_line = 0.95;
  const Finding* problem = first_problem(report);
  if (!report.all_fixes_ns || !problem || problem->basis != Basis::predicted) return;
  if (is_paced(report)) return;  // its window is as long after any fix
  if (!problem->after_ns || share_of(*report.all_fixes_ns, *problem->after_ns) > worth_a_line) return;
  const Finding together{.traits = problem->traits,
                         .after_ns = report.all_fixes_ns,
                         .speedup = share_of(report.windows.front().untraced_ns, *report.all_fixes_ns),
                         .basis = Basis::predicted};
  document.add_entry("All fixes", {describe_gain(report, together), Tone::good});
}

}  // namespace

Card card_of(const Document& document, const Report& report, const Finding& finding) {
  Card card{.area = heading_of(finding.area).name,
            .level = finding.level,
            .code = finding.code,
            .headline = finding.headline,
            .summary = finding.summary,
            .remarks = attribution_of(document, finding)};
  std::vector<Paragraph>& remarks = card.remarks;
  if (&finding == &*std::ranges::find(report.findings, finding.area, &Finding::area))
    remarks.push_back({Role::note, {figures_of(document, report, finding.area), Tone::faint}});
  if (finding.level != Level::problem && first_problem(report) && !document.style.details) {
    card.strategy = finding.strategy;  // beside a problem, a hint only names it
  } else {
    if (document.style.details && !document.is_page())
      remarks.push_back({Role::note, {describe_evidence(finding.evidence), Tone::faint}});
    for (const std::string& obstacle : finding.obstacles)
      remarks.push_back(sentence_with_code(Role::obstacle, obstacle));
    remarks.push_back(sentence_with_code(Role::advice, joined({finding.strategy, finding.advice}, ": ")));
    remarks.push_back({Role::gain, {describe_gain(report, finding), Tone::good}});
  }
  std::erase_if(remarks, [](const Paragraph& remark) { return remark.body.text.empty(); });
  const bool of_another_rank = std::ranges::count(finding.evidence, "file", &Evidence::value_type::first) > 0;
  if (!report.picture || of_another_rank) return card;
  const auto exhibit = std::ranges::find(report.picture->exhibits, finding.code, &Picture::Exhibit::code);
  if (exhibit != report.picture->exhibits.end()) card.exhibit = *exhibit;
  return card;
}

void add_findings(Document& document, const Report& report) {
  // Findings are ranked, so an area stands where its first finding does.
  auto headings = area_headings;
  const auto first_in = [&](const AreaHeading& heading) {
    return std::ranges::find(report.findings, heading.area, &Finding::area);
  };
  std::ranges::stable_sort(headings, {}, first_in);
  document.open("Findings");
  for (const AreaHeading& heading : headings) {
    for (const Finding& finding : report.findings) {
      if (finding.area == heading.area) document.add_block(card_of(document, report, finding));
    }
    if (first_in(heading) != report.findings.end()) continue;
    const auto [status, why] = judge_quiet(report, heading.area);
    document.add({Role::entry,
                  {joined({figures_of(document, report, heading.area), why}, " "), Tone::faint},
                  {heading.name, Tone::strong},
                  status});
  }
  add_all_fixes(document, report);
}

}  // namespace dispatchprobe::report
