#pragma once

#include <string>
#include <string_view>

#include "formats/limits.hpp"

// What is said of a file that gives no trace, after its name.
namespace dispatchprobe::formats {

inline std::string not_read(std::string_view format) {
  return "is " + std::string(format) +
         ", which dispatchprobe does not read. Record the program with `dispatchprobe trace -- PROGRAM`, Nsight "
         "Systems or the PyTorch profiler.";
}

inline std::string not_a_trace(std::string_view kind) {
  return "is " + std::string(kind) +
         ", not a trace. dispatchprobe reads its own .dprobe files, the JSON of PyTorch's and JAX's profilers, and "
         "Nsight Systems' .nsys-rep and SQLite exports.";
}

inline std::string past_inflated_limit() {
  return "would inflate to more than the limit of " + format_size(limits::inflated_bytes) +
         ". If it is a trace, unpack it first.";
}

inline std::string cut_before_records() {
  return "is cut short or damaged before its first record. Copy or record it again.";
}

// For the warnings of a trace that was read all the same.
inline std::string cut_or_damaged() {
  return "The file is cut short or damaged, so this report covers only the records that are whole. Profilers do not "
         "write in order of time: work may be missing anywhere, and look like a gap.";
}

}  // namespace dispatchprobe::formats
