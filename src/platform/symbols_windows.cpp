#include <array>

#include "platform/debug_help.hpp"
#include "platform/symbols.hpp"

namespace dispatchprobe::platform {

class Symbols::Module {
 public:
  explicit Module(const std::string& path) {
    const std::filesystem::path file = std::filesystem::path(wide(path)).make_preferred();
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored) || !debug_help().begin(session_, file.parent_path())) return;
    base_ = debug_help().SymLoadModuleExW(session_, nullptr, file.c_str(), nullptr, 0, 0, nullptr, 0);
  }

  std::vector<FrameRecord> frames_at(FrameRecord frame) const {
    if (base_ == 0) return {frame};
    constexpr ULONG longest_name = 1024;
    struct {
      SYMBOL_INFOW info{.SizeOfStruct = sizeof info, .MaxNameLen = longest_name};
      std::array<wchar_t, longest_name> room{};
    } symbol;
    DWORD64 past_symbol = 0;
    // Without debug information the answer is the nearest export, which is seldom the function.
    if (debug_help().SymFromAddrW(session_, base_ + frame.address, &past_symbol, &symbol.info) != 0 &&
        (symbol.info.Flags & SYMFLAG_EXPORT) == 0) {
      frame.function = narrow(static_cast<const wchar_t*>(symbol.info.Name));
    }
    IMAGEHLP_LINEW64 line{.SizeOfStruct = sizeof line};
    DWORD past_line = 0;
    if (debug_help().SymGetLineFromAddrW64(session_, base_ + frame.address, &past_line, &line) != 0) {
      frame.file = narrow(std::filesystem::path(line.FileName).generic_wstring());
      frame.line = line.LineNumber;
    }
    return {frame};
  }

 private:
  // Any value will do that no other session has. None is ever ended: Wine crashes on ending one whose PDB is missing.
  static inline std::uintptr_t last_session = 0x1000'0000;
  HANDLE session_ = reinterpret_cast<HANDLE>(++last_session);
  DWORD64 base_ = 0;
};

Symbols::Symbols() = default;
Symbols::~Symbols() = default;

const std::vector<FrameRecord>& Symbols::frames_at(const FrameRecord& frame) {
  auto& module = modules_[frame.module];
  if (!module) module = std::make_unique<Module>(frame.module);
  const auto [entry, is_new] = known_.try_emplace({module.get(), frame.address});
  if (is_new) entry->second = module->frames_at(frame);
  return entry->second;
}

}  // namespace dispatchprobe::platform
