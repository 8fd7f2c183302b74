#include "tracing/own_code.hpp"

#include <algorithm>
#include <string_view>

#include "base/enum_names.hpp"
#include "base/symbol_names.hpp"
#include "base/text.hpp"
#include "formats/builder/call_names.hpp"

namespace dispatchprobe::tracing {
namespace {

bool is_library_module(std::string_view path) {
  static constexpr auto prefixes = spelt("libcuda", "libcublas", "libcudnn", "libcufft", "libcurand", "libcusolver",
                                         "libcusparse", "libnccl", "libnv", "libc.", "libm.", "libpthread", "libstdc++",
                                         "libgcc_s", "libasan", "libtsan", "libclang_rt.", "ld-linux", "[vdso");
  static constexpr auto dll_prefixes =
      spelt("cudart64", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse", "nvcuda", "nvtoolsext", "ntdll.",
            "kernel32.", "kernelbase.", "win32u.", "ucrtbase.", "msvc", "vcruntime");
  const std::string name = lower_case(path.substr(path.rfind('/') + 1));
  const auto begins = [&](std::string_view prefix) { return name.starts_with(prefix); };
  return name.ends_with(".dll") ? std::ranges::any_of(dll_prefixes, begins) : std::ranges::any_of(prefixes, begins);
}

bool is_library_header(std::string_view file) {
  static constexpr auto marks = spelt("/include/c++/", "/usr/include/", "/thrust/", "/cub/", "/crt/", "/cuda_runtime.h",
                                      ".cudafe1.stub.c", "/VC/Tools/MSVC/");
  return std::ranges::any_of(marks, [&](std::string_view mark) { return file.find(mark) != std::string_view::npos; });
}

// The runtime is usually linked into the program, where only its names set it apart.
bool is_runtime_function(std::string_view function) {
  static constexpr auto prefixes = spelt("__interceptor_", "___interceptor_", "__cuda", "libcudart_static",
                                         "__device_stub_", "__wrapper__device_stub_");
  const std::string_view name = bare_function_name(function);
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); }) ||
         call_kind(plain_call_name(name)) != CallKind::other;
}

// kernel<<<...>>>() calls a host function of the kernel's name, which calls a stub whose name contains it.
bool is_kernel_wrapper(const FrameRecord& frame, const FrameRecord& callee) {
  const std::size_t stub = callee.function.find("__device_stub_");
  std::string_view name = bare_function_name(frame.function);
  name.remove_prefix(name.rfind(':') + 1);
  const std::string counted_name = std::to_string(name.size()).append(name);
  const std::string_view stub_name = bare_function_name(callee.function);
  return stub != std::string::npos && !name.empty() &&
         (stub_name.find(counted_name) != std::string::npos || stub_name.ends_with("stub_" + std::string(name)));
}

}  // namespace

void start_at_own_code(std::vector<FrameRecord>& frames) {
  std::size_t first_own = 0;
  for (std::size_t index = 0; index < frames.size(); ++index) {
    const FrameRecord& frame = frames[index];
    if (is_library_module(frame.module) || is_library_header(frame.file) || is_runtime_function(frame.function) ||
        (index > 0 && is_kernel_wrapper(frame, frames[index - 1]))) {
      first_own = index + 1;
    } else if (!frame.function.empty() || (index + 1 < frames.size() && frames[index + 1].module != frame.module)) {
      break;  // a nameless frame may be the inside of a linked-in runtime, so the search goes on through its module
    }
  }
  if (first_own < frames.size()) frames.erase(frames.begin(), frames.begin() + static_cast<std::ptrdiff_t>(first_own));
}

}  // namespace dispatchprobe::tracing
