#include "formats/builder/python_files.hpp"

#include <algorithm>
#include <optional>

namespace dispatchprobe {
namespace {

std::optional<std::string_view> path_in_packages(std::string_view file) {
  for (const std::string_view folder : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = file.rfind(folder); at != std::string_view::npos) return file.substr(at + folder.size());
  }
  return std::nullopt;
}

std::optional<std::string_view> path_in_standard_library(std::string_view file) {
  constexpr std::string_view frozen = "<frozen ";
  if (file.starts_with(frozen)) return file.substr(frozen.size());
  for (const std::string_view folder : {"/lib/python3.", "/lib64/python3."}) {
    const std::size_t at = file.rfind(folder);
    const std::size_t slash = at == std::string_view::npos ? at : file.find('/', at + folder.size());
    if (slash != std::string_view::npos) return file.substr(slash + 1);
  }
  return std::nullopt;
}

// Inductor names each file by a hash, wherever its cache is: "c" and 51 digits of base 32.
bool is_generated_python(std::string_view file) {
  constexpr std::size_t hashed_name_size = 52;
  const std::string_view name = file.substr(file.rfind('/') + 1);
  return file.starts_with('<') || file.find("/torchinductor_") != std::string_view::npos ||
         (name.starts_with('c') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == hashed_name_size);
}

// What pip writes for a package's command, such as bin/torchrun.
bool is_python_launcher(std::string_view file) {
  const std::size_t slash = file.rfind('/');
  return slash != std::string_view::npos && file.substr(0, slash).ends_with("/bin") && !file.ends_with(".py");
}

bool is_public_function(std::string_view function) {
  const std::string_view name = function.substr(function.rfind('.') + 1);
  return function.find('<') == std::string_view::npos && (!name.starts_with('_') || name.ends_with("__"));
}

}  // namespace

bool is_own_python_file(std::string_view file) {
  // The interpreter's own helpers have a bare word for a file.
  const bool is_path = file.find_first_of("./") != std::string_view::npos;
  return is_path && !path_in_packages(file) && !path_in_standard_library(file) && !is_generated_python(file) &&
         !is_python_launcher(file);
}

std::string_view python_package_of(std::string_view file) {
  const std::string_view path = path_in_packages(file).value_or(path_in_standard_library(file).value_or(file));
  return is_generated_python(path) ? "" : path.substr(0, path.find_first_of("/.>"));
}

std::vector<std::size_t> python_frames_to_show(std::span<const PythonFrame> stack) {
  std::vector<std::size_t> shown;
  const auto show = [&](auto is_wanted) {
    for (std::size_t at = 0; at < stack.size(); ++at) {
      if (is_wanted(stack[at])) shown.push_back(at);
    }
  };
  show([](const PythonFrame& frame) { return frame.is_own; });
  if (!shown.empty() || stack.empty()) return shown;
  if (const std::string_view outermost = stack.back().file; outermost == "<string>" || outermost == "<stdin>") {
    show([&](const PythonFrame& frame) { return frame.file == outermost; });
    return shown;
  }
  const auto start = std::find_if(stack.rbegin(), stack.rend(),
                                  [](const PythonFrame& frame) { return path_in_packages(frame.file).has_value(); });
  if (start == stack.rend()) return shown;
  const std::string_view package = python_package_of(start->file);
  show([&](const PythonFrame& frame) { return python_package_of(frame.file) == package; });
  return shown;
}

std::string python_callee(std::span<const PythonFrame> stack, std::size_t caller) {
  if (caller == 0) return {};
  const PythonFrame* chosen = &stack[caller - 1];
  for (std::size_t at = caller; at-- > 0;) {
    if (!is_public_function(stack[at].function) || python_package_of(stack[at].file).empty()) continue;
    chosen = &stack[at];
    break;
  }
  const std::string_view package = python_package_of(chosen->file);
  return package.empty() ? "" : std::string(package).append(".").append(chosen->function);
}

}  // namespace dispatchprobe
