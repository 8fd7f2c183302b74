#pragma once

// What a library needs to live in another's process.
namespace dispatchprobe::platform {

// They run while the program's other threads still do. They may run in a signal handler, or in a child of vfork.
struct EndHandlers {
  void (*exiting)() = nullptr;       // exit, _exit and their like
  void (*replacing)() = nullptr;     // exec
  void (*not_replaced)() = nullptr;  // that exec failed
};

// Once a process. _exit and exec are caught only where a module that is loaded by now calls the C library for them.
void before_program_ends(const EndHandlers& handlers);

bool is_mapped(const void* address);

}  // namespace dispatchprobe::platform
