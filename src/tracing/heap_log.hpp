#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "tracing/roster.hpp"

// The host's heap, as heaptrack records it.
namespace dispatchprobe::tracing {

inline constexpr const char* heap_extension = ".heap";
inline constexpr const char* heaptrack_variable = "DISPATCHPROBE_HEAPTRACK";

// The library that attaches it to a process. Throws BadInput, saying what to install.
std::filesystem::path find_heap_profiler();

// Turns the process's log, if it has one, into a side file: how much each call stack gained or lost, from one moment
// to the next. Removes the log. Returns a warning if it could not be read.
std::optional<std::string> store_heap_log(const TracedProcess& process);

}  // namespace dispatchprobe::tracing
