#pragma once

#include <vector>

#include "analysis/rules/subject.hpp"
#include "model/report.hpp"

// Says where in the program the findings come from, and what the system was doing meanwhile.
namespace dispatchprobe::analysis {

// Call it once the report has its findings.
void attribute(const Subject& subject, Report& report);

// A stretch of a host thread that a finding blames.
struct Blame {
  Span span;
  Index thread = no_index;
  Index call = no_index;  // the call that it is; none where it is host work between calls
};
using Blames = std::vector<Blame>;  // by start

// `blames` has an entry for each finding.
void attribute_to_ranges(const Subject& subject, const std::vector<Blames>& blames, Report& report);

std::vector<Site> sites_of(const Trace& trace, const Blames& blames);

std::vector<SystemFigure> system_figures(const Subject& subject);
std::vector<std::string> host_context(const Subject& subject, const Blames& blames);
std::vector<std::string> gpu_context(const Subject& subject);

}  // namespace dispatchprobe::analysis
