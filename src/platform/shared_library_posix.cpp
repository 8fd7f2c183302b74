#include <dlfcn.h>
#include <link.h>

#include "platform/shared_library.hpp"

namespace dispatchprobe::platform {

std::optional<SharedLibrary> SharedLibrary::open(const std::string& name, std::string& error) {
  if (void* handle = dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) return SharedLibrary(handle);
  const char* reason = dlerror();
  error = reason != nullptr ? reason : name;
  return std::nullopt;
}

std::optional<SharedLibrary> SharedLibrary::already_loaded(const std::string& name) {
  if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return SharedLibrary(handle);
  return std::nullopt;
}

void* SharedLibrary::symbol(const char* name) const { return dlsym(handle_, name); }

std::filesystem::path SharedLibrary::path() const {
  link_map* entry = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "";
}

bool is_linker_stub(const char* function) {
  Dl_info place{};
  void* symbol = nullptr;
  return dladdr1(dlsym(RTLD_DEFAULT, function), &place, &symbol, RTLD_DL_SYMENT) != 0 && symbol != nullptr &&
         static_cast<const ElfW(Sym)*>(symbol)->st_shndx == SHN_UNDEF;
}

const char* cuda_driver_library_name() { return "libcuda.so.1"; }

const char* nvml_library_name() { return "libnvidia-ml.so.1"; }

}  // namespace dispatchprobe::platform
