#include "report/text_report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/text/sections.hpp"

namespace dispatchprobe::report {
namespace {

void write_title(Page& page, const Report& report) {
  const std::string title = shortened(report.provenance.title, 2 * page.style().width);
  page.paragraph({joined({title, describe_machine(report)}, " · "), Tone::faint});
}

void write_warnings(Page& page, const Report& report) {
  page.gap();
  for (const std::string& warning : report.warnings) page.paragraph(warning, margin_label("Warning", Tone::caution));
  if (report.totals.complete && report.totals.skipped_records == 0) return;
  if (!report.warnings.empty() && !page.style().details) return;  // they say so already
  const std::string skipped = counted(report.totals.skipped_records, "record") + " could not be used.";
  page.paragraph(joined({report.totals.complete ? "" : "The recording is incomplete.",
                         report.totals.skipped_records == 0 ? "" : skipped},
                        " "),
                 margin_label("Warning", Tone::caution));
}

void write_next_step(Page& page, const Report& report) {
  if (report.findings.empty()) return;
  const std::string command = "dispatchprobe explain " + report.findings.front().code;
  page.gap();
  page.paragraph({joined({command, page.style().details ? "" : "--details shows every figure"}, " · "), Tone::faint},
                 {"More: ", Tone::faint});
}

}  // namespace

std::string render_text(const Report& report, const Style& style) {
  Page page(style);
  write_title(page, report);
  write_verdict(page, report);
  write_ranks(page, report);
  if (!report.windows.empty()) {
    write_timeline(page, report.timeline);
    write_areas(page, report);
    write_ledger(page, report);
    write_top_tables(page, report);
    write_ranges(page, report);
    write_system(page, report);
  }
  write_driver_model(page, report);
  write_trials(page, report);
  write_warnings(page, report);
  write_next_step(page, report);
  return page.text();
}

}  // namespace dispatchprobe::report
