#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "model/machine.hpp"

namespace dispatchprobe::platform {

std::optional<std::string> environment_variable(const std::string& name);
void set_environment_variable(const std::string& name, const std::string& value);
void unset_environment_variable(const std::string& name);

std::filesystem::path executable_path();
std::int64_t process_id();

// Ours, for what can be made again. It may not exist yet.
std::optional<std::filesystem::path> cache_folder();

// Host memory that can be had without swapping, where the system says.
std::optional<std::uint64_t> available_memory();

// The system and the processor, and on Linux the driver's model and version.
Machine describe_system();

// The facts that need no CUDA call: those, and the dispatch settings.
Machine describe_host();

}  // namespace dispatchprobe::platform
