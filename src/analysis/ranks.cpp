#include "analysis/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "base/text.hpp"

namespace dispatchprobe::analysis {
namespace {

int place_of_rank(const FileReport& one) {
  return one.report.provenance.rank.value_or(std::numeric_limits<int>::max());
}

Nanos busiest_window_time(const FileReport& one) {
  return one.report.windows.empty() ? -1 : one.report.windows.front().busy_ns;
}

void add_totals(Totals& sum, const Totals& more) {
  sum.kernels += more.kernels;
  sum.copies += more.copies;
  sum.memsets += more.memsets;
  sum.busy_ns += more.busy_ns;
  sum.skipped_records += more.skipped_records;
  sum.complete = sum.complete && more.complete;
}

// The rank that holds a job up is often its least busy one, since the others wait for it in communication kernels.
// Its gain is of another window than the merged report's, so that stays in its own row.
void adopt_problems(Report& merged, const FileReport& other) {
  for (const Finding& finding : other.report.findings) {
    const auto same = std::ranges::find(merged.findings, finding.code, &Finding::code);
    if (finding.level != Level::problem || (same != merged.findings.end() && same->level == Level::problem)) continue;
    if (same != merged.findings.end()) merged.findings.erase(same);
    Finding adopted = finding;
    adopted.headline = fmt::format("In {}: {}", other.file, finding.headline);
    adopted.summary = fmt::format("In {}: {}", other.file, finding.summary);
    adopted.evidence.emplace_back("file", other.file);
    adopted.cost_ns = adopted.after_ns = std::nullopt;
    adopted.speedup = adopted.predicted_speedup = std::nullopt;
    adopted.basis = Basis::none;
    merged.findings.insert(std::ranges::find(merged.findings, Level::hint, &Finding::level), adopted);
  }
}

std::vector<std::string> warnings_of_ranks(const std::vector<FileReport>& files) {
  std::vector<std::string> warnings;
  std::vector<std::string_view> seen;
  for (const FileReport& one : files) {
    for (const std::string& warning : one.report.warnings) {
      if (std::ranges::find(seen, warning) != seen.end()) continue;
      seen.emplace_back(warning);
      const auto others = std::ranges::count_if(files, [&](const FileReport& other) {
        return &other != &one && std::ranges::count(other.report.warnings, warning) > 0;
      });
      warnings.push_back(
          fmt::format("{}{}: {}", one.file, others > 0 ? fmt::format(" and {} more", others) : "", warning));
    }
  }
  const auto twice = std::ranges::adjacent_find(files, [](const FileReport& left, const FileReport& right) {
    return left.report.provenance.rank && left.report.provenance.rank == right.report.provenance.rank;
  });
  if (twice != files.end()) {
    warnings.push_back(fmt::format("{} and {} are both rank {}. To compare two runs, use 'dispatchprobe diff'.",
                                   twice->file, std::next(twice)->file, *twice->report.provenance.rank));
  }
  return warnings;
}

}  // namespace

std::size_t busiest_of(const std::vector<FileReport>& files) {
  const auto busiest = std::ranges::max_element(
      files, {}, [](const FileReport& one) { return std::pair(busiest_window_time(one), -place_of_rank(one)); });
  return static_cast<std::size_t>(busiest - files.begin());
}

Report merge_ranks(std::vector<FileReport> files) {
  if (files.size() == 1) return std::move(files.front().report);
  std::ranges::stable_sort(files, {}, place_of_rank);
  const FileReport& busiest = files[busiest_of(files)];
  Report merged = busiest.report;
  merged.provenance.title = counted(files.size(), "file");
  merged.warnings = warnings_of_ranks(files);
  for (const FileReport& one : files) {
    const Report& report = one.report;
    merged.ranks.push_back({.file = one.file,
                            .number = report.provenance.rank,
                            .described = &one == &busiest,
                            .totals = report.totals,
                            .window = report.windows.empty() ? std::nullopt : std::optional(report.windows.front()),
                            .findings = report.findings});
    if (&one == &busiest) continue;
    add_totals(merged.totals, report.totals);
    merged.windows.insert(merged.windows.end(), report.windows.begin(), report.windows.end());
    adopt_problems(merged, one);
  }
  return merged;
}

}  // namespace dispatchprobe::analysis
