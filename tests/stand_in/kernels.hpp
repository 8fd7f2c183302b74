#pragma once

#include <functional>
#include <string_view>

namespace dispatchprobe::stand_in {

using Task = std::function<void()>;

// What the named kernel does with this argument, which is copied. Empty for a kernel that has no stand-in.
Task kernel_task(std::string_view name, const void* argument);

}  // namespace dispatchprobe::stand_in
