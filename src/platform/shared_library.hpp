#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace dispatchprobe::platform {

// A library loaded at run time. It is never unloaded: the driver and CUPTI leave threads and exit handlers behind.
class SharedLibrary {
 public:
  // A bare name is looked for where the system looks; on Windows in System32 and then on PATH, and never in the
  // current folder. On failure, `error` takes the loader's reason.
  static std::optional<SharedLibrary> open(const std::string& name, std::string& error);

  // The copy that this process has loaded already, if it has.
  static std::optional<SharedLibrary> already_loaded(const std::string& name);

  void* symbol(const char* name) const;  // null if absent
  std::filesystem::path path() const;

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* handle_;
};

// An executable with fixed addresses that takes a library function's address makes its own stub the address for all.
bool is_linker_stub(const char* function);

const char* cuda_driver_library_name();
const char* nvml_library_name();

}  // namespace dispatchprobe::platform
