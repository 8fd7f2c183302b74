#pragma once

#include <filesystem>

namespace dispatchprobe::tracing {

// The library that goes into other programs. Throws BadInput.
std::filesystem::path find_injected_library();

}  // namespace dispatchprobe::tracing
