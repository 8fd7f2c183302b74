#pragma once

#include <string>

#include "model/sweep.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

std::string render_sweep_text(const Sweep& sweep, const Style& style);
std::string render_sweep_csv(const Sweep& sweep);
std::string render_sweep_json(const Sweep& sweep);

}  // namespace dispatchprobe::report
