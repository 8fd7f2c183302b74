#pragma once

#include <span>
#include <string>
#include <string_view>

namespace dispatchprobe::analysis {

// Who wrote a kernel, as far as its name tells. Only `own` kernels can be resized by the user.
enum class KernelOrigin : unsigned char { own, framework, math_library, communication };

// `communication` has parts of names, beyond those of the known libraries.
KernelOrigin origin_of(std::string_view name, std::span<const std::string> communication = {});

bool updates_weights(std::string_view name);
bool is_fused_optimizer(std::string_view name);
bool is_made_by_inductor(std::string_view name);
bool attends(std::string_view name);
bool concatenates(std::string_view name);
bool computes_gradients(std::string_view name);
// Whether its output's size depends on its data, as with a mask, nonzero or unique.
bool selects_items(std::string_view name);

// The bare function name, which is what Nsight Compute matches: "elementwise_kernel".
std::string function_name(std::string_view name);

// The function name and, for a generic kernel, what it was instantiated with: "elementwise_kernel<MulFunctor>".
std::string short_name(std::string_view name);

}  // namespace dispatchprobe::analysis
