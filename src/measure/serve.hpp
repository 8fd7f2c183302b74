#pragma once

namespace dispatchprobe::measure {

inline constexpr const char* worker_command_name = "worker";

// A worker process's whole life: it answers its parent's requests until the parent goes.
[[noreturn]] void serve_parent();

}  // namespace dispatchprobe::measure
