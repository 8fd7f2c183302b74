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
constexpr int newest_imagined_major = 20;

// A CUPTI works with drivers of its own major version and later ones. Best first.
std::vector<int> fitting_majors(int cuda_version, bool has_old_gpu) {
  std::vector<int> majors;
  for (int major = cuda_version / 1000; major >= oldest_cuda_major; --major) majors.push_back(major);
  if (has_old_gpu) std::ranges::reverse(majors);
  return majors;
}

class CuptiSearch {
 public:
  CuptiSearch(int cuda_version, bool has_old_gpu) : majors_(fitting_majors(cuda_version, has_old_gpu)) {
    if (majors_.empty()) {
      throw CuptiUnavailable(
          fmt::format("Tracing needs a driver for CUDA {} or later, and this one is for {}.{}. "
                      "Update the NVIDIA driver.",
                      oldest_cuda_major, cuda_version / 1000, cuda_version % 1000 / 10));
    }
  }

  std::optional<SharedLibrary> find_loaded() const {
    for (const int major : majors_) {
      if (const auto loaded = platform::loaded_cupti(major)) return loaded;
    }
    return std::nullopt;
  }

  SharedLibrary load_best() {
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

  void load_one_with_counters() {
    if (!platform::environment_variable(cupti_variable).value_or("").empty()) return;
    auto folders = platform::usual_cupti_folders();
    std::erase_if(folders, [](const std::filesystem::path& folder) {
      std::error_code ignored;
      return !std::filesystem::exists(folder / platform::nvperf_host_name(), ignored);
    });
    for (const int major : majors_) {
      if (open_in(folders, major)) return;
    }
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
  required(cupti.get_version, "cuptiGetVersion");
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
  required(cupti.enable_and_dump, "cuptiActivityEnableAndDump");
  required(cupti.disable, "cuptiActivityDisable");
  required(cupti.enable_latency_timestamps, "cuptiActivityEnableLatencyTimestamps");
  required(cupti.flush, "cuptiActivityFlushAll");
  required(cupti.next_record, "cuptiActivityGetNextRecord");
  required(cupti.dropped_records, "cuptiActivityGetNumDroppedRecords");
  optional(cupti.subscribe_by_name, "cuptiSubscribe_v2");
  optional(cupti.enable_runtime_call, "cuptiActivityEnableRuntimeApi");
  optional(cupti.enable_driver_call, "cuptiActivityEnableDriverApi");
  optional(cupti.configure_paging, "cuptiActivityConfigureUnifiedMemoryCounter");
  optional(cupti.enable_event_timestamps, "cuptiActivityEnableCudaEventDeviceTimestamps");
  return cupti;
}

// Without calling it: with a driver that is too old for it, 13.2 overflows the stack in cuptiGetVersion.
std::optional<int> cuda_major_of(const Cupti& cupti) {
  for (int major = oldest_cuda_major; major <= newest_imagined_major; ++major) {
    if (const auto named = platform::loaded_cupti(major); named && named->path() == cupti.file) return major;
  }
  return cupti.subscribe_by_name != nullptr ? std::optional(13) : std::nullopt;
}

std::string next_step_after(CUptiResult result, const Cupti& cupti) {
  switch (result) {
    case CUPTI_ERROR_NOT_INITIALIZED:
    case CUPTI_ERROR_NOT_COMPATIBLE: return "It may not fit this driver. " + cupti.how_to_replace("a matching");
    case CUPTI_ERROR_INVALID_DEVICE:
    case CUPTI_ERROR_NOT_SUPPORTED: return cupti.advice_for_unknown_gpu();
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      if (platform::describe_host().driver_model != DriverModel::wsl2)
        return "This system lets only administrators trace: run as one.";
      return "Under WSL2, Windows grants this, and sudo does not: in NVIDIA Control Panel, choose Developer, Manage "
             "GPU Performance Counters, and allow all users.";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED:
      return "Under confidential computing, tracing needs the GPU in devtools mode.";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED: return "Mining cards cannot be traced: use another GPU.";
    default: return cupti.how_to_replace("another");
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
      fmt::format("CUPTI ({}) failed with {}. {}", file.string(), result_name(result), next_step_after(result, *this)));
}

std::string Cupti::how_to_replace(std::string_view wanted) const {
  if (!came_with_program) return fmt::format("Set {} to {} CUPTI, or its folder.", cupti_variable, wanted);
  return fmt::format(
      "The program loads this CUPTI itself, so {} has no effect: install a build of it, or of its framework, that "
      "comes with {} CUPTI.",
      cupti_variable, wanted);
}

std::string Cupti::advice_for_unknown_gpu() const {
  if (!lacks_old_gpu) return "The GPU may be newer than this CUPTI. " + how_to_replace("a newer");
  return fmt::format("CUPTI 13 knows no GPU below compute capability {}.{}. {}", oldest_gpu_of_cupti_13.first,
                     oldest_gpu_of_cupti_13.second, how_to_replace("CUDA 12's"));
}

Cupti load_cupti(int cuda_version, bool has_old_gpu) {
  CuptiSearch search(cuda_version, has_old_gpu);
  const std::optional<SharedLibrary> loaded = search.find_loaded();
  Cupti cupti = resolve_functions(loaded ? *loaded : search.load_best());
  cupti.came_with_program = loaded.has_value();
  const auto refuse = [&](std::string_view age) {
    throw CuptiUnavailable(fmt::format("{} is too {} for this driver. {}", cupti.file.string(), age,
                                       cupti.how_to_replace(fmt::format("CUDA {}'s", cuda_version / 1000))));
  };
  const std::optional<int> major = cuda_major_of(cupti);
  if (major > cuda_version / 1000) refuse("new");
  cupti.lacks_old_gpu = has_old_gpu && major > oldest_cuda_major;
  cupti.check(cupti.get_version(&cupti.version));
  // From 13.0 on, the version reads as 130000.
  if (static_cast<int>(cupti.version / 10000) > cuda_version / 1000) refuse("new");
  // 12.0 and 12.1 give the number of 11.8, so only the file's name tells them from it.
  constexpr std::uint32_t cupti_11_8 = 18;
  if (cupti.version < cupti_11_8 || (cupti.version == cupti_11_8 && !major)) refuse("old");
  return cupti;
}

Cupti load_cupti_for_counters(int cuda_version) {
  CuptiSearch(cuda_version, false).load_one_with_counters();
  Cupti cupti = load_cupti(cuda_version);
  cupti.came_with_program = false;  // it was we who loaded it
  return cupti;
}

}  // namespace dispatchprobe::record
