#include "record/cupti.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "platform/cupti_places.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::record {
namespace {

using platform::SharedLibrary;

constexpr int oldest_cuda_major = 12;

// A CUPTI works with drivers of its own major version and later ones. Newest first.
std::vector<int> fitting_majors(int cuda_version) {
  std::vector<int> majors;
  for (int major = cuda_version / 1000; major >= oldest_cuda_major; --major) majors.push_back(major);
  return majors;
}

class CuptiSearch {
 public:
  explicit CuptiSearch(int cuda_version) : majors_(fitting_majors(cuda_version)) {
    if (majors_.empty()) {
      throw CuptiUnavailable(
          fmt::format("Tracing needs a driver for CUDA {} or later, and this one is for {}.{}. "
                      "Update the NVIDIA driver.",
                      oldest_cuda_major, cuda_version / 1000, cuda_version % 1000 / 10));
    }
  }

  SharedLibrary run() {
    for (const int major : majors_) {
      if (const auto loaded = platform::loaded_cupti(major)) return *loaded;
    }
    const std::string chosen = platform::environment_variable(cupti_variable).value_or("");
    if (!chosen.empty()) return open_chosen(chosen);
    for (const int major : majors_) {
      if (const auto own = open_in(platform::own_cupti_folders(major), major)) return *own;
    }
    const auto usual = platform::usual_cupti_folders();
    for (const int major : majors_) {
      if (const auto found = open_in(usual, major)) return *found;
      std::string ignored;
      if (const auto found = SharedLibrary::open(platform::cupti_library_name(major), ignored)) return *found;
    }
    throw CuptiUnavailable(fmt::format(
        "CUPTI, NVIDIA's tracing library, was not found: this driver needs {}{}. Install the CUDA {} toolkit or pip's "
        "nvidia-cuda-cupti, or set {} to that file or its folder.",
        platform::cupti_library_name(majors_.front()), load_error(), majors_.front(), cupti_variable));
  }

 private:
  SharedLibrary open_chosen(const std::filesystem::path& chosen) {
    if (const auto file = open_file(chosen)) return *file;
    for (const int major : majors_) {
      if (const auto found = open_in({chosen}, major)) return *found;
    }
    throw CuptiUnavailable(fmt::format("CUPTI was not found at {}, which {} names{}. Set it to {} or its folder.",
                                       chosen.string(), cupti_variable, load_error(),
                                       platform::cupti_library_name(majors_.front())));
  }

  std::optional<SharedLibrary> open_in(const std::vector<std::filesystem::path>& folders, int major) {
    for (const auto& folder : folders) {
      for (const auto& file : platform::cupti_files_in(folder, major)) {
        if (const auto library = open_file(file)) return library;
      }
    }
    return std::nullopt;
  }

  std::optional<SharedLibrary> open_file(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) return std::nullopt;
    return SharedLibrary::open(std::filesystem::absolute(file).string(), error_);
  }

  std::string load_error() const { return error_.empty() ? "" : fmt::format(" (one did not load: {})", error_); }

  std::vector<int> majors_;
  std::string error_;
};

Cupti resolve_functions(const SharedLibrary& library) {
  Cupti cupti{.file = library.path()};
  const auto optional = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(library.symbol(name));
  };
  const auto required = [&](auto& function, const char* name) {
    optional(function, name);
    if (function != nullptr) return;
    throw CuptiUnavailable(fmt::format("{} is not a CUPTI of CUDA {} or later: it lacks {}. Set {} to one that is.",
                                       cupti.file.string(), oldest_cuda_major, name, cupti_variable));
  };
  decltype(&cuptiGetVersion) get_version = nullptr;
  required(get_version, "cuptiGetVersion");
  required(cupti.result_string, "cuptiGetResultString");
  required(cupti.timestamp, "cuptiGetTimestamp");
  required(cupti.subscribe, "cuptiSubscribe");
  required(cupti.unsubscribe, "cuptiUnsubscribe");
  required(cupti.enable_callback, "cuptiEnableCallback");
  required(cupti.callback_name, "cuptiGetCallbackName");
  required(cupti.set_thread_id_type, "cuptiSetThreadIdType");
  required(cupti.device_id, "cuptiGetDeviceId");
  required(cupti.stream_id, "cuptiGetStreamIdEx");
  required(cupti.register_buffers, "cuptiActivityRegisterCallbacks");
  required(cupti.enable, "cuptiActivityEnable");
  required(cupti.disable, "cuptiActivityDisable");
  required(cupti.enable_latency_timestamps, "cuptiActivityEnableLatencyTimestamps");
  required(cupti.flush, "cuptiActivityFlushAll");
  required(cupti.next_record, "cuptiActivityGetNextRecord");
  required(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  optional(cupti.subscribe_by_name, "cuptiSubscribe_v2");
  optional(cupti.enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  optional(cupti.enable_driver_call, "cuptiActivityEnableDriverApi");
  optional(cupti.enable_event_timestamps, "cuptiActivityEnableCudaEventDeviceTimestamps");
  cupti.check(get_version(&cupti.version));
  return cupti;
}

std::string next_step_after(CUptiResult result) {
  switch (result) {
    case CUPTI_ERROR_NOT_INITIALIZED:
    case CUPTI_ERROR_NOT_COMPATIBLE:
      return fmt::format("It may not fit this driver: set {} to the CUPTI of the driver's CUDA version.",
                         cupti_variable);
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES: return "This system lets only administrators trace: run as one.";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "Under confidential computing, tracing needs the GPU in devtools mode.";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED: return "Mining cards cannot be traced: use another GPU.";
    default: return fmt::format("Set {} to try another copy.", cupti_variable);
  }
}

}  // namespace

Nanos Cupti::now() const {
  std::uint64_t time = 0;
  timestamp(&time);
  return static_cast<Nanos>(time);
}

std::string Cupti::result_name(CUptiResult result) const {
  const char* name = nullptr;
  result_string(result, &name);
  return name != nullptr ? name : fmt::format("error {}", static_cast<int>(result));
}

void Cupti::check(CUptiResult result) const {
  if (result == CUPTI_SUCCESS) return;
  throw CuptiUnavailable(
      fmt::format("CUPTI ({}) failed with {}. {}", file.string(), result_name(result), next_step_after(result)));
}

Cupti load_cupti(int cuda_version) {
  constexpr std::uint32_t cupti_12_0 = 19;
  Cupti cupti = resolve_functions(CuptiSearch(cuda_version).run());
  // From 13.0 on, the version reads as 130000.
  const bool too_new = static_cast<int>(cupti.version / 10000) > cuda_version / 1000;
  if (cupti.version < cupti_12_0 || too_new) {
    throw CuptiUnavailable(fmt::format("{} is too {} for this driver. Set {} to {} or its folder.", cupti.file.string(),
                                       too_new ? "new" : "old", cupti_variable,
                                       platform::cupti_library_name(cuda_version / 1000)));
  }
  return cupti;
}

}  // namespace dispatchprobe::record
