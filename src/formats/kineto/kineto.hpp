#pragma once

#include <optional>
#include <string>

#include "formats/input_file.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Reads the JSON of PyTorch's profiler or JAX's, and refuses any other JSON by name.
Trace import_kineto(InputFile& file);

// These go by the keys near its start.
bool looks_like_kineto(InputFile& file);
std::optional<std::string> foreign_json_format(InputFile& file);
std::optional<int> rank_near_start(InputFile& file);

}  // namespace dispatchprobe::formats
