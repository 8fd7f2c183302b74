#pragma once

#include <string>

#include "model/fleet.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

std::string fleet_headline(const Fleet& fleet);
std::string render_text(const Fleet& fleet, const Style& style);
std::string render_json(const Fleet& fleet);

std::string render_text(const CheckComparison& comparison, const Style& style);
std::string render_json(const CheckComparison& comparison);

}  // namespace dispatchprobe::report
