#include "measure/tracer_timing.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "base/statistics.hpp"
#include "gpu/kernels/arguments.hpp"
#include "gpu/nvml.hpp"
#include "gpu/runtime_launcher.hpp"
#include "platform/clock.hpp"
#include "record/injection_settings.hpp"
#include "record/session.hpp"

namespace dispatchprobe::measure {
namespace {

// Too few to fill the driver's queue, so the host never waits for the GPU, however busy that is.
constexpr int launches_a_batch = 500;
constexpr std::size_t calibration_batches = 21;

Nanos median_time_to_launch(const std::function<void()>& launch, const gpu::Driver& driver, CUstream stream) {
  std::array<Nanos, calibration_batches> times{};
  for (Nanos& time : times) {
    const Nanos start = platform::steady_time();
    for (int count = 0; count < launches_a_batch; ++count) launch();
    time = platform::steady_time() - start;
    driver.cuStreamSynchronize(stream);
  }
  return quantile(times, 0.5) / launches_a_batch;
}

}  // namespace

message::TracerCost time_tracer(gpu::Context& context, const std::filesystem::path& recording) {
  const gpu::Driver& driver = context.driver();
  const record::Cupti cupti =
      record::load_cupti(driver.version, gpu::has_gpu_older_than(record::oldest_gpu_of_cupti_13));
  CUfunction kernel = context.function(gpu::Module::timed, "timed_work");
  CUstream stream = context.stream(0, {});
  const std::function<void()> through_driver = [&] {
    device::Work nothing;
    std::array<void*, 1> arguments{&nothing};
    driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments.data(), nullptr);
  };
  const auto through_runtime = gpu::empty_launch_through_runtime(cupti.file, driver.version, stream);
  const auto time_both = [&] {
    const Nanos direct = median_time_to_launch(through_driver, driver, stream);
    return std::pair(through_runtime ? median_time_to_launch(through_runtime, driver, stream) : direct, direct);
  };
  // First, since CUPTI leaves some of its cost behind once it has been on.
  const auto untraced = time_both();

  // Static, so that the answer does not wait for records that nobody reads. A worker ends without destructors.
  static record::Session session(
      cupti, recording,
      {.latency_timestamps = record::wants_latency_timestamps(), .allocations = true, .paced_buffers = true});
  session.begin_capture();
  const auto traced = time_both();
  return {std::max<Nanos>(0, traced.first - untraced.first), std::max<Nanos>(0, traced.second - untraced.second)};
}

}  // namespace dispatchprobe::measure
