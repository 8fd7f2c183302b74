#include <fmt/core.h>

#include "base/text.hpp"
#include "platform/child_process.hpp"
#include "platform/cupti_places.hpp"
#include "platform/system.hpp"
#include "platform/win32.hpp"

namespace dispatchprobe::platform {
namespace {

// The name has a date, as in cupti64_2025.3.1.dll. CUDA 12 began with 2022.4, and 13 with 2025.3.
bool is_cupti_of(const std::filesystem::path& file, int cuda_major) {
  const std::string name = lower_case(narrow(file.filename().native()));
  if (!name.starts_with("cupti64_20") || !name.ends_with(".dll") || name < "cupti64_2022.4") return false;
  return (name >= "cupti64_2025.3") == (cuda_major >= 13);
}

void add_wheels(Folders& folders, const std::filesystem::path& packages) {
  folders.push_back(packages / "torch/lib");
  for (const auto& wheel : entries_starting(packages / "nvidia", "cu")) {
    for (const char* inside : {"bin", "bin/x86_64"}) folders.push_back(wheel / inside);
  }
}

// python.exe is at the top of an installation, and in Scripts in a virtual environment.
void add_python(Folders& folders, const std::filesystem::path& interpreter) {
  for (const auto& prefix : {interpreter.parent_path(), interpreter.parent_path().parent_path()})
    add_wheels(folders, prefix / "Lib/site-packages");
}

void add_toolkit(Folders& folders, const std::filesystem::path& root) {
  for (const char* inside : {"extras/CUPTI/lib64", "bin", "bin/x64", "lib/x64"}) folders.push_back(root / inside);
}

}  // namespace

std::string cupti_library_name(int /*cuda_major*/) { return "cupti64_*.dll"; }

const char* nvperf_host_name() { return "nvperf_host.dll"; }
const char* nvperf_target_name() { return "nvperf_target.dll"; }

std::optional<SharedLibrary> loaded_cupti(int cuda_major) {
  for (const HMODULE module : loaded_modules()) {
    const std::filesystem::path file = wide(file_of_module(module));
    if (is_cupti_of(file, cuda_major)) return SharedLibrary::already_loaded(narrow(file.filename().native()));
  }
  return std::nullopt;
}

std::vector<std::filesystem::path> cupti_files_in(const std::filesystem::path& folder, int cuda_major) {
  auto files = entries_starting(folder, "cupti64_");
  std::erase_if(files, [&](const auto& file) { return !is_cupti_of(file, cuda_major); });
  return files;
}

std::string cuda_runtime_library_name(int cuda_major) { return fmt::format("cudart64_{}.dll", cuda_major); }

Folders own_cupti_folders(int cuda_major) {
  Folders folders;
  if (const auto runtime = SharedLibrary::already_loaded(cuda_runtime_library_name(cuda_major))) {
    const auto beside = runtime->path().parent_path();
    folders = {beside, beside / "../../cuda_cupti/bin"};
  }
  if (executable_path().filename().native().starts_with(L"python")) {
    // A virtual environment's python.exe starts the installation's, and leaves its own name here.
    if (const auto launcher = folder_named_by("__PYVENV_LAUNCHER__")) add_python(folders, *launcher);
    add_python(folders, executable_path());
  }
  return folders;
}

Folders usual_cupti_folders() {
  Folders folders;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const auto root = folder_named_by(variable)) add_toolkit(folders, *root);
  }
  if (const auto conda = folder_named_by("CONDA_PREFIX")) add_toolkit(folders, *conda / "Library");
  if (const auto nvcc = find_on_path("nvcc")) add_toolkit(folders, nvcc->parent_path().parent_path());
  if (const auto programs = folder_named_by("ProgramW6432")) {
    for (const auto& root : entries_starting(*programs / "NVIDIA GPU Computing Toolkit/CUDA", "v"))
      add_toolkit(folders, root);
  }

  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto prefix = folder_named_by(variable)) add_wheels(folders, *prefix / "Lib/site-packages");
  }
  if (const auto python = find_on_path("python")) add_python(folders, *python);
  if (const auto roaming = folder_named_by("APPDATA")) {
    for (const auto& version : entries_starting(*roaming / "Python", "Python3"))
      add_wheels(folders, version / "site-packages");
  }
  for (const auto& folder : folders_on_path()) folders.push_back(folder);
  return folders;
}

}  // namespace dispatchprobe::platform
