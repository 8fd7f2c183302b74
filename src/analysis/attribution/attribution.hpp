#pragma once

#include <vector>

#include "analysis/attribution/sites.hpp"
#include "analysis/rules/subject.hpp"
#include "model/report.hpp"

// Says where in the program the findings come from, and what the system was doing meanwhile.
namespace dispatchprobe::analysis {

// Call it once the report has its findings.
void attribute(const Subject& subject, Report& report);

// `blames` has an entry for each finding.
void attribute_to_ranges(const Subject& subject, const std::vector<Blames>& blames, Report& report);

std::vector<SystemFigure> system_figures(const Subject& subject);
std::vector<std::string> host_context(const Subject& subject, const Blames& blames);
std::vector<std::string> gpu_context(const Subject& subject);

}  // namespace dispatchprobe::analysis
