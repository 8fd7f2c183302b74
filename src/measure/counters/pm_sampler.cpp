#include "measure/counters/pm_sampler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gpu/nvml.hpp"
#include "gpu/setup.hpp"
#include "measure/counters/metric_set.hpp"
#include "measure/counters/refusal.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::measure {
namespace {

constexpr std::size_t hardware_buffer_bytes = 128 * mebibyte;
// CUPTI discards what does not fit. Each takes tens of KB until it is evaluated.
constexpr std::uint32_t samples_decoded_at_once = 256;
constexpr std::size_t most_waiting_samples = 1 << 18;

struct SampledGpu {
  int device = 0;
  std::string uuid;
  std::pair<int, int> capability;
};

SampledGpu choose_gpu(const gpu::Driver& driver, const message::StartCounters& request) {
  const Survey survey = gpu::survey_machine(driver, std::nullopt);
  if (request.uuid.empty() && !request.device && survey.setups.size() > 1)
    throw CountersRefused(CounterLack::which_gpu, "There are several GPUs, and none was named.");
  for (std::size_t index = 0; index < survey.setups.size(); ++index) {
    const GpuSetup& setup = survey.setups[index];
    const Gpu& gpu = survey.machine.gpus[index];
    // What stands before the first dash says whether it is a MIG instance, which a tracer does not know.
    const auto digits = [](std::string_view uuid) { return uuid.substr(std::min(uuid.find('-'), uuid.size())); };
    if (request.uuid.empty() ? gpu.id != request.device.value_or(0) : digits(request.uuid) != digits(setup.uuid))
      continue;
    if (!setup.mig_profile.empty()) refuse_mig();
    SampledGpu chosen{gpu.id, setup.uuid, {gpu.compute_major.value_or(0), gpu.compute_minor.value_or(0)}};
    if (chosen.capability >= std::pair(7, 5)) return chosen;
    throw CountersRefused(CounterLack::old_gpu,
                          fmt::format("They can be sampled from compute capability 7.5 on, and this GPU has {}.{}. Use "
                                      "a release of Nsight Compute that knows it.",
                                      chosen.capability.first, chosen.capability.second));
  }
  throw CountersRefused(CounterLack::no_gpu,
                        "The GPU is not among those that dispatchprobe sees. Add it to CUDA_VISIBLE_DEVICES.");
}

// An idle GPU still refreshes its memory and answers its driver.
bool is_idle(const CounterValues& values) {
  constexpr double background = 0.005;
  return values[Counter::sm_active] == 0.0 &&
         std::ranges::all_of(all_counters, [&](Counter counter) { return values[counter] < background; });
}

}  // namespace

class PmSampler::State {
 public:
  State(const gpu::Driver& driver, const message::StartCounters& request)
      : interval_(request.interval),
        gpu_(choose_gpu(driver, request)),
        pm_(driver.version),
        metrics_(pm_, static_cast<std::size_t>(gpu_.device)) {
    start();
  }

  message::CountersStarted description() const { return {gpu_.uuid, pm_.cupti.now() - platform::steady_time()}; }

  void decode() {
    const Nanos now = platform::steady_time();
    // The limit is for a GPU that fills its buffer faster than it can be emptied.
    try {
      if (in_bursts_) stop();
      while (!failure_ && decode_some() && platform::steady_time() - now < second) continue;
      if (!failure_ && !sampling_ && !ending_) resume();
    } catch (const CountersRefused& refusal) {
      failure_ = refusal;
    }
  }

  message::CounterBatch take(bool last) {
    ending_ = last;
    if (last) stop();
    decode();
    if (failure_) throw CountersRefused(*failure_);
    if (last) disable();
    if (nvml_) batch_.processes = nvml_->compute_processes(gpu_.uuid, false);
    return std::exchange(batch_, {});
  }

 private:
  void configure() {
    // Turing and the A100 have no timer for it. They count cycles of a clock of about 1 GHz.
    const bool has_timer = gpu_.capability > std::pair(8, 0);
    auto configuration = DISPATCHPROBE_PM_PARAMETERS(
        CUpti_PmSampling_SetConfig_Params, .pPmSamplingObject = object_, .configSize = metrics_.configuration().size(),
        .pConfig = metrics_.configuration().data(), .hardwareBufferSize = hardware_buffer_bytes,
        .samplingInterval = static_cast<std::uint64_t>(interval_),
        .triggerMode = has_timer ? CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_TIME_INTERVAL
                                 : CUPTI_PM_SAMPLING_TRIGGER_MODE_GPU_SYSCLK_INTERVAL);
    pm_.check(pm_.cuptiPmSamplingSetConfig(&configuration));
    auto size =
        DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_GetCounterDataSize_Params, .pPmSamplingObject = object_,
                                    .pMetricNames = metrics_.names().data(), .numMetrics = metrics_.names().size(),
                                    .maxSamples = samples_decoded_at_once);
    pm_.check(pm_.cuptiPmSamplingGetCounterDataSize(&size));
    image_.resize(size.counterDataSize);
    clear_image();
  }

  void start() {
    auto enable = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_Enable_Params,
                                              .deviceIndex = static_cast<std::size_t>(gpu_.device));
    pm_.check(pm_.cuptiPmSamplingEnable(&enable));
    object_ = enable.pPmSamplingObject;
    configure();
    resume();
    ++fruitless_starts_;
    last_success_ = platform::steady_time();
  }

  void resume() {
    auto parameters = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_Start_Params, .pPmSamplingObject = object_);
    pm_.check(pm_.cuptiPmSamplingStart(&parameters));
    sampling_ = true;
    just_started_ = true;
  }

  void stop() {
    auto parameters = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_Stop_Params, .pPmSamplingObject = object_);
    if (std::exchange(sampling_, false)) pm_.check(pm_.cuptiPmSamplingStop(&parameters));
  }

  void disable() {
    auto parameters = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_Disable_Params, .pPmSamplingObject = object_);
    pm_.cuptiPmSamplingDisable(&parameters);
  }

  void clear_image() {
    auto parameters =
        DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_CounterDataImage_Initialize_Params, .pPmSamplingObject = object_,
                                    .counterDataSize = image_.size(), .pCounterData = image_.data());
    pm_.check(pm_.cuptiPmSamplingCounterDataImageInitialize(&parameters));
  }

  // True if more may be waiting.
  bool decode_some() {
    auto decoded =
        DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_DecodeData_Params, .pPmSamplingObject = object_,
                                    .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    const CUptiResult result = pm_.cuptiPmSamplingDecodeData(&decoded);
    const bool overflowed = result == CUPTI_ERROR_OUT_OF_MEMORY || decoded.overflow != 0;
    if (overflowed || result != CUPTI_SUCCESS) return recover(result, overflowed);
    last_success_ = platform::steady_time();
    auto held = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_GetCounterDataInfo_Params,
                                            .pCounterDataImage = image_.data(), .counterDataImageSize = image_.size());
    pm_.check(pm_.cuptiPmSamplingGetCounterDataInfo(&held));
    if (held.numCompletedSamples == 0) return false;
    // The first sample after a start began before the sampling did.
    const std::size_t first = std::exchange(just_started_, false) ? 1 : 0;
    std::vector<CounterSample> timed;
    for (std::size_t index = first; index < held.numCompletedSamples; ++index) timed.push_back(times_of(index));
    // After CUPTI has discarded samples of a busy GPU, more and more of the next ones have no times.
    const bool sound =
        std::ranges::all_of(timed, [](const CounterSample& one) { return one.start > 0 && one.end > one.start; });
    for (std::size_t index = 0; sound && index < timed.size(); ++index)
      keep({timed[index].start, timed[index].end, metrics_.evaluate(image_, first + index)});
    clear_image();
    const bool full = decoded.decodeStopReason == CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
    in_bursts_ = in_bursts_ || (std::exchange(was_full_, full) && full);
    if (sound) fruitless_starts_ = 0;
    if (!sound && fruitless_starts_ > 0) batch_.lost = true;  // beginning anew did not help
    if (!sound && !ending_) restart();
    return full && sound && !in_bursts_;
  }

  // It takes up to 0.3 s.
  void restart() {
    stop();
    disable();
    start();
  }

  // CUPTI may fail before the first sample exists. After an overflow, or a failure that lasts, it must begin anew.
  bool recover(CUptiResult result, bool overflowed) {
    constexpr Nanos patience = second / 2;
    constexpr int most_fruitless_starts = 2;
    if (ending_ || (!overflowed && platform::steady_time() - last_success_ < patience)) return false;
    if (fruitless_starts_ >= most_fruitless_starts) pm_.check(result);
    batch_.lost = true;
    restart();
    return false;
  }

  CounterSample times_of(std::size_t index) {
    auto times = DISPATCHPROBE_PM_PARAMETERS(CUpti_PmSampling_CounterData_GetSampleInfo_Params,
                                             .pPmSamplingObject = object_, .pCounterDataImage = image_.data(),
                                             .counterDataImageSize = image_.size(), .sampleIndex = index);
    pm_.check(pm_.cuptiPmSamplingCounterDataGetSampleInfo(&times));
    return {static_cast<Nanos>(times.startTimestamp), static_cast<Nanos>(times.endTimestamp)};
  }

  void keep(const CounterSample& sample) {
    std::vector<CounterSample>& samples = batch_.samples;
    const bool follows = !samples.empty() && sample.start - samples.back().end < microsecond;
    if (follows && is_idle(sample.values) && is_idle(samples.back().values)) {
      samples.back().end = sample.end;
    } else if (samples.size() < most_waiting_samples) {
      samples.push_back(sample);
    } else {
      batch_.lost = true;
    }
  }

  Nanos interval_;
  SampledGpu gpu_;
  PmFunctions pm_;
  MetricSet metrics_;
  std::optional<gpu::Nvml> nvml_ = gpu::Nvml::load();
  CUpti_PmSampling_Object* object_ = nullptr;
  std::vector<std::uint8_t> image_;
  bool sampling_ = false;
  bool just_started_ = false;
  bool ending_ = false;
  bool was_full_ = false;  // the last decoding; once may be the scheduler's doing
  // A host that takes longer over a sample than the interval stops the sampling while it decodes. Longer samples would
  // cover all of the time, but tell kernels apart less well.
  bool in_bursts_ = false;
  int fruitless_starts_ = 0;  // since the last sample
  Nanos last_success_ = 0;
  message::CounterBatch batch_;
  std::optional<CountersRefused> failure_;
};

PmSampler::PmSampler(const gpu::Driver& driver, const message::StartCounters& request)
    : state_(std::make_unique<State>(driver, request)) {}
PmSampler::~PmSampler() = default;

message::CountersStarted PmSampler::description() const { return state_->description(); }
void PmSampler::decode() { state_->decode(); }
message::CounterBatch PmSampler::take(bool last) { return state_->take(last); }

}  // namespace dispatchprobe::measure
