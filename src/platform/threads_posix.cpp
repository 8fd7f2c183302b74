#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "platform/threads.hpp"

namespace dispatchprobe::platform {
namespace {

thread_local std::int64_t known_thread_id = 0;

class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before_);
  }
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::int64_t thread_id() {
  if (known_thread_id == 0) {
    [[maybe_unused]] static const int registered = pthread_atfork(nullptr, nullptr, [] { known_thread_id = 0; });
    known_thread_id = syscall(SYS_gettid);
  }
  return known_thread_id;
}

std::thread start_guest_thread(std::function<void()> work) {
  const AllSignalsBlocked inherited;
  return std::thread([work = std::move(work)] {
    pthread_setname_np(pthread_self(), guest_thread_name);
    work();
  });
}

void after_fork_in_child(void (*handler)()) { pthread_atfork(nullptr, nullptr, handler); }

}  // namespace dispatchprobe::platform
