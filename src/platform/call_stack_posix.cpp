#include <execinfo.h>
#include <link.h>

#include <array>

#include "platform/call_stack.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

struct CallSearch {
  std::span<const std::uintptr_t> addresses;
  std::vector<FrameRecord> frames;
  std::string executable;
};

int search_module(dl_phdr_info* module, std::size_t /*size*/, void* state) {
  CallSearch& search = *static_cast<CallSearch*>(state);
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    for (std::size_t index = 0; index < search.addresses.size(); ++index) {
      // The return address may already belong to the next line.
      const std::uint64_t call = search.addresses[index] - 1 - module->dlpi_addr;
      if (call - segment.p_vaddr >= segment.p_memsz) continue;
      std::error_code ignored;
      const bool is_executable = *module->dlpi_name == '\0';
      search.frames[index] = {
          .module = is_executable ? search.executable : std::filesystem::absolute(module->dlpi_name, ignored).string(),
          .address = call};
    }
  }
  return 0;
}

}  // namespace

std::vector<std::uintptr_t> return_addresses() {
  std::array<void*, deepest_stack> pointers;
  std::vector<std::uintptr_t> addresses(static_cast<std::size_t>(backtrace(pointers.data(), deepest_stack)));
  for (std::size_t index = 0; index < addresses.size(); ++index) {
    addresses[index] = reinterpret_cast<std::uintptr_t>(pointers[index]);
  }
  return addresses;
}

std::vector<FrameRecord> locate_calls(std::span<const std::uintptr_t> addresses) {
  CallSearch search{addresses, std::vector<FrameRecord>(addresses.size(), {.function = "[generated code]"}),
                    executable_path().string()};
  dl_iterate_phdr(search_module, &search);
  return search.frames;
}

}  // namespace dispatchprobe::platform
