#pragma once

#include "analysis/rules/subject.hpp"

namespace dispatchprobe::analysis {

// Gives a host stall its own cause and cure, if the gaps before these steps are of a kind that another thread would not
// help with. False if they are not.
bool explain_known_stall(const Subject& subject, std::span<const Index> stalled, Diagnosis& found);

}  // namespace dispatchprobe::analysis
