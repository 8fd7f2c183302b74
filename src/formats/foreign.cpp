#include "formats/foreign.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdint>

namespace dispatchprobe::formats {
namespace {

struct ForeignFormat {
  std::string_view name;
  std::string_view next_step;
};

constexpr std::string_view record_again = "Record the program with `dispatchprobe trace -- PROGRAM`.";
constexpr std::string_view use_the_vendors_tool =
    "It knows only NVIDIA's and AMD's GPUs. Use the profiler of the device's maker, or view this file at "
    "ui.perfetto.dev.";

constexpr ForeignFormat nvprof{"a recording of nvprof", record_again};
constexpr ForeignFormat nsight_compute{
    "a report of Nsight Compute",
    "It looks inside single kernels, and `ncu --import` opens it. For the time between kernels, run `dispatchprobe "
    "trace -- PROGRAM`."};
constexpr ForeignFormat rocprofv3{
    "a recording of rocprofv3",
    "For an AMD GPU, give it a trace of the PyTorch profiler. To view this one, record with `rocprofv3 --output-format "
    "pftrace` and open that at ui.perfetto.dev."};
constexpr ForeignFormat older_rocprof{"a recording of rocprof or RPD",
                                      "For an AMD GPU, give it a trace of the PyTorch profiler."};
constexpr ForeignFormat onnx_runtime{
    "a profile of ONNX Runtime",
    "It holds no CUDA calls. Turn enable_profiling off, and run `dispatchprobe trace -- PROGRAM`."};
constexpr ForeignFormat legacy_autograd{
    "a trace of PyTorch's old autograd profiler",
    "It times operators, and holds no kernels. Record with torch.profiler.profile and ProfilerActivity.CUDA, or run "
    "`dispatchprobe trace -- python SCRIPT`."};
constexpr ForeignFormat xplane{
    "XLA's protobuf profile (XPlane)",
    "Give it the .trace.json.gz that jax.profiler writes beside this file, or run `dispatchprobe trace -- python "
    "SCRIPT`."};
constexpr ForeignFormat perfetto{
    "a trace in Perfetto's protobuf format",
    "View it at ui.perfetto.dev. If it was converted from PyTorch's JSON, give that file; for a CUDA program, run "
    "`dispatchprobe trace -- PROGRAM`."};
constexpr ForeignFormat intel_xpu{"a trace of an Intel GPU (XPU)", use_the_vendors_tool};
constexpr ForeignFormat intel_gaudi{"a trace of an Intel Gaudi (HPU)", use_the_vendors_tool};
constexpr ForeignFormat mtia{"a trace of Meta's MTIA", use_the_vendors_tool};
constexpr ForeignFormat ascend{"a trace of a Huawei Ascend NPU", use_the_vendors_tool};
constexpr ForeignFormat cambricon{"a trace of a Cambricon MLU", use_the_vendors_tool};
constexpr ForeignFormat moore_threads{"a trace of a Moore Threads GPU (MUSA)", use_the_vendors_tool};
constexpr ForeignFormat tpu{"a trace of a Google TPU", use_the_vendors_tool};
constexpr ForeignFormat other_device{"a trace of a device that plugs into PyTorch (PrivateUse1)", use_the_vendors_tool};

struct Sign {
  Mark where;
  std::string_view text;  // how it begins; for a file's name, how it ends
  const ForeignFormat& format;
};

constexpr auto signs = std::to_array<Sign>({
    // It has tables of the same names as Nsight Systems, with memory kinds numbered differently.
    {Mark::table, "StringTable", nvprof},
    {Mark::file_name_end, ".ncu-rep", nsight_compute},
    {Mark::top_level_key, "rocprofiler-sdk-tool", rocprofv3},
    {Mark::first_bytes, R"("Kind","Agent_Id")", rocprofv3},
    {Mark::first_bytes, R"("Kind","Direction")", rocprofv3},
    {Mark::first_bytes, R"("Domain","Function")", rocprofv3},
    {Mark::table, "rocpd_info_", rocprofv3},
    {Mark::table, "rocpd_api_ops", older_rocprof},
    {Mark::first_bytes, R"("Index","KernelName")", older_rocprof},
    {Mark::process, "CPU HIP API", older_rocprof},
    {Mark::category, "Session", onnx_runtime},
    {Mark::category, "Node", onnx_runtime},
    {Mark::process, "CPU functions", legacy_autograd},
    {Mark::process, "CUDA functions", legacy_autograd},
    {Mark::file_name_end, ".xplane.pb", xplane},
    {Mark::file_name_end, ".pftrace", perfetto},
    {Mark::file_name_end, ".perfetto-trace", perfetto},
    {Mark::category, "xpu_", intel_xpu},
    {Mark::category, "hpu_", intel_gaudi},
    {Mark::category, "mtia_", mtia},
    {Mark::category, "async_npu", ascend},
    {Mark::process, "Ascend Hardware", ascend},
    {Mark::category, "mlu_", cambricon},
    {Mark::category, "musa_", moore_threads},
    {Mark::process, "/device:TPU", tpu},
    {Mark::category, "privateuse1_", other_device},
});

std::string refusal_of(const ForeignFormat& format) {
  return fmt::format("is {}, which dispatchprobe does not read. {}", format.name, format.next_step);
}

std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

// Whether these bytes are a protobuf message with a field that all of Perfetto's packets have: a time or a sequence.
bool is_trace_packet(std::string_view bytes) {
  bool marked = false;
  while (!bytes.empty()) {
    const std::uint64_t tag = take_varint(bytes).value_or(0);
    marked = marked || tag == 8U << 3U || tag == 10U << 3U;
    const std::uint64_t type = tag & 7U;
    const std::optional<std::uint64_t> value = type == 1 ? 8 : type == 5 ? 4 : take_varint(bytes);
    if (tag < 8 || !value || (type > 2 && type != 5) || (type != 0 && *value > bytes.size())) return false;
    if (type != 0) bytes.remove_prefix(*value);
  }
  return marked;
}

}  // namespace

std::optional<std::string> foreign_format(Mark where, std::string_view text) {
  for (const Sign& sign : signs) {
    if (sign.where == where && (where == Mark::file_name_end ? text.ends_with(sign.text) : text.starts_with(sign.text)))
      return refusal_of(sign.format);
  }
  return std::nullopt;
}

std::optional<std::string> perfetto_format(std::string_view head) {
  constexpr char packet_tag = 0x0A;
  while (head.starts_with(packet_tag)) {
    head.remove_prefix(1);
    const std::optional<std::uint64_t> length = take_varint(head);
    if (!length || *length > head.size()) break;
    const std::string_view packet = head.substr(0, *length);
    head.remove_prefix(*length);
    const bool is_text = packet.find_first_of("\x01\x02\x03\x08\x10\x12\x18\x1A") == std::string_view::npos;
    if (!is_text && is_trace_packet(packet) && (head.empty() || head.starts_with(packet_tag)))
      return refusal_of(perfetto);
  }
  return std::nullopt;
}

}  // namespace dispatchprobe::formats
