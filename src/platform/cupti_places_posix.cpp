#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include "platform/child_process.hpp"
#include "platform/cupti_places.hpp"
#include "platform/folders.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

void add_wheels(Folders& folders, const std::filesystem::path& prefix) {
  for (const auto& python : entries_starting(prefix / "lib", "python3")) {
    for (const char* packages : {"site-packages", "dist-packages"}) {
      for (const auto& wheel : entries_starting(python / packages / "nvidia", "cu")) folders.push_back(wheel / "lib");
    }
  }
}

void add_toolkit(Folders& folders, const std::filesystem::path& root) {
  for (const char* inside : {"lib64", "lib", "extras/CUPTI/lib64"}) folders.push_back(root / inside);
  for (const auto& target : entries_starting(root / "targets", "")) folders.push_back(target / "lib");
}

// The executable, or the injected library.
std::filesystem::path file_of_this_code() {
  Dl_info info{};
  const bool is_library = dladdr(reinterpret_cast<void*>(&file_of_this_code), &info) != 0 &&
                          std::string_view(info.dli_fname).ends_with(".so");
  return is_library ? info.dli_fname : executable_path();
}

}  // namespace

std::string cupti_library_name(int cuda_major) { return fmt::format("libcupti.so.{}", cuda_major); }

const char* nvperf_host_name() { return "libnvperf_host.so"; }
const char* nvperf_target_name() { return "libnvperf_target.so"; }

std::optional<SharedLibrary> loaded_cupti(int cuda_major) {
  return SharedLibrary::already_loaded(cupti_library_name(cuda_major));
}

std::vector<std::filesystem::path> cupti_files_in(const std::filesystem::path& folder, int cuda_major) {
  return {folder / cupti_library_name(cuda_major)};
}

std::string cuda_runtime_library_name(int cuda_major) { return fmt::format("libcudart.so.{}", cuda_major); }

Folders own_cupti_folders(int cuda_major) {
  Folders folders;
  if (const auto runtime = SharedLibrary::already_loaded(cuda_runtime_library_name(cuda_major))) {
    const auto beside = runtime->path().parent_path();
    folders = {beside, beside / "../../cuda_cupti/lib"};
  }
  if (executable_path().filename().string().starts_with("python")) {
    // A virtual environment's interpreter is a link, so the name that it was started by is the one that tells.
    const std::filesystem::path started_as = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
    add_wheels(folders, started_as.parent_path().parent_path());
    add_wheels(folders, executable_path().parent_path().parent_path());
  }
  return folders;
}

Folders usual_cupti_folders() {
  // A package keeps its CUPTI beside the injected library, in lib/dispatchprobe, and a bundle in lib.
  const auto here = file_of_this_code().parent_path();
  Folders folders{here, here.parent_path() / "lib/dispatchprobe", here.parent_path() / "lib"};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = folder_named_by(variable)) add_toolkit(folders, *root);
  }
  if (const auto nvcc = find_on_path("nvcc")) add_toolkit(folders, nvcc->parent_path().parent_path());
  for (const char* root : {"/usr/local/cuda", "/opt/cuda"}) add_toolkit(folders, root);
  for (const auto& root : entries_starting("/usr/local", "cuda-")) add_toolkit(folders, root);

  // Our own wheel puts the tool in an environment's bin, and the library in its lib/dispatchprobe.
  add_wheels(folders, here.filename() == "bin" ? here.parent_path() : here.parent_path().parent_path());
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = folder_named_by(variable)) add_wheels(folders, *prefix);
  }
  if (const auto python = find_on_path("python3")) add_wheels(folders, python->parent_path().parent_path());
  if (const auto home = folder_named_by("HOME")) add_wheels(folders, *home / ".local");
  add_wheels(folders, "/usr/local");
  return folders;
}

}  // namespace dispatchprobe::platform
