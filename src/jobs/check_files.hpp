#pragma once

#include <filesystem>

#include "preflight/expectations.hpp"

// The files that `check`, `diff` and `fleet` read. These throw BadInput.
namespace dispatchprobe::jobs {

bool is_check_result(const std::filesystem::path& path);  // by its first bytes
CheckResult read_check_result(const std::filesystem::path& path);

std::vector<std::string> read_node_list(const std::filesystem::path& path);

// Either path may be empty.
preflight::Expectations read_expectations(const std::filesystem::path& baseline, const std::filesystem::path& limits);

}  // namespace dispatchprobe::jobs
