#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// Which frames of a Python stack are the user's own, for our tracer and for importers.
namespace dispatchprobe {

struct PythonFrame {
  std::string_view function;
  std::string_view file;
  bool is_own = false;
};

// False for installed packages, the standard library and generated code. `file` is a code object's full path.
bool is_own_python_file(std::string_view file);

// "torch" for a file of that package, and "json" for one of the standard library. Empty for generated code.
std::string_view python_package_of(std::string_view file);

// The places of the frames to show, of a stack that has its innermost first. They are the user's own or, in a program
// that is itself an installed package, those of the package that it started in.
std::vector<std::size_t> python_frames_to_show(std::span<const PythonFrame> stack);

// The function that the frame at `caller` called, past wrappers and private helpers: "torch.Adam.step". Empty if it
// called no Python function.
std::string python_callee(std::span<const PythonFrame> stack, std::size_t caller);

}  // namespace dispatchprobe
