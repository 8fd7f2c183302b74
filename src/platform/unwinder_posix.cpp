#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "platform/call_stack.hpp"
#include "platform/clock.hpp"
#include "platform/unwinder.hpp"

namespace dispatchprobe::platform {
namespace {

constexpr int frame_pointer_register = 6;
constexpr int stack_pointer_register = 7;
constexpr int return_address_register = 16;

// What the x86-64 instruction before a return address shows of the function that it called.
struct CallSite {
  bool is_call = false;
  std::optional<std::uint64_t> callee;  // absent for a call through a register
};

class CodeReader {
 public:
  explicit CodeReader(std::int64_t process) : process_(process) {}

  CallSite call_before(std::uint64_t return_address) const {
    const auto code = read<std::array<std::uint8_t, 7>>(return_address - 7);
    if (code[2] == 0xE8) return {true, past_linker_stub(return_address + read<std::int32_t>(return_address - 4))};
    if (code[1] == 0xFF && code[2] == 0x15)
      return {true, read<std::uint64_t>(return_address + read<std::int32_t>(return_address - 4))};
    for (const std::size_t at : {0, 1, 3, 4, 5}) {
      if (code.at(at) == 0xFF && (code.at(at + 1) & 0x38) == 0x10) return {true};
    }
    return {};
  }

 private:
  template <typename Value>
  Value read(std::uint64_t address) const {
    Value value{};
    read_process_memory(process_, address, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }

  // A stub is `jmp *offset(%rip)`, perhaps after endbr64 and a bnd prefix.
  std::uint64_t past_linker_stub(std::uint64_t target) const {
    std::uint64_t jump = target;
    if (read<std::uint32_t>(jump) == 0xFA1E0FF3) jump += 4;
    if (read<std::uint8_t>(jump) == 0xF2) ++jump;
    return read<std::uint16_t>(jump) == 0x25FF ? read<std::uint64_t>(jump + 6 + read<std::int32_t>(jump + 2)) : target;
  }

  std::int64_t process_;
};

}  // namespace

class Unwinder::State {
 public:
  explicit State(std::int64_t process) : process_(static_cast<pid_t>(process)), code_(process) {}

  std::vector<std::uint64_t> unwind(const ThreadSnapshot& snapshot) {
    if (!session_) list_modules();
    if (!session_) return {};
    Walk found = walk(snapshot, std::nullopt);
    const auto is_unknown = [&](std::uint64_t address) { return !in_module(address); };
    if (std::ranges::any_of(found.addresses, is_unknown) && snapshot.time - modules_listed_ > second) {
      list_modules();
      found = walk(snapshot, std::nullopt);
    }
    if (!found.ended && snapshot.registers.empty() && !found.addresses.empty())
      return with_frame_pointer(snapshot, found).addresses;
    return found.addresses;
  }

  FrameRecord locate(std::uint64_t address) const {
    Dwfl_Module* module = session_ ? dwfl_addrmodule(session_.get(), address) : nullptr;
    GElf_Addr bias = 0;
    if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return {.function = "[generated code]"};
    return {.module = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr),
            .address = address - bias};
  }

 private:
  struct Walk {
    const ThreadSnapshot* snapshot = nullptr;
    std::optional<std::uint64_t> frame_pointer;
    std::vector<std::uint64_t> addresses;
    std::size_t words_passed = 0;  // of the stack
    bool ended = false;            // at the outermost frame, or at the end of what was copied
  };

  bool in_module(std::uint64_t address) const {
    Dwfl_Module* module = session_ ? dwfl_addrmodule(session_.get(), address) : nullptr;
    Dwarf_Addr end = 0;
    if (module != nullptr) dwfl_module_info(module, nullptr, nullptr, &end, nullptr, nullptr, nullptr, nullptr);
    return address < end;
  }

  // /proc does not show a sleeping thread's frame pointer, which code built with frame pointers needs for unwinding.
  // It points at the word below the stuck function's return address, so each return address further up is tried.
  // Earlier calls leave stale ones behind, so one whose call leads to the stuck function is preferred.
  Walk with_frame_pointer(const ThreadSnapshot& snapshot, const Walk& stuck) {
    constexpr std::uint64_t longest_function = 16 * kibibyte;
    constexpr int most_tries = 16;
    std::optional<Walk> through_tail_call;
    int tries = 0;
    for (std::size_t word = stuck.words_passed + 1; word < snapshot.stack.size() && tries < most_tries; ++word) {
      if (!in_module(snapshot.stack[word])) continue;
      const CallSite call = code_.call_before(snapshot.stack[word]);
      if (!call.is_call) continue;
      ++tries;
      const bool leads_here = !call.callee || stuck.addresses.back() - *call.callee < longest_function;
      if (!leads_here && through_tail_call) continue;
      Walk tried = walk(snapshot, snapshot.stack_start + (word - 1) * sizeof(std::uint64_t));
      const auto is_known = [&](std::uint64_t address) { return in_module(address); };
      if (!tried.ended || tried.addresses.size() <= stuck.addresses.size() ||
          !std::ranges::all_of(tried.addresses, is_known))
        continue;
      if (leads_here) return tried;
      through_tail_call = std::move(tried);
    }
    return through_tail_call.value_or(stuck);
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
    dwfl_attach_state(session_.get(), nullptr, process_, &from_copy, &walking_);
  }

  Walk walk(const ThreadSnapshot& snapshot, std::optional<std::uint64_t> frame_pointer) {
    walking_ = {&snapshot, frame_pointer};
    if (session_) dwfl_getthread_frames(session_.get(), process_, add_frame, &walking_);
    const auto& found = walking_.addresses;
    if (found.size() == deepest_stack || (!found.empty() && is_outermost(found.back()))) walking_.ended = true;
    return walking_;
  }

  // libdw also stops, with no error, where it lacks a register. Only a thread's first function has no return address.
  bool is_outermost(std::uint64_t address) const {
    Dwfl_Module* module = dwfl_addrmodule(session_.get(), address);
    Dwarf_Addr bias = 0;
    Dwarf_CFI* rules = module != nullptr ? dwfl_module_eh_cfi(module, &bias) : nullptr;
    Dwarf_Frame* found = nullptr;
    if (rules == nullptr || dwarf_cfi_addrframe(rules, address - bias, &found) != 0) return false;
    const std::unique_ptr<Dwarf_Frame, void (*)(void*)> frame(found, std::free);
    std::array<Dwarf_Op, 3> room{};
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    return dwarf_frame_register(found, return_address_register, room.data(), &steps, &count) == 0 && count == 0;
  }

  static bool select_thread(Dwfl* /*session*/, pid_t /*thread*/, void* walking, void** chosen) {
    *chosen = walking;
    return true;
  }

  static bool read_word(Dwfl* /*session*/, Dwarf_Addr address, Dwarf_Word* word, void* walking) {
    constexpr std::uint64_t largest_stack_words = 8 * mebibyte / sizeof(std::uint64_t);
    Walk& walk = *static_cast<Walk*>(walking);
    const std::uint64_t index = (address - walk.snapshot->stack_start) / sizeof *word;
    if (index >= walk.snapshot->stack.size()) {
      walk.ended = walk.ended || index < largest_stack_words;
      return false;
    }
    walk.words_passed = std::max<std::size_t>(walk.words_passed, index + 1);
    *word = walk.snapshot->stack[index];
    return true;
  }

  static bool set_registers(Dwfl_Thread* thread, void* walking) {
    const Walk& walk = *static_cast<Walk*>(walking);
    const auto& registers = walk.snapshot->registers;
    if (!registers.empty())
      return dwfl_thread_state_registers(thread, 0, static_cast<unsigned>(registers.size()), registers.data());
    dwfl_thread_state_register_pc(thread, walk.snapshot->instruction);
    if (walk.frame_pointer) dwfl_thread_state_registers(thread, frame_pointer_register, 1, &*walk.frame_pointer);
    return dwfl_thread_state_registers(thread, stack_pointer_register, 1, &walk.snapshot->stack_start);
  }

  static int add_frame(Dwfl_Frame* frame, void* walking) {
    auto& addresses = static_cast<Walk*>(walking)->addresses;
    Dwarf_Addr address = 0;
    bool is_exact = false;
    if (!dwfl_frame_pc(frame, &address, &is_exact)) return DWARF_CB_ABORT;
    addresses.push_back(is_exact ? address : address - 1);  // a return address may already belong to the next line
    return addresses.size() < deepest_stack ? DWARF_CB_OK : DWARF_CB_ABORT;
  }

  pid_t process_;
  CodeReader code_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_{nullptr, dwfl_end};
  Nanos modules_listed_ = 0;
  Walk walking_;
};

Unwinder::Unwinder(std::int64_t process) : state_(std::make_unique<State>(process)) {}
Unwinder::~Unwinder() = default;

std::vector<std::uint64_t> Unwinder::unwind(const ThreadSnapshot& snapshot) { return state_->unwind(snapshot); }

FrameRecord Unwinder::locate(std::uint64_t address) const { return state_->locate(address); }

}  // namespace dispatchprobe::platform
