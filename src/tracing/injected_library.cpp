#include "tracing/injected_library.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "platform/system.hpp"
#include "platform/traced_program.hpp"

namespace dispatchprobe::tracing {

std::filesystem::path find_injected_library() {
  const auto folder = platform::executable_path().parent_path();
  for (const auto& place : {folder, folder.parent_path() / "lib" / "dispatchprobe"}) {
    if (std::filesystem::exists(place / platform::injected_library_name()))
      return place / platform::injected_library_name();
  }
  throw BadInput(fmt::format("{} is not beside {} or in ../lib/dispatchprobe. Install again, or copy it along.",
                             platform::injected_library_name(), platform::executable_path().string()));
}

}  // namespace dispatchprobe::tracing
