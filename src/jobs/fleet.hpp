#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "jobs/output.hpp"

namespace dispatchprobe::jobs {

struct FleetRequest {
  std::vector<std::filesystem::path> paths;  // a folder stands for the .json files directly in it
  std::filesystem::path expected_nodes;      // may be empty
  std::optional<Nanos> max_age;
  bool strict = false;
  Output output;
};

// Prints the review, and then throws a Failure if the fleet fails.
void review_fleet(const FleetRequest& request);

void diff_checks(const std::filesystem::path& before, const std::filesystem::path& after, const Output& output);

}  // namespace dispatchprobe::jobs
