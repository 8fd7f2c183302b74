#pragma once

#include <string>

#include "model/check_result.hpp"
#include "report/document.hpp"
#include "report/json_parts.hpp"

namespace dispatchprobe::report {

std::string render_text(const CheckResult& result, const Style& style);
std::string render_json(const CheckResult& result);
std::string render_junit(const CheckResult& result, bool warnings_fail);
std::string render_prometheus(const CheckResult& result);

// "FAIL on gpu-17: launch-cost (GPUs 0-3) fails; variables warns." One line, for a log.
std::string check_headline(const CheckResult& result);

Piece status_piece(CheckStatus status);
std::string_view status_in_capitals(CheckStatus status);
std::string shown_value(const ProbeResult& probe);  // empty where it has none
Gauge ratio_gauge(std::optional<double> value, std::optional<double> usual, Tone tone);

Json setups_json(const Survey& survey);

}  // namespace dispatchprobe::report
