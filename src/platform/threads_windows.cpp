#include "platform/threads.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {

std::int64_t thread_id() { return GetCurrentThreadId(); }

std::thread start_guest_thread(std::function<void()> work) { return std::thread(std::move(work)); }

void after_fork_in_child(void (* /*handler*/)()) {}

}  // namespace dispatchprobe::platform
