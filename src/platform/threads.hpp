#pragma once

#include <cstdint>
#include <functional>
#include <thread>

namespace dispatchprobe::platform {

// As the system numbers threads, and so as CUPTI and top do.
std::int64_t thread_id();

inline constexpr const char* guest_thread_name = "dprobe-guest";

// A thread that takes no signals: they belong to the program that we are a guest in.
std::thread start_guest_thread(std::function<void()> work);

// A forked child has our memory but none of our threads, and locks that they held stay locked.
void after_fork_in_child(void (*handler)());

}  // namespace dispatchprobe::platform
