#include <algorithm>
#include <cstring>

#include "platform/call_stack.hpp"
#include "platform/clock.hpp"
#include "platform/debug_help.hpp"
#include "platform/thread_sampler.hpp"

namespace dispatchprobe::platform {

// The thread runs on while its stack is unwound here, from a copy.
class ThreadSampler::State {
 public:
  explicit State(std::int64_t process)
      : process_(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(process))) {
    if (!process_ ||
        !debug_help().begin(process_.get(),
                            std::filesystem::path(wide(file_of_module(nullptr, process_.get()))).parent_path())) {
      note_failure();
      process_.reset();
    }
    // Or every pause between samples would last 16 ms.
    if (auto* const ask_for_ticks = system_function<UINT WINAPI(UINT)>(L"winmm.dll", "timeBeginPeriod"))
      ask_for_ticks(1);
  }

  ~State() {
    if (process_) debug_help().SymCleanup(process_.get());
  }

  // Suspending takes effect on the way back from the kernel, and ends no wait or transfer.
  std::vector<Sample> sample(std::int64_t id) {
    if (!process_) return {};
    const Handle thread(OpenThread(THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT | THREAD_QUERY_INFORMATION, FALSE,
                                   static_cast<DWORD>(id)));
    if (!thread) note_failure();
    // The number of a thread that has ended may be another process's by now.
    if (!thread || GetProcessIdOfThread(thread.get()) != GetProcessId(process_.get()) ||
        SuspendThread(thread.get()) == ~DWORD{0})
      return {};
    CONTEXT registers{.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER};
    const bool halted = GetThreadContext(thread.get(), &registers) != 0;
    const Nanos time = steady_time();
    if (halted) copy_stack(registers.Rsp);
    ResumeThread(thread.get());
    if (!halted) return {};
    has_sampled_ = true;
    return {Sample{time, unwind(thread.get(), registers)}};
  }

  FrameRecord locate(std::uint64_t address) const {
    const std::uint64_t base = image_at(address);
    if (base == 0) return {.function = "[generated code]"};
    return {.module = file_of_module(reinterpret_cast<HMODULE>(base), process_.get()), .address = address - base};
  }

  std::optional<std::string> shortfall() const {
    if (has_sampled_ || error_ == 0) return std::nullopt;
    return "Host threads could not be sampled: " + error_text(error_);
  }

 private:
  // Windows calls the number of what has ended an invalid parameter.
  void note_failure() {
    if (GetLastError() != ERROR_INVALID_PARAMETER) error_ = GetLastError();
  }

  MEMORY_BASIC_INFORMATION region_at(std::uint64_t address) const {
    MEMORY_BASIC_INFORMATION region{};
    VirtualQueryEx(process_.get(), reinterpret_cast<void*>(address), &region, sizeof region);
    return region;
  }

  std::uint64_t image_at(std::uint64_t address) const {
    const auto region = region_at(address);
    return region.Type == MEM_IMAGE ? reinterpret_cast<std::uint64_t>(region.AllocationBase) : 0;
  }

  void copy_stack(std::uint64_t top) {
    constexpr std::uint64_t most_stack = 64 * kibibyte;
    const auto region = region_at(top);
    stack_start_ = top;
    stack_.resize(std::min(most_stack, reinterpret_cast<std::uint64_t>(region.BaseAddress) + region.RegionSize - top));
    if (ReadProcessMemory(process_.get(), reinterpret_cast<void*>(top), stack_.data(), stack_.size(), nullptr) == 0)
      stack_.clear();
  }

  std::vector<std::uint64_t> unwind(HANDLE thread, CONTEXT& registers) {
    unwinding = this;
    STACKFRAME64 frame{.AddrPC = {registers.Rip, 0, AddrModeFlat},
                       .AddrFrame = {registers.Rbp, 0, AddrModeFlat},
                       .AddrStack = {registers.Rsp, 0, AddrModeFlat}};
    std::vector<std::uint64_t> addresses;
    while (addresses.size() < deepest_stack &&
           debug_help().StackWalk64(IMAGE_FILE_MACHINE_AMD64, process_.get(), thread, &frame, &registers, read_memory,
                                    function_table, module_base, nullptr) != 0 &&
           frame.AddrPC.Offset != 0) {
      // A return address may already belong to the next line.
      addresses.push_back(frame.AddrPC.Offset - (addresses.empty() ? 0 : 1));
    }
    return addresses;
  }

  static BOOL CALLBACK read_memory(HANDLE process, DWORD64 address, void* to, DWORD size, DWORD* done) {
    const auto& stack = unwinding->stack_;
    const std::uint64_t offset = address - unwinding->stack_start_;
    if (done != nullptr) *done = size;
    if (offset >= stack.size() || size > stack.size() - offset)
      return ReadProcessMemory(process, reinterpret_cast<void*>(address), to, size, nullptr);
    std::memcpy(to, &stack[offset], size);
    return TRUE;
  }

  // Modules are loaded as stacks meet them.
  static DWORD64 CALLBACK module_base(HANDLE process, DWORD64 address) {
    if (const DWORD64 known = debug_help().SymGetModuleBase64(process, address)) return known;
    const std::uint64_t base = unwinding->image_at(address);
    if (base == 0) return 0;
    const std::wstring file = wide(file_of_module(reinterpret_cast<HMODULE>(base), process));
    constexpr DWORD without_symbols = 4;  // SLMFLAG_NO_SYMBOLS, which MinGW lacks
    debug_help().SymLoadModuleExW(process, nullptr, file.c_str(), nullptr, base, 0, nullptr, without_symbols);
    return base;
  }

  static void* CALLBACK function_table(HANDLE process, DWORD64 address) {
    module_base(process, address);
    return debug_help().SymFunctionTableAccess64(process, address);
  }

  static inline State* unwinding = nullptr;  // the callbacks take no argument of ours

  Handle process_;
  std::uint64_t stack_start_ = 0;
  std::vector<std::byte> stack_;
  bool has_sampled_ = false;
  DWORD error_ = 0;
};

ThreadSampler::ThreadSampler(std::int64_t process) : state_(std::make_unique<State>(process)) {}
ThreadSampler::~ThreadSampler() = default;

std::vector<ThreadSampler::Sample> ThreadSampler::sample(std::int64_t thread) { return state_->sample(thread); }

FrameRecord ThreadSampler::locate(std::uint64_t address) const { return state_->locate(address); }

std::optional<std::string> ThreadSampler::shortfall() const { return state_->shortfall(); }

}  // namespace dispatchprobe::platform
