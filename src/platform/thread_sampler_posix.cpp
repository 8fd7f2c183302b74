#include <elfutils/libdwfl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>

#include "platform/call_stack.hpp"
#include "platform/clock.hpp"
#include "platform/thread_sampler.hpp"
#include "platform/thread_snapshot.hpp"

namespace dispatchprobe::platform {

// The thread runs on while its stack is unwound here, from a copy.
class ThreadSampler::State {
 public:
  explicit State(std::int64_t process) : process_(static_cast<pid_t>(process)) {}

  Sample sample(std::int64_t thread) {
    LastSample& last = last_samples_[thread];
    if (last.snapshot.wait_restarted && still_waits(process_, thread, last.snapshot))
      return {steady_time(), last.addresses};
    // Where the system does not show that the wait goes on, halting again could prolong it for ever.
    if (last.snapshot.wait_restarted && steady_time() - last.snapshot.time < pause_after_restart) return {};
    if (const int error = take_snapshot(process_, thread, last.snapshot); error != 0) {
      if (error != ESRCH) error_ = error;
      last_samples_.erase(thread);
      return {};
    }
    has_sampled_ = true;
    last.addresses = unwind(last.snapshot);
    if (lacks_module(last.addresses) && last.snapshot.time - modules_listed_ > second) {
      session_.reset();
      last.addresses = unwind(last.snapshot);
    }
    return {last.snapshot.time, last.addresses};
  }

  FrameRecord locate(std::uint64_t address) const {
    Dwfl_Module* module = session_ ? dwfl_addrmodule(session_.get(), address) : nullptr;
    GElf_Addr bias = 0;
    if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return {.function = "[generated code]"};
    return {.module = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
            .address = address - bias};
  }

  std::optional<std::string> refusal() const {
    if (has_sampled_ || error_ == 0) return std::nullopt;
    return std::strerror(error_);
  }

 private:
  struct LastSample {
    ThreadSnapshot snapshot;
    std::vector<std::uint64_t> addresses;
  };

  static constexpr Nanos pause_after_restart = second;

  bool lacks_module(const std::vector<std::uint64_t>& addresses) const {
    const auto unknown = [&](std::uint64_t address) { return dwfl_addrmodule(session_.get(), address) == nullptr; };
    return !session_ || addresses.empty() || std::ranges::any_of(addresses, unknown);
  }

  void list_modules() {
    // The standard search for debug information would also ask debuginfod's servers.
    static constexpr Dwfl_Callbacks search{.find_elf = dwfl_linux_proc_find_elf,
                                           .find_debuginfo = dwfl_build_id_find_debuginfo};
    static constexpr Dwfl_Thread_Callbacks from_copy{.next_thread = [](Dwfl*, void*, void**) { return pid_t{0}; },
                                                     .get_thread = select_thread,
                                                     .memory_read = read_word,
                                                     .set_initial_registers = set_registers};
    modules_listed_ = steady_time();
    session_.reset(dwfl_begin(&search));
    if (!session_) return;
    dwfl_linux_proc_report(session_.get(), process_);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    dwfl_attach_state(session_.get(), nullptr, process_, &from_copy, this);
  }

  std::vector<std::uint64_t> unwind(const ThreadSnapshot& snapshot) {
    if (!session_) list_modules();
    unwinding_ = &snapshot;
    std::vector<std::uint64_t> addresses;
    if (session_) dwfl_getthread_frames(session_.get(), process_, add_frame, &addresses);
    return addresses;
  }

  static bool select_thread(Dwfl* /*session*/, pid_t /*thread*/, void* state, void** chosen) {
    *chosen = state;
    return true;
  }

  static bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* state) {
    const ThreadSnapshot& snapshot = *static_cast<State*>(state)->unwinding_;
    const std::uint64_t index = (address - snapshot.stack_start) / sizeof *word;
    if (index >= snapshot.stack.size()) return false;
    *word = snapshot.stack[index];
    return true;
  }

  static bool set_registers(Dwfl_Thread* thread, void* state) {
    const auto& registers = static_cast<State*>(state)->unwinding_->registers;
    return dwfl_thread_state_registers(thread, 0, static_cast<unsigned>(registers.size()), registers.data());
  }

  static int add_frame(Dwfl_Frame* frame, void* found) {
    auto& addresses = *static_cast<std::vector<std::uint64_t>*>(found);
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    addresses.push_back(is_exact ? address : address - 1);  // a return address may already belong to the next line
    return addresses.size() < deepest_stack ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  pid_t process_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  Nanos modules_listed_ = 0;
  const ThreadSnapshot* unwinding_ = nullptr;
  std::map<std::int64_t, LastSample> last_samples_;
  bool has_sampled_ = false;
  int error_ = 0;
};

ThreadSampler::ThreadSampler(std::int64_t process) : state_(std::make_unique<State>(process)) {}
ThreadSampler::~ThreadSampler() = default;

ThreadSampler::Sample ThreadSampler::sample(std::int64_t thread) { return state_->sample(thread); }

std::vector<FrameRecord> ThreadSampler::locate(std::span<const std::uint64_t> addresses) const {
  std::vector<FrameRecord> frames;
  frames.reserve(addresses.size());
  for (const std::uint64_t address : addresses) frames.push_back(state_->locate(address));
  return frames;
}

std::optional<std::string> ThreadSampler::refusal() const { return state_->refusal(); }

}  // namespace dispatchprobe::platform
