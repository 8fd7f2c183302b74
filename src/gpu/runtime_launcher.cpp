#include "gpu/runtime_launcher.hpp"

#include <cuda_runtime_api.h>

#include <array>
#include <optional>

#include "gpu/context.hpp"
#include "gpu/kernels/arguments.hpp"
#include "platform/cupti_places.hpp"
#include "platform/shared_library.hpp"

namespace dispatchprobe::gpu {
namespace {

std::optional<platform::SharedLibrary> find_runtime(const std::filesystem::path& cupti, int cuda_version) {
  auto folders = platform::usual_cupti_folders();
  folders.insert(folders.begin(), {cupti.parent_path(), cupti.parent_path() / "../../cuda_runtime/lib"});
  folders.emplace_back();  // the loader's path
  std::string ignored;
  for (int major = cuda_version / 1000; major >= 12; --major) {
    for (const auto& folder : folders) {
      const auto file = folder / platform::cuda_runtime_library_name(major);
      if (const auto library = platform::SharedLibrary::open(file.string(), ignored)) return library;
    }
  }
  return std::nullopt;
}

}  // namespace

std::function<void()> empty_launch_through_runtime(const std::filesystem::path& cupti, int cuda_version,
                                                   CUstream stream) {
  const auto runtime = find_runtime(cupti, cuda_version);
  if (!runtime) return nullptr;
  auto* load = reinterpret_cast<decltype(&cudaLibraryLoadData)>(runtime->symbol("cudaLibraryLoadData"));
  auto* find = reinterpret_cast<decltype(&cudaLibraryGetKernel)>(runtime->symbol("cudaLibraryGetKernel"));
  auto* launch = reinterpret_cast<decltype(&cudaLaunchKernel)>(runtime->symbol("cudaLaunchKernel"));
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  if (load == nullptr || find == nullptr || launch == nullptr ||
      load(&library, device_code(Module::timed), nullptr, nullptr, 0, nullptr, nullptr, 0) != cudaSuccess ||
      find(&kernel, library, "timed_work") != cudaSuccess) {
    return nullptr;
  }
  const auto launch_once = [=] {
    device::Work nothing;
    std::array<void*, 1> arguments{&nothing};
    return launch(kernel, dim3(1), dim3(32), arguments.data(), 0, stream);
  };
  if (launch_once() != cudaSuccess) return nullptr;
  return launch_once;
}

}  // namespace dispatchprobe::gpu
