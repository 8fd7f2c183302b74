#include "record/python/python_lines.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <tuple>
#include <utility>

#include "platform/clock.hpp"
#include "platform/system.hpp"
#include "platform/threads.hpp"

namespace dispatchprobe::record {
namespace {

constexpr std::chrono::milliseconds python_sampling_period(2);
constexpr unsigned periods_between_surveys = 8;  // of the threads that make no call
constexpr unsigned periods_to_trust_addresses = 64;
constexpr std::size_t most_sampled_python_threads = 32;

// Reading another thread's stack takes a few microseconds, so this keeps it to about 1% of the reader's time.
constexpr Nanos driver_stack_lifetime = 500 * microsecond;

// They wait for the spool, which takes them every 75 ms unless the disk has stopped.
constexpr std::size_t most_unwritten_lines = 1 << 20;

}  // namespace

PythonLines::PythonLines(const python::Interpreter& interpreter, Nanos clock_offset, std::function<Capture()> capture)
    : interpreter_(interpreter),
      process_(platform::process_id()),
      clock_offset_(clock_offset),
      capture_(std::move(capture)),
      stacks_(interpreter_, process_) {
  if (const Address starter = interpreter_.own_thread())
    threads_[starter] = {.id = platform::thread_id(), .calls_cuda = true};
  sampler_ = platform::start_guest_thread([this] { keep_sampling(); });
}

PythonLines::~PythonLines() { sampler_.join(); }

bool PythonLines::wanted_for(const ApiFunction& function) {
  switch (function.kind) {
    case CallKind::other:
    case CallKind::query:
    case CallKind::event_record:
    case CallKind::stream_wait:
    case CallKind::create_context: return false;
    default: return true;
  }
}

void PythonLines::take(const ApiFunction& function, std::uint32_t correlation) {
  // The runtime passes its id on to the driver call inside it.
  thread_local std::uint32_t last_correlation = 0;
  if (std::exchange(last_correlation, correlation) == correlation || layout_is_wrong_) return;

  const Address thread = interpreter_.own_thread();
  const auto own = thread == 0 ? KnownStack{} : stacks_.of_own_thread(thread);
  if (!own) {
    layout_is_wrong_ = true;
  } else if (own->stands_alone()) {
    const std::lock_guard lock(mutex_);
    PythonThread& caller = threads_[thread];
    caller.id = platform::thread_id();
    caller.calls_cuda = true;
    const bool launches = function.kind == CallKind::launch || function.kind == CallKind::graph_launch;
    if (launches && own->began_in_python) caller.last_launch = ++launches_;
    if (thread == driver_.thread || !driver_.stack.awaits_backward) driver_.good_until = 0;
    keep(correlation, own->id);
  } else {
    const Index borrowed = stack_of_driver().id;
    const std::lock_guard lock(mutex_);
    keep(correlation, borrowed != no_index ? borrowed : own->id);
  }
}

void PythonLines::keep(std::uint32_t correlation, Index stack) {
  if (stack != no_index && calls_.size() < most_unwritten_lines) calls_.push_back({correlation, stack});
}

// Those that launched last, as backward() does before it hands over. If none launches, the one that is busiest in
// the user's code.
std::vector<python::Address> PythonLines::likely_drivers() const {
  constexpr std::size_t most_drivers = 4;
  std::vector<Address> drivers;
  const bool any_launches = std::ranges::any_of(threads_, [](const auto& row) { return row.second.last_launch > 0; });
  for (const auto& [address, thread] : threads_) {
    if (thread.last_launch > 0 || !any_launches) drivers.push_back(address);
  }
  std::ranges::sort(drivers, std::greater(), [&](Address address) {
    const PythonThread& thread = threads_.at(address);
    const KnownStack& stack = thread.stack;
    return std::tuple(thread.last_launch, stack.began_in_python, stack.is_own, thread.moved, thread.calls_cuda);
  });
  drivers.resize(std::min(drivers.size(), any_launches ? most_drivers : 1));
  return drivers;
}

python::KnownStack PythonLines::stack_of_driver() {
  const Nanos now = platform::steady_time();
  std::unique_lock lock(mutex_);
  if (now < driver_.good_until) return driver_.stack;
  const std::vector<Address> candidates = likely_drivers();
  lock.unlock();

  Driver found;
  for (const Address thread : candidates) {
    auto stack = stacks_.of_other_thread(thread);
    if (!stack) stack = stacks_.of_other_thread(thread);  // it was running, and is seldom caught changing twice
    if (stack && (found.thread == 0 || stack->awaits_backward)) found = {thread, *stack, now + driver_stack_lifetime};
    if (found.stack.awaits_backward) break;
  }
  lock.lock();
  driver_ = found;
  return found.stack;
}

void PythonLines::keep_sampling() {
  try {
    for (unsigned period = 0; capture_() != Capture::over && !layout_is_wrong_;) {
      if (capture_() == Capture::on) {
        if (period % periods_to_trust_addresses == 0) stacks_.forget_addresses();
        const std::vector<Address> threads = threads_to_sample(period++ % periods_between_surveys == 0);
        for (const Address thread : threads) sample(thread, thread == threads.front());
      }
      std::this_thread::sleep_for(python_sampling_period);
    }
  } catch (const std::bad_alloc&) {
    return;  // the program runs on without samples
  }
}

// The driver comes first.
std::vector<python::Address> PythonLines::threads_to_sample(bool all) {
  using Listed = python::Interpreter::Thread;
  const std::vector<Listed> listed = all ? interpreter_.threads() : std::vector<Listed>{};
  const std::lock_guard lock(mutex_);
  if (!listed.empty()) {
    std::erase_if(threads_,
                  [&](const auto& row) { return std::ranges::count(listed, row.first, &Listed::state) == 0; });
    for (const auto& [state, id] : listed) {
      PythonThread& thread = threads_[state];
      if (id != 0 && thread.id != id) thread = {.id = id};  // a new thread, perhaps where an old one was
    }
    if (PythonThread& oldest = threads_[listed.back().state]; oldest.id == 0) oldest.id = process_;
  }
  std::vector<Address> chosen = likely_drivers();
  if (chosen.empty()) return chosen;
  chosen.resize(1);
  const bool seeks_driver = all && threads_[chosen.front()].last_launch == 0;
  for (const auto& [address, thread] : threads_) {
    if ((thread.calls_cuda || seeks_driver) && address != chosen.front() && chosen.size() < most_sampled_python_threads)
      chosen.push_back(address);
  }
  return chosen;
}

void PythonLines::sample(Address thread, bool drives) {
  const Nanos now = platform::steady_time();
  const auto stack = stacks_.of_other_thread(thread);
  const std::lock_guard lock(mutex_);
  const auto known = threads_.find(thread);
  if (!stack || known == threads_.end()) return;
  PythonThread& sampled = known->second;
  if (std::exchange(sampled.stack, *stack).id != stack->id) sampled.moved = now;
  const bool is_wanted = (drives || sampled.calls_cuda) && stack->stands_alone() && stack->id != no_index;
  if (is_wanted && sampled.id != 0 && samples_.size() < most_unwritten_lines)
    samples_.push_back({now + clock_offset_, {process_, sampled.id}, stack->id, drives});
}

void PythonLines::write(store::Writer& writer) {
  std::vector<CallLine> calls;
  std::vector<HostSampleRecord> samples;
  {
    const std::lock_guard lock(mutex_);
    calls.swap(calls_);
    samples.swap(samples_);
  }
  stacks_.write(writer);
  for (const auto& [correlation, stack] : calls)
    writer.add(CallDetailRecord{.process = process_, .correlation = correlation, .stack = stack});
  for (const HostSampleRecord& sample : samples) writer.add(sample);
  if (layout_is_wrong_ && !std::exchange(told_of_layout_, true)) {
    writer.warn(
        "Python lines are not recorded: this interpreter's frames could not be read, because it is a special build or "
        "a sandbox forbids it.");
  }
}

}  // namespace dispatchprobe::record
