#pragma once

#include <memory>

#include "analysis/rules/subject.hpp"
#include "model/report.hpp"

namespace dispatchprobe::analysis {

// Call it once the report has its findings and trials.
std::shared_ptr<const Picture> picture_of(const Subject& subject, const Report& report);

}  // namespace dispatchprobe::analysis
