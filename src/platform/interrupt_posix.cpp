#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "platform/doomed_paths.hpp"
#include "platform/interrupt.hpp"

namespace dispatchprobe::platform {
namespace {

// A thread of its own takes the signals, so the clean-up is not confined to what a handler may call.
void await_interrupt(sigset_t signals) {
  int received = 0;
  if (sigwait(&signals, &received) != 0) return;
  doomed_paths().mutex.lock();
  doomed_paths().remove();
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

}  // namespace dispatchprobe::platform
