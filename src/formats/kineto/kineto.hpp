#pragma once

#include "formats/input_file.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Reads the JSON of the PyTorch profiler, and refuses any other JSON by name.
Trace import_kineto(InputFile& file);

// By the keys near its start.
bool looks_like_kineto(InputFile& file);

}  // namespace dispatchprobe::formats
