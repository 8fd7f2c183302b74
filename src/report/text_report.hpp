#pragma once

#include <string>

#include "model/report.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

// In the style's medium, as is every render_text.
std::string render_text(const Report& report, const Style& style);

}  // namespace dispatchprobe::report
