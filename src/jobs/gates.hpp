#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/comparison.hpp"

// Conditions that make a command exit with 1, for CI.
namespace dispatchprobe::jobs {

// What --fail-on names: "problem", "hint" (any finding but kernel-bound, which is no fault), or a finding's code.
using FailOn = std::vector<std::string>;

FailOn parse_fail_on(std::string_view list);  // comma-separated; throws BadInput
double parse_percent(std::string_view text);  // 5 or 5%; throws BadInput

// Call these after printing the report: they throw a Failure with ExitCode::gate_failed. A report with no GPU work
// passes no gate, and nor do two whose steps cannot be matched.
void enforce_fail_on(const FailOn& fail_on, const Report& report);
void enforce_fail_slower(double percent, const Comparison& comparison);
void enforce_fail_p99(double percent, const Comparison& comparison);

}  // namespace dispatchprobe::jobs
