#include "platform/demangle.hpp"

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

#include <cstdlib>
#include <memory>
#include <string_view>

namespace dispatchprobe::platform {

std::string demangled(const char* symbol) {
#if __has_include(<cxxabi.h>)
  // Without the check, a C function called "f" would be read as the type float.
  if (!std::string_view(symbol).starts_with("_Z")) return symbol;
  const std::unique_ptr<char, void (*)(void*)> text(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : symbol;
#else
  return symbol;  // Microsoft's runtime cannot read the names that kernels have
#endif
}

}  // namespace dispatchprobe::platform
