#include <algorithm>
#include <array>

#include "gpu/context.hpp"
#include "gpu/kernels/arguments.hpp"
#include "jobs/tracing/calibration.hpp"
#include "platform/child_process.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "record/injection_settings.hpp"
#include "record/session.hpp"

namespace dispatchprobe::jobs {
namespace {

// Too few to fill the driver's queue, so the host never waits for the GPU, however busy that is.
constexpr int launches_a_batch = 250;
constexpr std::size_t calibration_batches = 41;

Nanos median_time_to_launch(gpu::Context& context) {
  const gpu::Driver& driver = context.driver();
  CUfunction kernel = context.function(gpu::Module::timed, "timed_work");
  CUstream stream = context.capture_stream();
  device::Work nothing;
  std::array<void*, 1> arguments{&nothing};
  std::array<Nanos, calibration_batches> times{};
  for (Nanos& time : times) {
    const Nanos start = platform::steady_time();
    for (int launch = 0; launch < launches_a_batch; ++launch) {
      driver.cuLaunchKernel(kernel, 1, 1, 1, 32, 1, 1, 0, stream, arguments.data(), nullptr);
    }
    time = platform::steady_time() - start;
    driver.cuStreamSynchronize(stream);
  }
  std::ranges::sort(times);
  return times[times.size() / 2] / launches_a_batch;
}

}  // namespace

int run_calibration_worker() {
  const platform::Channel parent = platform::Channel::to_parent();
  const gpu::Driver driver;
  driver.start();
  gpu::Context context(driver, 0);
  // First, since CUPTI leaves some of its cost behind once it has been on.
  const Nanos untraced = median_time_to_launch(context);

  const platform::TemporaryFolder folder;
  record::Session session(record::load_cupti(driver.version), folder.path() / "calibration.dprobe",
                          {.latency_timestamps = record::wants_latency_timestamps(), .paced_buffers = true});
  session.begin_capture();
  parent.send(std::to_string(std::max<Nanos>(0, median_time_to_launch(context) - untraced)));
  session.finish();
  return 0;
}

}  // namespace dispatchprobe::jobs
