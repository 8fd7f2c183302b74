#pragma once

#include <string>

#include "model/report.hpp"

namespace dispatchprobe::report {

// As schemas/report.schema.json describes it.
std::string render_json(const Report& report);

}  // namespace dispatchprobe::report
