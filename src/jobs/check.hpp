#pragma once

#include <filesystem>
#include <string>

#include "jobs/output.hpp"
#include "preflight/check.hpp"

namespace dispatchprobe::jobs {

using preflight::IfBusy;

// An empty path or name was not given.
struct CheckRequest {
  preflight::CheckOptions options;  // its expectations come from the two files below
  std::filesystem::path baseline;
  std::filesystem::path limits;
  std::filesystem::path save;
  std::filesystem::path output_file;  // takes the chosen format, and standard output then takes text
  Output output;
  std::string node;
  Nanos timeout = 30 * second;
  bool same_direction = false;
};

// Writes the result, whatever it is, and then throws the Failure that it calls for.
void check(CheckRequest request);

}  // namespace dispatchprobe::jobs
