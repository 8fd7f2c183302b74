#include "platform/own_process.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {

void* program_symbol(const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(nullptr), name));
}

bool read_own_memory(std::uintptr_t address, std::span<std::byte> to) {
  return ReadProcessMemory(GetCurrentProcess(), reinterpret_cast<void*>(address), to.data(), to.size(), nullptr) != 0;
}

}  // namespace dispatchprobe::platform
