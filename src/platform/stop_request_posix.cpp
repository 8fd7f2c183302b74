#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "platform/stop_request.hpp"

namespace dispatchprobe::platform {
namespace {

constinit std::atomic<int> stop_signal = 0;

}  // namespace

void note_stop_requests() {
  struct sigaction noting{};
  noting.sa_handler = [](int number) { stop_signal = number; };
  noting.sa_flags = SA_RESETHAND;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction current{};
    sigaction(number, nullptr, &current);
    if (current.sa_handler != SIG_IGN) sigaction(number, &noting, nullptr);  // nohup keeps its meaning
  }
}

bool stop_requested() { return stop_signal != 0; }

void doze(Nanos longest, bool wants_input) {
  // A signal that comes just before the poll, or to another thread, does not end it.
  constexpr Nanos latest_notice = 500 * millisecond;
  pollfd input{.fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN};
  poll(&input, 1, static_cast<int>(std::clamp<Nanos>(longest, 0, latest_notice) / millisecond) + 1);
  if ((input.revents & (POLLHUP | POLLERR | POLLNVAL)) != 0) stop_signal = SIGHUP;
}

void obey_stop_request() {
  if (stop_requested()) std::raise(stop_signal);
}

}  // namespace dispatchprobe::platform
