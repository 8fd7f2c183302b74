#pragma once

#include <cstdint>

// A kernel in the default stream that runs for this long, as soon as the last has ended.
extern "C" void stand_in_launch(std::uint64_t nanoseconds);

extern "C" void stand_in_allocate(std::uint64_t address, std::int64_t bytes);  // below 0, it releases
extern "C" void stand_in_hang();         // a kernel in another stream that does not end
extern "C" void stand_in_synchronize();  // the default stream
extern "C" void stand_in_call(const char* name);
