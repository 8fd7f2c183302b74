#pragma once

#include <string>

#include "report/comparison.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

std::string render_text(const Comparison& comparison, const Style& style);

// As schemas/diff.schema.json describes it.
std::string render_json(const Comparison& comparison);

}  // namespace dispatchprobe::report
