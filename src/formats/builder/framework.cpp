#include "formats/builder/framework.hpp"

#include <algorithm>
#include <string_view>

namespace dispatchprobe {

void recognise_framework(Trace& trace) {
  const auto any_name = [&](auto is_its) { return std::ranges::any_of(trace.names, is_its); };
  const auto has = [](std::string_view name, std::string_view part) {
    return name.find(part) != std::string_view::npos;
  };
  // CuPy comes last, since it often serves one of the others.
  if (any_name([&](std::string_view name) {
        return name.starts_with("aten::") || has(name, "at::native::") || has(name, "2at6native");
      })) {
    trace.provenance.framework = "pytorch";
  } else if (any_name(
                 [&](std::string_view name) { return name.starts_with("XlaModule:") && has(name, "module=jit_"); })) {
    trace.provenance.framework = "jax";  // TensorFlow's XLA modules are named otherwise
  } else if (any_name([](std::string_view name) { return name.starts_with("cupy_") || name.starts_with("cupy."); })) {
    trace.provenance.framework = "cupy";
  } else if (any_name([&](std::string_view name) { return has(name, "cudapy") || has(name, "cw51cXTLSUw"); })) {
    trace.provenance.framework = "numba";  // the second begins the compiler's flags, which it encodes in every name
  }
}

}  // namespace dispatchprobe
