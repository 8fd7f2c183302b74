#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

// CUPTI's own figure for a kernel's local memory leaves out its stack frame, where spills go, and so is nearly always
// 0. The frame's size is in the module's code, which CUPTI shows as it is loaded.
namespace dispatchprobe::record {

struct CompiledFunction {
  std::size_t name_hash = 0;  // of the mangled name: a framework loads 100,000 long ones
  std::uint32_t registers = 0;
  std::uint32_t frame_bytes = 0;
};

// None where it is no cubin that can be read.
std::vector<CompiledFunction> functions_in_cubin(std::string_view cubin);

class LocalMemory {
 public:
  void learn(const std::vector<CompiledFunction>& functions);

  // A tuner compiles one name many times. Of those with these registers, this gives the smallest frame.
  std::optional<std::uint32_t> bytes_of(std::string_view mangled_name, std::uint32_t registers) const;

 private:
  std::unordered_multimap<std::size_t, CompiledFunction> functions_;
};

}  // namespace dispatchprobe::record
