#pragma once

#include <string>

#include "model/comparison.hpp"
#include "report/page.hpp"

namespace dispatchprobe::report {

// A page also draws the two reports, and needs them.
std::string render_text(const Comparison& comparison, const Style& style, const Sides<const Report*>& reports = {});

// As schemas/diff.schema.json describes it.
std::string render_json(const Comparison& comparison);

}  // namespace dispatchprobe::report
