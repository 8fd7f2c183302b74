// Loads the library that `trace` names, as the CUDA driver would, and says which file that was.
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include <cstdio>
#include <cstdlib>

int main() {
  const char* path = std::getenv("CUDA_INJECTION64_PATH");
  if (path == nullptr) return 1;
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr || dlsym(library, "InitializeInjection") == nullptr) {
    std::puts(dlerror());
    return 2;
  }
  std::printf("loaded %s on glibc %s\n", path, gnu_get_libc_version());
}
