#include <dlfcn.h>
#include <fmt/core.h>
#include <sys/auxv.h>

#include <algorithm>

#include "platform/child_process.hpp"
#include "platform/cupti_places.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"

namespace dispatchprobe::platform {
namespace {

using Folders = std::vector<std::filesystem::path>;

// Last in name order first, which puts newer versions ahead.
Folders entries_starting(const std::filesystem::path& folder, std::string_view prefix) {
  Folders found;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->path().filename().string().starts_with(prefix)) found.push_back(entry->path());
  }
  std::ranges::sort(found, std::greater());
  return found;
}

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

std::optional<std::filesystem::path> folder_named_by(const char* variable) {
  std::string value = environment_variable(variable).value_or("");
  if (value.empty()) return std::nullopt;
  return value;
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
  Folders folders{file_of_this_code().parent_path().parent_path() / "lib"};
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const auto root = folder_named_by(variable)) add_toolkit(folders, *root);
  }
  if (const auto nvcc = find_on_path("nvcc")) add_toolkit(folders, nvcc->parent_path().parent_path());
  for (const char* root : {"/usr/local/cuda", "/opt/cuda"}) add_toolkit(folders, root);
  for (const auto& root : entries_starting("/usr/local", "cuda-")) add_toolkit(folders, root);

  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = folder_named_by(variable)) add_wheels(folders, *prefix);
  }
  if (const auto python = find_on_path("python3")) add_wheels(folders, python->parent_path().parent_path());
  if (const auto home = folder_named_by("HOME")) add_wheels(folders, *home / ".local");
  add_wheels(folders, "/usr/local");
  return folders;
}

}  // namespace dispatchprobe::platform
