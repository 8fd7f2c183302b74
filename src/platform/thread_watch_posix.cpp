#include <fcntl.h>
#include <fmt/core.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <string>

#include "platform/clock.hpp"
#include "platform/thread_watch.hpp"

namespace dispatchprobe::platform {
namespace {

#if defined(__x86_64__)
constexpr bool knows_registers = true;
#else
constexpr bool knows_registers = false;
#endif

constexpr std::size_t page_bytes = 4 * kibibyte;
constexpr std::size_t asleep_stack_bytes = 64 * kibibyte;
constexpr std::size_t running_stack_bytes = 32 * kibibyte;  // the kernel copies it on the thread's own time
constexpr std::size_t ring_bytes = 4 * running_stack_bytes;

// perf's order is ax, bx, cx, dx, si, di, bp, sp, ip, then r8 to r15. These are DWARF's, as places in that.
constexpr std::uint64_t sampled_registers = 0xFF01FF;
constexpr std::array<std::size_t, 17> dwarf_order{0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8};

// What follows the header of a PERF_RECORD_SAMPLE. The stack comes next, and then how much of it was filled.
struct PerfSample {
  std::uint64_t time;
  std::uint64_t abi;
  std::array<std::uint64_t, dwarf_order.size()> registers;
  std::uint64_t stack_bytes;
};

void copy_from_ring(const std::byte* data, std::uint64_t at, void* to, std::size_t size) {
  const std::size_t before_wrap = std::min<std::size_t>(size, ring_bytes - at % ring_bytes);
  std::memcpy(to, data + at % ring_bytes, before_wrap);
  std::memcpy(static_cast<std::byte*>(to) + before_wrap, data, size - before_wrap);
}

std::optional<ThreadSnapshot> read_sample(const std::byte* data, std::uint64_t at) {
  PerfSample sample{};
  copy_from_ring(data, at, &sample, sizeof sample);
  if (sample.abi != PERF_SAMPLE_REGS_ABI_64 || sample.stack_bytes != running_stack_bytes) return std::nullopt;
  ThreadSnapshot snapshot{
      .time = static_cast<Nanos>(sample.time), .instruction = sample.registers[8], .stack_start = sample.registers[7]};
  for (const std::size_t place : dwarf_order) snapshot.registers.push_back(sample.registers.at(place));
  std::uint64_t filled = 0;
  copy_from_ring(data, at + sizeof sample + running_stack_bytes, &filled, sizeof filled);
  snapshot.stack.resize(std::min<std::size_t>(filled, running_stack_bytes) / sizeof(std::uint64_t));
  copy_from_ring(data, at + sizeof sample, snapshot.stack.data(), snapshot.stack.size() * sizeof(std::uint64_t));
  return snapshot;
}

// "running", or a call's number and arguments, then the stack pointer and the instruction. Empty on an error.
std::string read_state(int file) {
  std::array<char, 256> text{};
  const ssize_t size = pread(file, text.data(), text.size(), 0);
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

}  // namespace

// Reading stops at the first piece that fails, and the end of a stack is not known, so each page is a piece.
std::size_t read_process_memory(std::int64_t process, std::uint64_t address, std::span<std::byte> to) {
  std::vector<iovec> pages;
  for (std::uint64_t at = address; at < address + to.size(); at += page_bytes - at % page_bytes)
    pages.push_back({reinterpret_cast<void*>(at), page_bytes - at % page_bytes});
  const iovec copy{to.data(), to.size()};
  const ssize_t copied = process_vm_readv(static_cast<pid_t>(process), &copy, 1, pages.data(), pages.size(), 0);
  return static_cast<std::size_t>(std::max<ssize_t>(copied, 0));
}

ThreadWatch::ThreadWatch(std::int64_t process, std::int64_t thread, Nanos period) : thread_(thread) {
  if (!knows_registers) {
    asleep_error_ = running_error_ = ENOSYS;
    return;
  }
  const std::string folder = fmt::format("/proc/{}/task/{}", process, thread);
  state_file_ = open((folder + "/syscall").c_str(), O_RDONLY | O_CLOEXEC);
  if (state_file_ < 0 || read_state(state_file_).empty()) asleep_error_ = errno;
  open_perf_event(period);
  if (access(folder.c_str(), F_OK) != 0) asleep_error_ = running_error_ = 0;  // it has ended, which is no refusal
}

ThreadWatch::~ThreadWatch() {
  if (state_file_ >= 0) close(state_file_);
  if (ring_ != nullptr) munmap(ring_, page_bytes + ring_bytes);
}

void ThreadWatch::open_perf_event(Nanos period) {
  perf_event_attr wanted{};
  wanted.size = sizeof wanted;
  wanted.type = PERF_TYPE_SOFTWARE;
  wanted.config = PERF_COUNT_SW_TASK_CLOCK;
  wanted.sample_period = static_cast<std::uint64_t>(period);
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = sampled_registers;
  wanted.sample_stack_user = running_stack_bytes;
  wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  const auto open_event = [&] {
    return static_cast<int>(syscall(SYS_perf_event_open, &wanted, thread_, -1, -1, PERF_FLAG_FD_CLOEXEC));
  };
  int event = open_event();
  if (event < 0) {
    wanted.exclude_kernel = 1;  // most users may not sample the time that a thread spends inside system calls
    event = open_event();
  }
  void* mapped =
      event < 0 ? MAP_FAILED : mmap(nullptr, page_bytes + ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
  if (mapped != MAP_FAILED) ring_ = static_cast<std::byte*>(mapped);
  if (mapped == MAP_FAILED && errno != ESRCH) running_error_ = errno;
  if (event >= 0) close(event);  // the mapping keeps it alive
}

ThreadWatch::State ThreadWatch::now() const {
  const std::string state = read_state(state_file_);
  const std::size_t instruction = state.rfind(' ');
  if (instruction == std::string::npos) return {.running = state.starts_with("running")};
  ThreadSnapshot snapshot{.time = steady_time(),
                          .instruction = std::strtoull(&state[instruction], nullptr, 16),
                          .stack_start = std::strtoull(&state[state.rfind(' ', instruction - 1) + 1], nullptr, 16)};
  snapshot.stack.resize(asleep_stack_bytes / sizeof(std::uint64_t));
  const std::size_t copied =
      read_process_memory(thread_, snapshot.stack_start, std::as_writable_bytes(std::span(snapshot.stack)));
  snapshot.stack.resize(copied / sizeof(std::uint64_t));
  if (copied == 0 || read_state(state_file_) != state) return {};  // it woke, so the copy may be torn
  return {.asleep = std::move(snapshot)};
}

std::optional<ThreadSnapshot> ThreadWatch::latest_running() {
  if (ring_ == nullptr) return std::nullopt;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring_);
  const std::byte* data = ring_ + page_bytes;
  const std::uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  std::optional<std::uint64_t> latest;
  perf_event_header header{};
  for (std::uint64_t at = control.data_tail; at < head; at += header.size) {
    copy_from_ring(data, at, &header, sizeof header);
    if (header.type == PERF_RECORD_SAMPLE) latest = at + sizeof header;
  }
  std::optional<ThreadSnapshot> snapshot = latest ? read_sample(data, *latest) : std::nullopt;
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  return snapshot;
}

}  // namespace dispatchprobe::platform
