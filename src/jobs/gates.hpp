#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/report.hpp"

// Conditions that make a command exit with 1, for CI.
namespace dispatchprobe::jobs {

// What --fail-on names: "problem", "hint" (any finding but kernel-bound, which is no fault), or a finding's code.
using FailOn = std::vector<std::string>;

FailOn parse_fail_on(std::string_view list);  // comma-separated; throws BadInput

// Call it after printing the report. Throws a Failure with ExitCode::gate_failed, also where there is no GPU work
// to judge.
void enforce_fail_on(const FailOn& fail_on, const Report& report);

}  // namespace dispatchprobe::jobs
