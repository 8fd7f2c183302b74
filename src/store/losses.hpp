#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "model/trace.hpp"

// Warnings on what a recording lacks, each with its process, the cause and the remedy.
namespace dispatchprobe::store {

// Of processes whose part has no end.
std::string warn_of_cut_parts(std::span<const Process> processes);

// `recorded_until` is by process id, on the tracer's clock.
std::vector<std::string> warn_of_untimed_work(const Trace& trace, const std::map<std::int64_t, Nanos>& recorded_until);

}  // namespace dispatchprobe::store
