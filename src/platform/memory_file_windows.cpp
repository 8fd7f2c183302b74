#include "base/error.hpp"
#include "platform/memory_file.hpp"

namespace dispatchprobe::platform {

std::unique_ptr<MemoryFile> MemoryFile::create(const std::string& /*name*/) {
  throw BadInput("standby and capture need Linux. Here, use 'dispatchprobe trace --delay TIME --duration TIME'.");
}

std::unique_ptr<MemoryFile> MemoryFile::open_in(std::int64_t /*process*/, const std::string& name) {
  return create(name);
}

std::string variable_of_process(std::int64_t /*process*/, std::string_view /*name*/) { return {}; }

std::string command_line_of_process(std::int64_t /*process*/) { return {}; }

}  // namespace dispatchprobe::platform
