// System calls that a tracer could disturb. Each prints what it got, which must not depend on being traced.
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <functional>
#include <thread>
#include <vector>

namespace awkward {

inline constexpr std::size_t large = std::size_t{32} << 20U;
inline constexpr long wait_ms = 30;

inline void report(const char* what, long result) {
  std::printf("%s: %ld, errno %d\n", what, result, result < 0 ? errno : 0);
}

// One blocking call sends it all, to a reader that is slow to start.
inline void send_large(const char* what, std::array<int, 2> ends,
                       const std::function<long(int, const char*)>& send_all) {
  std::thread reader([from = ends[0]] {
    std::vector<char> piece(1U << 16U);
    usleep(wait_ms * 1000);
    while (read(from, piece.data(), piece.size()) > 0) continue;
  });
  report(what, send_all(ends[1], std::vector<char>(large).data()));
  close(ends[1]);
  reader.join();
  close(ends[0]);
}

inline void large_transfers() {
  std::array<int, 2> ends{};
  report("pipe", pipe(ends.data()));
  send_large("write", ends, [](int to, const char* bytes) { return write(to, bytes, large); });
  report("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()));
  send_large("send", ends, [](int to, const char* bytes) { return send(to, bytes, large, 0); });
  const int random = open("/dev/urandom", O_RDONLY);
  report("read", read(random, std::vector<char>(large / 2).data(), large / 2));
  close(random);
}

inline void timed_wait(const char* what, const std::function<long()>& wait) {
  const auto start = std::chrono::steady_clock::now();
  report(what, wait());
  if (std::chrono::steady_clock::now() - start < std::chrono::milliseconds(wait_ms - 1)) std::puts("ended early");
}

inline void timed_waits() {
  const timespec length{0, wait_ms * 1'000'000};
  timed_wait("nanosleep", [&] { return nanosleep(&length, nullptr); });
  timed_wait("poll", [] { return poll(nullptr, 0, wait_ms); });
  timed_wait("epoll_wait", [] {
    epoll_event event{};
    return epoll_wait(epoll_create1(0), &event, 1, wait_ms);
  });
  timed_wait("sigtimedwait", [&] {
    sigset_t none;
    sigemptyset(&none);
    return sigtimedwait(&none, nullptr, &length);
  });
  timed_wait("recv", [] {
    std::array<int, 2> ends{};
    socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
    const timeval limit{0, wait_ms * 1000};
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    char byte = 0;
    return recv(ends[0], &byte, 1, 0);
  });
}

inline void signals_and_children() {
  static std::atomic<long> handled = 0;
  std::signal(SIGUSR1, [](int) { ++handled; });
  for (int count = 0; count < 1000; ++count) std::raise(SIGUSR1);
  report("handled", handled);

  if (fork() == 0) _exit(7);
  int status = 0;
  wait(&status);
  report("child", WEXITSTATUS(status));
  report("no other child", wait(nullptr));
  report("exec", execl("/", "/", static_cast<char*>(nullptr)));
}

// `work` gives the GPU something to do between them.
inline void run_all(const std::function<void()>& work) {
  for (const auto part : {large_transfers, timed_waits, signals_and_children}) {
    work();
    part();
  }
  work();
  std::fflush(stdout);
}

}  // namespace awkward
