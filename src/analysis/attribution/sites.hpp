#pragma once

#include <string>
#include <vector>

#include "analysis/intervals.hpp"
#include "model/report.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::analysis {

// A stretch of a host thread that a finding blames.
struct Blame {
  Span span;
  Index thread = no_index;
  Index call = no_index;  // the call that it is; none where it is host work between calls
};
using Blames = std::vector<Blame>;  // by start

std::vector<Site> sites_of(const Trace& trace, const Blames& blames);

// The Python line that takes most of the gap.
std::optional<Site> python_site_during(const Trace& trace, Index thread, Span gap);

Site site_of_frame(const Trace& trace, const Frame& frame);  // with no share
std::string frame_in_words(const Trace& trace, const Frame& frame);

// Null for no call, or one without a stack.
const Frame* frame_of_call(const Trace& trace, Index call);

// These give "main (train.py:77)", or nothing where the recording does not say.
std::string site_of_call(const Trace& trace, const Call& call);
std::string python_line_during(const Trace& trace, Index thread, Span gap);

}  // namespace dispatchprobe::analysis
