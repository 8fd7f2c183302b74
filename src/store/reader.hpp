#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <vector>

#include "model/records.hpp"
#include "model/trace.hpp"
#include "platform/system.hpp"

// Reads .dprobe files (docs/file-format.md). One that is cut short or damaged gives what is whole, with a warning
// and `complete` false. These throw BadInput for another kind of file, a newer major version, or one past the limits.
namespace dispatchprobe::store {

// By its first bytes. False too where it cannot be opened.
bool is_recording(const std::filesystem::path& path);

// Keeps only as many of its first events as can be analysed in `memory` bytes, and then counts as cut short.
Trace read_recording(const std::filesystem::path& path,
                     std::optional<std::uint64_t> memory = platform::available_memory());

// Messages call it `name`.
Trace read_recording_bytes(std::string_view bytes, std::string_view name);

// The native stacks as they are stored, for giving names to their addresses.
std::vector<StackRecord> read_stacks(const std::filesystem::path& path);

}  // namespace dispatchprobe::store
