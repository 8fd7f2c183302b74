#include <execinfo.h>
#include <link.h>

#include <array>

#include "platform/call_stack.hpp"
#include "platform/loaded_modules.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {

std::vector<std::uintptr_t> return_addresses() {
  std::array<void*, deepest_stack> pointers;
  std::vector<std::uintptr_t> addresses(static_cast<std::size_t>(backtrace(pointers.data(), deepest_stack)));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    addresses[index] = reinterpret_cast<std::uintptr_t>(pointers[index]);
  }
  return addresses;
}

std::vector<FrameRecord> locate_calls(std::span<const std::uintptr_t> addresses) {
  std::vector<FrameRecord> frames(addresses.size(), {.function = "[generated code]"});
  const std::string executable = executable_path().string();
  for (const LoadedModule& module : list_loaded_modules()) {
    for (const LoadedModule::Segment& segment : module.segments) {
      if (segment.type != PT_LOAD || (segment.flags & PF_X) == 0) continue;
      for (std::size_t index = 0; index < addresses.size(); ++index) {
        // The return address may already belong to the next line.
        const std::uint64_t call = addresses[index] - 1 - module.base;
        if (call - segment.address >= segment.size) continue;
        std::error_code ignored;
        frames[index] = {
            .module = module.name.empty() ? executable : std::filesystem::absolute(module.name, ignored).string(),
            .address = call};
      }
    }
  }
  return frames;
}

}  // namespace dispatchprobe::platform
