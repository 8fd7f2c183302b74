#include "record/api_functions.hpp"

#include <algorithm>

#include "formats/builder/call_names.hpp"

namespace dispatchprobe::record {
namespace {

struct HandlePlaces {
  std::optional<std::size_t> stream;
  std::optional<std::size_t> event;
};

// The runtime and the driver order them alike.
HandlePlaces handle_places(const ApiFunction& function) {
  switch (function.kind) {
    case CallKind::event_record: return {.stream = 1, .event = 0};
    case CallKind::stream_wait: return {.stream = 0, .event = 1};
    case CallKind::event_sync: return {.event = 0};
    case CallKind::query:
      return function.name.ends_with("EventQuery") ? HandlePlaces{.event = 0} : HandlePlaces{.stream = 0};
    default: return {.stream = 0};
  }
}

}  // namespace

// Frameworks make several of these for every launch, and they never wait.
bool ApiFunction::is_trivial() const {
  static constexpr auto names =
      spelt("cudaGetDevice", "cudaSetDevice", "cudaGetLastError", "cudaPeekAtLastError", "cudaStreamIsCapturing",
            "cudaStreamGetCaptureInfo", "cudaDeviceGetAttribute", "cudaFuncGetAttributes", "cudaPointerGetAttributes",
            "cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxGetDevice", "cuCtxPushCurrent", "cuCtxPopCurrent",
            "cuDeviceGet", "cuDeviceGetAttribute", "cuDevicePrimaryCtxGetState", "cuFuncGetAttribute",
            "cuGetProcAddress", "cuKernelGetAttribute", "cuKernelGetName", "cuPointerGetAttribute",
            "cuPointerGetAttributes", "cuStreamIsCapturing", "cuStreamGetCaptureInfo");
  return std::ranges::find(names, name) != names.end();
}

bool ApiFunction::issues_work() const { return kind >= CallKind::launch && kind <= CallKind::graph_launch; }

bool ApiFunction::involves_event() const {
  return kind == CallKind::event_record || kind == CallKind::stream_wait || kind == CallKind::event_sync ||
         kind == CallKind::stream_sync || kind == CallKind::query;
}

std::vector<ApiFunction> list_functions(const Cupti& cupti) {
  constexpr CUpti_CallbackId most_ids = 2048;
  std::vector<ApiFunction> functions;
  for (const auto domain : {CUPTI_CB_DOMAIN_DRIVER_API, CUPTI_CB_DOMAIN_RUNTIME_API}) {
    for (CUpti_CallbackId id = 1; id < most_ids; ++id) {
      const char* name = nullptr;
      if (cupti.callback_name(domain, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
      const bool per_thread = std::string_view(name).find("_ptsz") != std::string_view::npos;
      const std::string_view plain = plain_call_name(name);
      functions.push_back({domain, id, std::string(plain), call_kind(plain), per_thread});
    }
  }
  return functions;
}

std::optional<CallDetailRecord> read_arguments(const Cupti& cupti, const ApiFunction& function,
                                               const CUpti_CallbackData& call, std::int64_t process) {
  if (*static_cast<const CUresult*>(call.functionReturnValue) != CUDA_SUCCESS) return std::nullopt;
  const auto* handles = static_cast<void* const*>(call.functionParams);
  const HandlePlaces places = handle_places(function);
  CallDetailRecord detail{.process = process, .correlation = call.correlationId};
  if (places.event) detail.event = reinterpret_cast<std::uintptr_t>(handles[*places.event]);
  if (!places.stream) return detail;

  std::uint32_t stream = 0;
  std::uint32_t device = 0;
  auto* const handle = static_cast<CUstream>(handles[*places.stream]);
  if (cupti.stream_id(call.context, handle, function.per_thread_stream ? 1 : 0, &stream) == CUPTI_SUCCESS &&
      cupti.device_id(call.context, &device) == CUPTI_SUCCESS) {
    detail.stream = StreamKey{process, static_cast<int>(device), stream};
  }
  return detail;
}

std::vector<CompiledFunction> read_module(const CUpti_ResourceData& loaded) {
  const auto* module = static_cast<const CUpti_ModuleResourceData*>(loaded.resourceDescriptor);
  if (module == nullptr || module->pCubin == nullptr) return {};
  return functions_in_cubin({module->pCubin, module->cubinSize});
}

}  // namespace dispatchprobe::record
