#pragma once

#include "model/report.hpp"
#include "report/document.hpp"

// The parts of a report, top to bottom. Each adds nothing where it has nothing to say.
namespace dispatchprobe::report {

inline constexpr double large_share = 0.15;  // of the time: as much as makes a finding a problem

void add_verdict(Document& document, const Report& report);
void add_step_strip(Document& document, const Report& report);
void add_ranks(Document& document, const Report& report);
void add_sketch(Document& document, const Timeline& timeline);
void add_findings(Document& document, const Report& report);  // needs a window, as do the next five
void add_ledger(Document& document, const Report& report);
void add_top_tables(Document& document, const Report& report);
void add_ranges(Document& document, const Report& report);
void add_step_figures(Document& document, const Report& report);
void add_other_phases(Document& document, const Report& report);
void add_memory(Document& document, const Report& report);
void add_system(Document& document, const Report& report);
void add_driver_model(Document& document, const Report& report);
void add_trials(Document& document, const Report& report);

// What other sections and reports share.
Card card_of(const Document& document, const Report& report, const Finding& finding);
std::vector<Paragraph> attribution_of(const Document& document, const Finding& finding);
std::pair<const char*, std::string> describe_reading(Metric metric, double value);
inline std::string percent_or_blank(std::optional<double> share) { return share ? format_percent(*share) : ""; }
std::string format_signed_size(double bytes);
std::string_view meaning_of(Cause cause);

// Into StepFigures::all: every step or, where they outnumber the cells, the worst of each cell.
std::vector<std::size_t> steps_in_cells(const StepFigures& steps, std::size_t most_cells);

// Findings are ranked, so it is the worst. Null where there is none.
inline const Finding* first_problem(const Report& report) {
  return !report.findings.empty() && report.findings.front().level == Level::problem ? &report.findings.front()
                                                                                     : nullptr;
}

}  // namespace dispatchprobe::report
