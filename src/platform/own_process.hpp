#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Looking into the program that we are a guest in.
namespace dispatchprobe::platform {

// A symbol of the executable, or of a library that was loaded for all to use. Null if absent.
void* program_symbol(const char* name);

// Copies through the system, so an address that is not mapped gives false and no fault. It takes about 1 µs.
bool read_own_memory(std::uintptr_t address, std::span<std::byte> to);

}  // namespace dispatchprobe::platform
