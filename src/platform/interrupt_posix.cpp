#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <set>
#include <thread>

#include "platform/interrupt.hpp"

namespace dispatchprobe::platform {
namespace {

struct DoomedPaths {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};

// Never destroyed: a signal can arrive while the process exits.
DoomedPaths& doomed_paths() {
  static auto* const doomed = new DoomedPaths;
  return *doomed;
}

// A thread of its own takes the signals, so the clean-up is not confined to what a handler may call.
void await_interrupt(sigset_t signals) {
  int received = 0;
  if (sigwait(&signals, &received) != 0) return;
  const std::lock_guard lock(doomed_paths().mutex);
  for (const auto& path : doomed_paths().paths) {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }
  // Dying of the signal, rather than exiting, lets a calling shell script stop too.
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  std::raise(received);
  _exit(128 + received);
}

}  // namespace

void handle_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) sigaddset(&signals, number);  // nohup keeps its meaning
  }
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::thread(await_interrupt, signals).detach();
}

RemovedOnInterrupt::RemovedOnInterrupt(const std::filesystem::path& path) : path_(path) {
  const std::lock_guard lock(doomed_paths().mutex);
  doomed_paths().paths.insert(path_);
}

RemovedOnInterrupt::~RemovedOnInterrupt() {
  const std::lock_guard lock(doomed_paths().mutex);
  doomed_paths().paths.erase(path_);
}

}  // namespace dispatchprobe::platform
