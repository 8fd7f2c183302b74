#include <array>

#include "platform/call_stack.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {

std::vector<std::uintptr_t> return_addresses() {
  std::array<void*, deepest_stack> pointers;
  std::vector<std::uintptr_t> addresses(RtlCaptureStackBackTrace(0, deepest_stack, pointers.data(), nullptr));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    addresses[index] = reinterpret_cast<std::uintptr_t>(pointers[index]);
  }
  return addresses;
}

std::vector<FrameRecord> locate_calls(std::span<const std::uintptr_t> addresses) {
  std::vector<FrameRecord> frames;
  for (const std::uintptr_t address : addresses) {
    const std::uintptr_t call = address - 1;  // the return address may already belong to the next line
    const HMODULE module = module_at(reinterpret_cast<const void*>(call));
    frames.push_back(module == nullptr ? FrameRecord{.function = "[generated code]"}
                                       : FrameRecord{.module = file_of_module(module),
                                                     .address = call - reinterpret_cast<std::uintptr_t>(module)});
  }
  return frames;
}

}  // namespace dispatchprobe::platform
