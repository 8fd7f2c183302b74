#include "analysis/kernel_names.hpp"

#include <algorithm>
#include <charconv>
#include <span>
#include <vector>

#include "base/enum_names.hpp"

namespace dispatchprobe::analysis {
namespace {

constexpr std::size_t longest_short_name = 60;

constexpr auto communication_marks =
    spelt("nccl", "rccl", "nvshmem", "all_reduce", "allreduce", "AllReduce", "all_gather", "allgather",
          "reduce_scatter", "cross_device_reduce", "AllGather", "ReduceScatter", "all_to_all", "alltoall", "AllToAll",
          "msccl", "quickreduce", "userbuffers_", "deep_ep::", "7deep_ep", "dpsk::ep::", "4dpsk2ep");
constexpr auto math_library_marks = spelt(
    "cutlass", "cublas", "cudnn", "cufft", "cusparse", "cusolver", "nvjet_", "xmma", "Cijk_", "ck_tile", "miopen",
    "MIOpen", "rocblas", "gemv2", "gemvx", "gemvN", "gemmSN", "gemmk1", "splitKreduce", "implicit_convolve", "dgrad",
    "wgrad", "winograd", "fft2d_", "flash::", "flash_fwd", "flash_bwd", "flashinfer", "fmha", "tensorrt_llm", "bmm_");
constexpr auto math_library_prefixes = spelt("maxwell_", "pascal_", "volta_", "turing_", "ampere_", "hopper_");
constexpr auto framework_marks = spelt("at::", "at_cuda_detail", "2at6native", "c10::", "cub::", "thrust::", "cupy_",
                                       "Eigen::", "tensorflow::", "xla::", "fbgemm", "vllm::", "_fusion");
constexpr auto inductor_marks = spelt("triton_poi_", "triton_red_", "triton_per_", "triton_tem_");
constexpr auto attention_marks = spelt("flash", "fmha", "sdpa", "ttention", "softmax_warp", "SoftMax");
constexpr auto fused_optimizer_marks = spelt("FusedAdam", "FusedSgd", "FusedAdagrad", "FusedOptimizer");
constexpr auto optimizer_marks = spelt("multi_tensor_apply", "Adam", "_adam", "adam_", "adamw", "SGD", "_sgd", "sgd_");
constexpr auto gradient_marks = spelt("_backward", "wgrad", "flash_bwd");
constexpr auto selection_marks = spelt("DeviceSelect", "DeviceCompact", "DeviceUnique", "DeviceReduceByKey", "copy_if",
                                       "nonzero", "getitem_mask", "scatter_update_mask", "scatter_add_mask");

bool is_name_letter(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

// A namespace mark must begin a name, and "all_" a word: "at::" is not in "float::", nor "all_reduce" in
// "small_reduce".
bool has_mark(std::string_view name, std::span<const std::string_view> marks) {
  return std::ranges::any_of(marks, [&](std::string_view mark) {
    for (std::size_t at = name.find(mark); at != std::string_view::npos; at = name.find(mark, at + 1)) {
      const char before = at == 0 ? ' ' : name[at - 1];
      if (mark.starts_with("all_") && before >= 'a' && before <= 'z') continue;
      if (!mark.ends_with("::") || !is_name_letter(before)) return true;
    }
    return false;
  });
}

struct ParsedName {
  std::string_view function;
  std::vector<std::string_view> template_words;
};

// The last of the length-prefixed names that open a mangled one.
std::string_view mangled_function(std::string_view name) {
  std::string_view function = name;
  std::string_view rest = name.substr(std::min(name.size(), name.find_first_not_of("_ZNL")));
  std::size_t length = 0;
  while (true) {
    const auto [after, error] = std::from_chars(rest.data(), rest.data() + rest.size(), length);
    rest.remove_prefix(static_cast<std::size_t>(after - rest.data()));
    if (error != std::errc{} || length == 0 || length > rest.size()) return function;
    function = rest.substr(0, length);
    rest.remove_prefix(length);
  }
}

// The function is the last word outside any brackets before the parameter list.
ParsedName parse_name(std::string_view name) {
  if (name.starts_with("_Z")) return {mangled_function(name), {}};
  constexpr std::string_view unnamed = "(anonymous namespace)";
  ParsedName parsed;
  int depth = 0;
  for (std::size_t at = 0; at < name.size();) {
    const std::string_view rest = name.substr(at);
    const auto letters = static_cast<std::size_t>(std::ranges::find_if_not(rest, is_name_letter) - rest.begin());
    if (letters > 0 && depth == 0) {
      parsed = {rest.substr(0, letters), {}};
    } else if (letters > 0) {
      parsed.template_words.push_back(rest.substr(0, letters));
    } else if (rest.starts_with(unnamed)) {
      at += unnamed.size() - 1;
    } else if ((rest[0] == '(' || rest.starts_with("[abi:")) && depth == 0) {
      break;
    } else if (rest[0] == '<') {
      ++depth;
    } else if (rest[0] == '>' && depth > 0 && !rest.starts_with(">(0")) {  // not a comparison in enable_if
      --depth;
    }
    at += std::max<std::size_t>(letters, 1);
  }
  if (parsed.function.empty()) parsed.function = name;
  return parsed;
}

bool names_an_operation(std::string_view word) {
  constexpr auto wrappers = spelt("BinaryFunctor", "AUnaryFunctor", "BUnaryFunctor", "ReduceOp", "gpu_kernel");
  constexpr auto marks = spelt("Functor", "_kernel", "Kernel", "Op", "cutlass_", "_functor", "launch_");
  return std::ranges::none_of(wrappers, [&](std::string_view wrapper) { return word.starts_with(wrapper); }) &&
         has_mark(word, marks);
}

}  // namespace

KernelOrigin origin_of(std::string_view name, std::span<const std::string> communication) {
  if (std::ranges::any_of(communication,
                          [&](const std::string& part) { return name.find(part) != std::string_view::npos; }))
    return KernelOrigin::communication;
  // Parameter types say nothing of who wrote the function.
  const std::string_view function = parse_name(name).function;
  const std::string_view qualified =
      name.substr(0, static_cast<std::size_t>(function.data() - name.data()) + function.size());
  if (has_mark(qualified, communication_marks)) return KernelOrigin::communication;
  const bool for_an_architecture =
      std::ranges::any_of(math_library_prefixes, [&](std::string_view prefix) { return function.starts_with(prefix); });
  if (for_an_architecture || has_mark(qualified, math_library_marks)) return KernelOrigin::math_library;
  const bool of_a_framework = has_mark(qualified, framework_marks) || is_made_by_inductor(qualified);
  return of_a_framework ? KernelOrigin::framework : KernelOrigin::own;
}

bool updates_weights(std::string_view name) { return has_mark(name, optimizer_marks); }
bool is_fused_optimizer(std::string_view name) { return has_mark(name, fused_optimizer_marks); }
bool is_made_by_inductor(std::string_view name) { return has_mark(name, inductor_marks); }
bool attends(std::string_view name) { return has_mark(name, attention_marks); }
bool concatenates(std::string_view name) { return has_mark(name, spelt("CatArrayBatchedCopy")); }
bool computes_gradients(std::string_view name) { return has_mark(name, gradient_marks); }
bool selects_items(std::string_view name) { return has_mark(name, selection_marks); }

std::string function_name(std::string_view name) { return std::string(parse_name(name).function); }

std::string short_name(std::string_view name) {
  if (name.empty()) return "(unnamed)";
  const ParsedName parsed = parse_name(name);
  std::string result(parsed.function);
  const auto operation = std::ranges::find_if(parsed.template_words, names_an_operation);
  if (operation != parsed.template_words.end()) {
    result =
        operation->starts_with("cutlass_") ? std::string(*operation) : result + "<" + std::string(*operation) + ">";
  }
  if (result.size() <= longest_short_name) return result;
  std::size_t cut = longest_short_name - 1;
  while (cut > 0 && (static_cast<unsigned char>(result[cut]) & 0xC0U) == 0x80U) --cut;  // not inside a UTF-8 letter
  return result.substr(0, cut) + "…";
}

}  // namespace dispatchprobe::analysis
