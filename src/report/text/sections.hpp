#pragma once

#include <cstddef>

#include "model/report.hpp"
#include "report/page.hpp"

// The parts of the text report, top to bottom. Each writes nothing where it has nothing to say.
namespace dispatchprobe::report {

inline constexpr double large_share = 0.15;  // of the time: as much as makes a finding a problem

void write_verdict(Page& page, const Report& report);
void write_timeline(Page& page, const Timeline& timeline);
void write_areas(Page& page, const Report& report);   // needs a window
void write_trials(Page& page, const Report& report);  // with the next two around its table
void write_twin(Page& page, const Report& report);
void write_twin_conditions(Page& page, const Report& report);
void write_driver_model(Page& page, const Report& report);
void write_ledger(Page& page, const Report& report);      // needs a window
void write_top_tables(Page& page, const Report& report);  // needs a window
void write_attribution(Page& page, const Finding& finding);
void write_ranges(Page& page, const Report& report);  // needs a window
void write_system(Page& page, const Report& report);
void write_ranks(Page& page, const Report& report);

// Wording that other layouts share.
std::string describe_gain(const Report& report, const Finding& finding);
std::string describe_window(const Report& report);  // needs a window
std::pair<const char*, std::string> describe_reading(Metric metric, double value);
std::string_view meaning_of(Cause cause);
std::string_view area_name(Area area);
std::string area_figures(const Report& report, Area area);  // with details; empty for the kernels

// Findings are ranked, so it is the worst. Null where there is none.
inline const Finding* first_problem(const Report& report) {
  return !report.findings.empty() && report.findings.front().level == Level::problem ? &report.findings.front()
                                                                                     : nullptr;
}

// A section's name in the margin, for its text to hang after.
inline Piece margin_label(std::string_view name, Tone tone = Tone::strong) {
  constexpr std::size_t margin = 15;
  return {padded(name, margin), tone};
}

}  // namespace dispatchprobe::report
