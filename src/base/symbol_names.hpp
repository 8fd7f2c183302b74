#pragma once

#include <string_view>

namespace dispatchprobe {

// A demangled function without its return type, template arguments and parameters:
// "void app::step<float>(float*)" gives "app::step".
std::string_view bare_function_name(std::string_view function);

}  // namespace dispatchprobe
