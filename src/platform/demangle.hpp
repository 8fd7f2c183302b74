#pragma once

#include <string>

namespace dispatchprobe::platform {

// A C++ symbol as its source spells it. Any other name comes back as it is.
std::string demangled(const char* symbol);

}  // namespace dispatchprobe::platform
