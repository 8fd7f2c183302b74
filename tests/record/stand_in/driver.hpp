#pragma once

#include <cstdint>

// The stand-in driver's one way to make work: a kernel that runs for this long, as soon as the last has ended.
extern "C" void stand_in_launch(std::uint64_t nanoseconds);

extern "C" void stand_in_call(const char* name);
