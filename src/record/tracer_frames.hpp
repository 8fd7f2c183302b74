#pragma once

#include <algorithm>
#include <vector>

#include "base/text.hpp"
#include "model/records.hpp"

namespace dispatchprobe::record {

// Drops the frames of our library and of CUPTI, with whatever they called. Frames are innermost first.
inline void drop_tracer_frames(std::vector<FrameRecord>& frames) {
  const auto is_tracer = [](const FrameRecord& frame) {
    const std::string name = lower_case(frame.module.substr(frame.module.find_last_of("/\\") + 1));
    return name.find("dispatchprobe_inject") != std::string::npos || name.starts_with("libcupti") ||
           name.starts_with("cupti64");
  };
  frames.erase(frames.begin(), std::find_if(frames.rbegin(), frames.rend(), is_tracer).base());
}

}  // namespace dispatchprobe::record
