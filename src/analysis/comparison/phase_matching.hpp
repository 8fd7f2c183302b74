#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/comparison.hpp"

// What two reports say outside their windows.
namespace dispatchprobe::analysis {

// A time in the phase of `other` that is the window of `one`, where `other` describes another phase.
std::optional<Nanos> same_phase_in(const Report& other, const Report& one);

// The window and the other loops that both sides have, each with as many steps as before. `step` is of the window.
// Nothing where there is no other such loop.
std::optional<Sides<Nanos>> time_in_loops(const Report& before, const Report& after, Sides<Nanos> step, double steps);

// Warnings about large changes in time that no verdict covers.
std::vector<std::string> changes_outside_loops(const Report& before, const Report& after);

}  // namespace dispatchprobe::analysis
