#pragma once

#include <string>

#include "model/fleet.hpp"
#include "model/report.hpp"
#include "model/sweep.hpp"
#include "report/comparison.hpp"

// Each gives one self-contained page. A report has a timeline only if it has a picture.
namespace dispatchprobe::report {

std::string render_html(const Report& report);
std::string render_html(const Comparison& comparison, const Report& before, const Report& after);
std::string render_html(const Sweep& sweep);
std::string render_html(const CheckResult& result);
std::string render_html(const Fleet& fleet);
std::string render_html(const CheckComparison& comparison);

}  // namespace dispatchprobe::report
