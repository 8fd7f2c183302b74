#pragma once

#include "analysis/rules/subject.hpp"

namespace dispatchprobe::analysis {

// Sets the strategy, advice and obstacles for steps that are slow in this way. Some ways have no strategy.
void choose_cure(const Subject& subject, const Delay& delay, Diagnosis& found);

}  // namespace dispatchprobe::analysis
