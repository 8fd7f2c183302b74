#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "platform/imports.hpp"
#include "platform/loaded_modules.hpp"

namespace dispatchprobe::platform {
namespace {

#if defined(__x86_64__)
constexpr std::uint32_t call_slot = R_X86_64_JUMP_SLOT;
constexpr std::uint32_t address_slot = R_X86_64_GLOB_DAT;
#else
constexpr std::uint32_t call_slot = R_AARCH64_JUMP_SLOT;
constexpr std::uint32_t address_slot = R_AARCH64_GLOB_DAT;
#endif

// What the program would have called, which may be another preloaded library's. An executable that takes the address
// of a function lists its own stub for it, and calling that would come back to us.
void* find_original(const char* function) {
  void* found = dlsym(RTLD_DEFAULT, function);
  Dl_info place{};
  void* symbol = nullptr;
  const bool is_stub = found != nullptr && dladdr1(found, &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
                       static_cast<const Elf64_Sym*>(symbol)->st_shndx == SHN_UNDEF;
  return is_stub ? dlsym(RTLD_NEXT, function) : found;
}

void overwrite_slot(const LoadedModule& module, Elf64_Addr slot, void* value) {
  const auto page_size = static_cast<Elf64_Addr>(sysconf(_SC_PAGESIZE));
  const auto page_of = [&](Elf64_Addr address) { return address - address % page_size; };
  const bool is_read_only = std::ranges::any_of(module.segments, [&](const LoadedModule::Segment& segment) {
    const Elf64_Addr start = module.base + segment.address;
    return segment.type == PT_GNU_RELRO && page_of(start) <= slot && slot < page_of(start + segment.size);
  });
  auto* const page = reinterpret_cast<void*>(page_of(slot));
  if (is_read_only && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
  std::atomic_ref(*reinterpret_cast<void**>(slot)).store(value);
  if (is_read_only) mprotect(page, page_size, PROT_READ);
}

void redirect_in(const LoadedModule& module, const Elf64_Dyn* dynamic, std::span<const Redirection> redirections) {
  std::map<Elf64_Sxword, Elf64_Xword> entries;
  for (; dynamic->d_tag != DT_NULL; ++dynamic) entries[dynamic->d_tag] = dynamic->d_un.d_val;
  // The loader makes these absolute, except where the section is read-only.
  const auto address_of = [&](Elf64_Sxword tag) {
    return entries[tag] + (entries[tag] < module.base ? module.base : 0);
  };
  const auto* symbols = reinterpret_cast<const Elf64_Sym*>(address_of(DT_SYMTAB));
  const auto* names = reinterpret_cast<const char*>(address_of(DT_STRTAB));
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
    const auto* first = reinterpret_cast<const Elf64_Rela*>(address_of(table));
    for (const Elf64_Rela& import : std::span(first, entries[size] / sizeof(Elf64_Rela))) {
      const auto type = ELF64_R_TYPE(import.r_info);
      if (type != call_slot && type != address_slot) continue;
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(import.r_info)];
      if (symbol.st_shndx != SHN_UNDEF) continue;
      for (const Redirection& redirection : redirections) {
        if (*redirection.original != nullptr && std::strcmp(names + symbol.st_name, redirection.function) == 0)
          overwrite_slot(module, module.base + import.r_offset, redirection.replacement);
      }
    }
  }
}

}  // namespace

void redirect_imports(std::span<const Redirection> redirections) {
  for (const Redirection& redirection : redirections) *redirection.original = find_original(redirection.function);
  Dl_info ours{};
  dladdr(reinterpret_cast<void*>(&find_original), &ours);
  for (const LoadedModule& module : list_loaded_modules()) {
    if (module.name == ours.dli_fname) continue;
    // This waits for a module that another thread is still loading, and keeps it from being unloaded meanwhile.
    void* handle = dlopen(module.name.empty() ? nullptr : module.name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    link_map* entry = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 && entry->l_addr == module.base &&
        entry->l_ld != nullptr) {
      redirect_in(module, entry->l_ld, redirections);
    }
    dlclose(handle);
  }
  dlerror();  // the program must not find a failure of ours there
}

}  // namespace dispatchprobe::platform
