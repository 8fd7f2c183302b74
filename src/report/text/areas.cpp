#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/text/sections.hpp"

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

std::string occupancy_figures(const Report& report, bool /*details*/) {
  const Window& window = report.windows.front();
  if (window.kernels == 0 && window.kernel_ns > 0) return "Graphs were traced whole, so their kernels are unknown.";
  if (report.top_kernels.empty()) return "No kernels.";
  const auto& occupancy = report.top_kernels.front().occupancy;
  const auto& concurrency = report.overlap.kernel_concurrency;
  return joined({concurrency > 1.05 ? fmt::format("Kernels overlap {}.", format_speedup(*concurrency)) : "",
                 occupancy ? fmt::format("The top kernel's theoretical occupancy is {}.", format_percent(*occupancy))
                           : "The top kernel's occupancy is unknown."},
                " ");
}

struct AreaHeading {
  Area area;
  const char* name;
  std::string (*figures)(const Report&, bool details);  // null: the area shows only when it has a finding
};

constexpr std::array<AreaHeading, 4> area_headings{{{Area::launch_gaps, "Launch gaps", gap_figures},
                                                    {Area::copy_engines, "Copy engines", copy_figures},
                                                    {Area::occupancy, "Occupancy", occupancy_figures},
                                                    {Area::kernels, "Kernels", nullptr}}};

std::string describe_evidence(const Evidence& evidence) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : evidence) {
    const auto* count = std::get_if<std::int64_t>(&value);
    const auto* ratio = std::get_if<double>(&value);
    if (count && name.ends_with("_ns")) {
      parts.push_back(fmt::format("{}={}", name.substr(0, name.size() - 3), format_duration(*count)));
    } else if (ratio) {
      parts.push_back(fmt::format("{}={:.4g}", name, *ratio));
    } else {
      parts.push_back(name + std::visit([](const auto& given) { return fmt::format("={}", given); }, value));
    }
  }
  return joined(parts, ", ");
}

void write_remedy(Page& page, const Report& report, const Finding& finding) {
  if (page.style().details) page.paragraph({describe_evidence(finding.evidence), Tone::faint}, "  ");
  for (const std::string& obstacle : finding.obstacles) page.paragraph(obstacle, {"  ! ", Tone::caution});
  page.paragraph(joined({finding.strategy, finding.advice}, ": "), {"  → ", Tone::accent});
  page.paragraph({describe_gain(report, finding), Tone::good}, "    ");
}

// Beside a problem, a hint only names its strategy.
void write_area(Page& page, const Report& report, const AreaHeading& heading) {
  const auto verdict = [](std::string_view word, Tone tone) { return Piece(padded(word, 9), tone); };
  const std::string figures = heading.figures ? heading.figures(report, page.style().details) : "";
  bool first = true;
  for (const Finding& finding : report.findings) {
    if (finding.area != heading.area) continue;
    const bool is_problem = finding.level == Level::problem;
    const bool brief = !is_problem && first_problem(report) && !page.style().details;
    page.line({margin_label(first ? heading.name : ""),
               verdict(name_of(finding.level), is_problem ? Tone::bad : Tone::caution),
               {finding.code, Tone::strong},
               brief && !finding.strategy.empty() ? " → " + finding.strategy : ""});
    page.paragraph(finding.summary, "  ");
    write_attribution(page, finding);
    if (std::exchange(first, false)) page.paragraph({figures, Tone::faint}, "  ");
    if (!brief) write_remedy(page, report, finding);
  }
  if (!first) return;
  // Any of the time that has no known cause may be a gap.
  const bool unclear =
      heading.area == Area::launch_gaps && share_of_cause(report.windows.front(), Cause::unexplained) >= large_share;
  page.hanging({figures, Tone::faint},
               {margin_label(heading.name), unclear ? verdict("unclear", Tone::caution) : verdict("fine", Tone::good)});
}

void write_all_fixes(Page& page, const Report& report) {
  constexpr double worth_a_line = 0.95;
  const Finding* problem = first_problem(report);
  if (!report.all_fixes_ns || !problem || problem->basis != Basis::predicted) return;
  if (!problem->after_ns || share_of(*report.all_fixes_ns, *problem->after_ns) > worth_a_line) return;
  const Finding together{.after_ns = report.all_fixes_ns,
                         .speedup = share_of(report.windows.front().untraced_ns, *report.all_fixes_ns),
                         .basis = Basis::predicted};
  page.paragraph({describe_gain(report, together), Tone::good}, margin_label("All fixes"));
}

}  // namespace

std::string describe_gain(const Report& report, const Finding& finding) {
  if (!finding.speedup || finding.basis == Basis::none) return "";
  const Window& window = report.windows.front();
  const std::string speedup = format_speedup(*finding.speedup);
  const std::string after =
      finding.after_ns ? format_duration(per_iteration(*finding.after_ns, window)) + " " + iteration_unit(report) : "";
  const std::string predicted =
      finding.predicted_speedup ? format_speedup(*finding.predicted_speedup) + " predicted" : "";
  if (finding.basis == Basis::measured) return joined({speedup + " measured", predicted}, ", ");
  const char* basis = finding.basis == Basis::twin ? "measured on a twin" : "predicted";
  if (window.untraced_basis == UntracedBasis::upper_bound) {
    return joined({fmt::format("{}: at most {}", joined({after, basis}, ", "), speedup), predicted}, ", ");
  }
  return joined({fmt::format("{} {}", speedup, basis), finding.basis == Basis::twin ? predicted : "", after}, ", ");
}

std::string_view area_name(Area area) { return std::ranges::find(area_headings, area, &AreaHeading::area)->name; }

std::string area_figures(const Report& report, Area area) {
  const auto figures = std::ranges::find(area_headings, area, &AreaHeading::area)->figures;
  return figures ? figures(report, true) : "";
}

void write_areas(Page& page, const Report& report) {
  // Findings are ranked, so an area stands where its first finding does. The kernels' own hint always comes last.
  auto headings = area_headings;
  std::ranges::stable_sort(headings, {}, [&](const AreaHeading& heading) {
    return std::pair(heading.area == Area::kernels, std::ranges::find(report.findings, heading.area, &Finding::area));
  });
  page.gap();
  for (const AreaHeading& heading : headings) write_area(page, report, heading);
  write_all_fixes(page, report);
}

}  // namespace dispatchprobe::report
