#include <dlfcn.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "platform/own_process.hpp"
#include "platform/threads.hpp"

namespace dispatchprobe::platform {

void* program_symbol(const char* name) { return dlsym(RTLD_DEFAULT, name); }

bool read_own_memory(std::uintptr_t address, std::span<std::byte> to) {
  // Sandboxes and small kernels may lack the first way.
  static std::atomic<bool> is_refused = false;
  if (!is_refused) {
    const iovec from{reinterpret_cast<void*>(address), to.size()};
    const iovec copy{to.data(), to.size()};
    const ssize_t copied = process_vm_readv(static_cast<pid_t>(thread_id()), &copy, 1, &from, 1, 0);
    if (copied >= 0 || (errno != ENOSYS && errno != EPERM)) return copied == std::ssize(to);
    is_refused = true;
  }
  static const int memory = open("/proc/self/mem", O_RDONLY | O_CLOEXEC);
  return pread(memory, to.data(), to.size(), static_cast<off_t>(address)) == std::ssize(to);
}

}  // namespace dispatchprobe::platform
