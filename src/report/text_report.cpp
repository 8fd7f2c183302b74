#include "report/text_report.hpp"

#include "base/text.hpp"
#include "report/figures.hpp"
#include "report/html/graphics.hpp"
#include "report/sections/sections.hpp"

namespace dispatchprobe::report {
namespace {

void add_warnings(Document& document, const Report& report) {
  for (const std::string& warning : report.warnings) document.warn(warning);
  const Totals& totals = report.totals;
  if (totals.complete && totals.skipped_records == 0) return;
  if (!report.warnings.empty() && !document.style.details) return;  // they say so already
  document.warn(
      joined({totals.complete ? "" : "The recording is incomplete.",
              totals.skipped_records == 0 ? "" : counted(totals.skipped_records, "record") + " could not be used."},
             " "));
}

void add_tables(Document& document, const Report& report) {
  document.open("Every figure", true);
  add_top_tables(document, report);
  add_ranges(document, report);
}

}  // namespace

std::string render_text(const Report& report, const Style& style) {
  Document document{style,
                    joined({shortened(report.provenance.title, 2 * style.width), describe_machine(report)}, " · ")};
  const bool traced = !report.windows.empty();
  add_verdict(document, report);
  add_step_strip(document, report);
  add_ranks(document, report);
  if (traced) {
    add_sketch(document, report.timeline);
    add_findings(document, report);
  }
  add_driver_model(document, report);
  if (traced) add_ledger(document, report);
  add_trials(document, report);
  if (traced && document.is_page()) {
    html::add_timeline(document, {{report}});
    html::add_flame_graph(document, report);
    html::add_occupancy_plots(document, report);
    html::add_counter_plots(document, report);
    add_memory(document, report);
    html::add_memory_graphics(document, report);
    html::add_system_plots(document, report);
  }
  if (traced) add_tables(document, report);
  if (traced && !document.is_page()) {
    add_memory(document, report);
    add_system(document, report);
  }
  add_warnings(document, report);
  if (!report.findings.empty()) {
    document.next_step = "dispatchprobe explain " + report.findings.front().code +
                         (style.details ? "" : "; --details shows every figure");
  }
  return document.text();
}

}  // namespace dispatchprobe::report
