// A CUPTI with no GPU: it keeps the real one's buffers, switches and callbacks, and is fed through CuptiControl.
// STAND_IN_CUPTI_VERSION sets its version, and STAND_IN_CUPTI_ERROR what subscribing returns. It is built once for
// each STAND_IN_MAJOR.
#include <cupti_version.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "cupti_buffers.hpp"
#include "cupti_control.hpp"

namespace {

namespace host = dispatchprobe::stand_in;

constexpr auto function_names = std::to_array<std::string_view>(
    {"", "cudaLaunchKernel_v7000", "cudaLaunchHostFunc_ptsz_v10000", "cudaGetDevice_v3020", "cudaEventRecord_v3020",
     "cudaStreamWaitEvent_v3020", "cudaStreamSynchronize_v3020", "cudaDeviceReset_v3020", "cuProfilerStart",
     "cuProfilerStop", "cuDeviceGetCount", "cuLaunchKernel", "cudaStreamBeginCapture_v10000",
     "cudaStreamEndCapture_v10000", "cudaMalloc_v3020", "cudaFree_v3020", "cudaMemsetAsync_v3020"});

CUpti_CallbackDomain domain_of(std::string_view name) {
  return name.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
}

struct Settings {
  std::uint32_t version = static_cast<std::uint32_t>(
      host::number_in_variable("STAND_IN_CUPTI_VERSION").value_or(STAND_IN_MAJOR == 12 ? 28 : 130001));
  std::string subscriber;
  CUpti_CallbackFunc callback = nullptr;
  void* user = nullptr;
  std::set<std::pair<CUpti_CallbackDomain, CUpti_CallbackId>> callbacks;
  std::set<CUpti_ActivityKind> kinds;
  std::map<CUpti_CallbackId, bool> switched_calls;  // these override the setting of their kind
  dispatchprobe::test::CuptiBuffers buffers;
  bool latency_timestamps = false;
  CUresult result_of_calls = CUDA_SUCCESS;
  std::size_t dropped = 0;
  std::function<void(CUpti_ActivityKind)> on_switch = [](CUpti_ActivityKind) {};
};

struct StandIn : dispatchprobe::test::CuptiControl, Settings {
  std::recursive_mutex mutex;
  std::atomic<std::uint32_t> last_correlation = 0;

  void deliver() {
    const std::lock_guard lock(mutex);
    buffers.flush(now() + 1'000'000, true);
  }

  bool records(CUpti_ActivityKind kind) override {
    const std::lock_guard lock(mutex);
    // Before 12.9, synchronization records bring event records with them.
    const bool is_implied =
        kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && version < 27 && kinds.contains(CUPTI_ACTIVITY_KIND_SYNCHRONIZATION);
    return is_implied || kinds.contains(kind);
  }

  bool takes_latency_timestamps() const override { return latency_timestamps; }

  void emit_bytes(const void* record) override {
    const std::lock_guard lock(mutex);
    const CUpti_ActivityKind kind = static_cast<const CUpti_Activity*>(record)->kind;
    const bool is_call = kind == CUPTI_ACTIVITY_KIND_RUNTIME || kind == CUPTI_ACTIVITY_KIND_DRIVER;
    const auto own =
        is_call ? switched_calls.find(static_cast<const CUpti_ActivityAPI*>(record)->cbid) : switched_calls.end();
    if (buffers.request != nullptr && (own != switched_calls.end() ? own->second : records(kind)))
      buffers.add(record, now());
  }

  void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
    std::unique_lock lock(mutex);
    if (!callbacks.contains({domain, id})) return;
    lock.unlock();
    callback(user, domain, id, data);
  }

  void call(std::string_view name, const void* arguments, const std::function<void(std::uint32_t)>& work) override {
    CUpti_CallbackId id = 1;
    while (!function_names.at(id).starts_with(name)) ++id;
    const CUpti_CallbackDomain domain = domain_of(name);
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                            .functionParams = arguments,
                            .functionReturnValue = &result,
                            .correlationId = ++last_correlation};
    call_back(domain, id, &data);
    const std::uint64_t start = now();
    work(data.correlationId);
    const auto kind = domain == CUPTI_CB_DOMAIN_RUNTIME_API ? CUPTI_ACTIVITY_KIND_RUNTIME : CUPTI_ACTIVITY_KIND_DRIVER;
    {
      const std::lock_guard lock(mutex);
      result = result_of_calls;
      emit(CUpti_ActivityAPI{kind, id, start, now(), host::this_process(), host::this_thread(), data.correlationId,
                             static_cast<std::uint32_t>(result)});
    }
    data.callbackSite = CUPTI_API_EXIT;
    call_back(domain, id, &data);
  }

  void load_module(std::string_view cubin) override {
    CUpti_ModuleResourceData module{.cubinSize = cubin.size(), .pCubin = cubin.data()};
    const CUpti_ResourceData loaded{.resourceDescriptor = &module};
    call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &loaded);
  }

  std::uint64_t now() const override {
    return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }

  void drop_records(std::size_t count) override {
    const std::lock_guard lock(mutex);
    dropped += count;
  }

  void fail_fatally() override {
    deliver();
    CUpti_StateData state{};
    state.notification = {CUPTI_ERROR_OUT_OF_MEMORY, "no room on the device"};
    call_back(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR, &state);
    const std::lock_guard lock(mutex);
    kinds.clear();
    switched_calls.clear();
  }

  void fault_on_gpu() override {
    const std::lock_guard lock(mutex);
    buffers.lose_times();
    result_of_calls = CUDA_ERROR_ILLEGAL_ADDRESS;
  }

  void while_switching(std::function<void(CUpti_ActivityKind)> work) override { on_switch = std::move(work); }

  void subscribe_rival() override { subscriber = "Rival Profiler"; }

  void give_buffers_to_rival() override {
    const std::lock_guard lock(mutex);
    deliver();
    buffers.request = nullptr;
  }

  void restart(std::uint32_t new_version) override {
    deliver();
    static_cast<Settings&>(*this) = {.version = new_version};
  }
};

StandIn& stand_in() {
  static auto* const state = new StandIn;
  return *state;
}

template <typename Change>
CUptiResult changed(Change change) {
  const std::lock_guard lock(stand_in().mutex);
  change(stand_in());
  return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

dispatchprobe::test::CuptiControl* stand_in_cupti() { return &stand_in(); }

// The real 13.2 overflows its stack under a driver that is too old for it.
CUptiResult cuptiGetVersion(uint32_t* version) {
  if (host::number_in_variable("STAND_IN_CUDA_VERSION").value_or(13000) / 1000 < STAND_IN_MAJOR) std::abort();
  return changed([&](StandIn& cupti) { *version = cupti.version; });
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  *text = result == CUPTI_ERROR_NOT_INITIALIZED ? "CUPTI_ERROR_NOT_INITIALIZED" : nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* time) {
  *time = stand_in().now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* user) {
  if (const auto error = host::number_in_variable("STAND_IN_CUPTI_ERROR")) return static_cast<CUptiResult>(*error);
  if (!stand_in().subscriber.empty()) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  return changed([&](StandIn& cupti) {
    cupti.subscriber = "a client";
    cupti.callback = callback;
    cupti.user = user;
  });
}

#if STAND_IN_MAJOR >= 13
#if CUPTI_API_VERSION < 130000
struct CUpti_SubscriberParams {
  std::size_t structSize;
  const char* subscriberName;
  char* oldSubscriberName;
  std::size_t oldSubscriberSize;
};
#endif

CUptiResult cuptiSubscribe_v2(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback, void* user,
                              CUpti_SubscriberParams* names) {
  stand_in().subscriber.copy(names->oldSubscriberName, names->oldSubscriberSize);
  return cuptiSubscribe(handle, callback, user);
}
#endif

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle /*handle*/) {
  return changed([](StandIn& cupti) {
    cupti.subscriber.clear();
    cupti.callbacks.clear();
  });
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle /*handle*/, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  return changed([&](StandIn& cupti) {
    cupti.callbacks.erase({domain, id});
    if (on != 0) cupti.callbacks.insert({domain, id});
  });
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id, const char** name) {
  if (id >= function_names.size() || domain_of(function_names[id]) != domain) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = function_names[id].data();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext /*context*/, uint32_t* device) {
  *device = 0;
  return CUPTI_SUCCESS;
}

// A stream's handle is its id. The null handle is stream 7, or 8 for a per-thread call.
CUptiResult cuptiGetStreamIdEx(CUcontext /*context*/, CUstream stream, uint8_t per_thread, uint32_t* id) {
  *id = stream != nullptr ? static_cast<uint32_t>(reinterpret_cast<std::uintptr_t>(stream)) : 7U + per_thread;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  return changed([&](StandIn& cupti) {
    cupti.buffers.request = request;
    cupti.buffers.complete = complete;
  });
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_CUDA_EVENT && stand_in().version < 27) return CUPTI_ERROR_NOT_COMPATIBLE;
  stand_in().on_switch(kind);
  return changed([&](StandIn& cupti) { cupti.kinds.insert(kind); });
}

CUptiResult cuptiActivityEnableAndDump(CUpti_ActivityKind kind) {
  cuptiActivityEnable(kind);
  if (kind == CUPTI_ACTIVITY_KIND_DEVICE || kind == CUPTI_ACTIVITY_KIND_CONTEXT) stand_in().describe(kind);
  return CUPTI_SUCCESS;
}

// The real one crashes a program that is capturing a stream when this kind goes off.
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) {
  if (kind == CUPTI_ACTIVITY_KIND_GRAPH_TRACE) std::abort();
  stand_in().on_switch(kind);
  return changed([&](StandIn& cupti) { cupti.kinds.erase(kind); });
}

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on) {
  return changed([&](StandIn& cupti) { cupti.switched_calls[id] = on != 0; });
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on) {
  return cuptiActivityEnableRuntimeApi(id, on);
}

CUptiResult cuptiActivityFlushAll(uint32_t flag) {
  return changed([&](StandIn& cupti) { cupti.buffers.flush(cupti.now(), flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t filled, CUpti_Activity** record) {
  std::uint8_t* next = buffer;
  if (*record != nullptr) {
    std::uint32_t kind = 0;
    std::memcpy(&kind, *record, sizeof kind);
    const std::size_t size = dispatchprobe::test::size_of_record(kind);
    if (size == 0) return CUPTI_ERROR_INVALID_KIND;
    next = reinterpret_cast<std::uint8_t*>(*record) + size;
  }
  if (next >= buffer + filled) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/, size_t* dropped) {
  return changed([&](StandIn& cupti) { *dropped = std::exchange(cupti.dropped, 0); });
}

CUptiResult cuptiSetThreadIdType(CUpti_ActivityThreadIdType /*type*/) { return CUPTI_SUCCESS; }

CUptiResult cuptiActivityEnableLatencyTimestamps(uint8_t on) {
  return changed([&](StandIn& cupti) { cupti.latency_timestamps = on != 0; });
}
}
