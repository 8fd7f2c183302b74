#pragma once

#include "analysis/rules/subject.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

// Runs every rule, merges the report's trials in, and fills in findings, all_fixes_ns and the trials' predictions.
void add_findings(const Subject& subject, Report& report);

// Puts a problem of another window after the problems of this one. Its gain is dropped, since it is not of this window.
void adopt_problem(Finding problem, std::vector<Finding>& findings);

}  // namespace dispatchprobe::analysis
