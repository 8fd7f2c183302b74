#pragma once

#include <string_view>

#include "model/trace.hpp"

namespace dispatchprobe {

// The name that users write: cudaLaunchKernel for cudaLaunchKernel_ptsz_v7000.
std::string_view plain_call_name(std::string_view name);

// The kind of a runtime, driver or HIP call, by its plain name.
CallKind call_kind(std::string_view plain_name);

}  // namespace dispatchprobe
