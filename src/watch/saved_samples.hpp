#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "watch/sample.hpp"

// These throw BadInput, which calls the file `name`.
namespace dispatchprobe::watch {

// Throws for what `watch` wrote in a format that cannot be read back.
bool holds_samples(const std::filesystem::path& path, const std::string& name);

// Reads a line a sample, compressed or not, and what jq makes of that: indented, or one array. Returns how many
// pieces were no sample and were skipped.
std::size_t read_samples(const std::filesystem::path& path, const std::string& name,
                         const std::function<void(const Sample&)>& take);

}  // namespace dispatchprobe::watch
