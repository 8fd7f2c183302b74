#pragma once

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "model/records.hpp"

namespace dispatchprobe::record {

// Our library, or CUPTI.
inline bool is_tracer_module(std::string_view path) {
  const std::string name = lower_case(path.substr(path.find_last_of("/\\") + 1));
  return name.find("dispatchprobe_inject") != std::string::npos || name.starts_with("libcupti") ||
         name.starts_with("cupti64");
}

// Drops their frames, with whatever they called. Frames are innermost first.
inline void drop_tracer_frames(std::vector<FrameRecord>& frames) {
  const auto is_tracer = [](const FrameRecord& frame) { return is_tracer_module(frame.module); };
  frames.erase(frames.begin(), std::find_if(frames.rbegin(), frames.rend(), is_tracer).base());
}

}  // namespace dispatchprobe::record
