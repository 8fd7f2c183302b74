#include "measure/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <vector>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "base/version.hpp"
#include "gpu/context.hpp"
#include "gpu/kernels/arguments.hpp"
#include "gpu/nvml.hpp"
#include "gpu/runtime_launcher.hpp"
#include "measure/pool.hpp"
#include "platform/clock.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"
#include "record/injection_settings.hpp"
#include "record/session.hpp"

namespace dispatchprobe::measure {
namespace {

using message::TracerCost;

constexpr Nanos longest_calibration = 10 * second;
constexpr std::chrono::hours calibration_lifetime(1);

// Machines of a cluster share a home folder, so the name says which kind this is.
std::optional<std::filesystem::path> calibration_file() {
  const auto folder = platform::cache_folder();
  if (!folder) return std::nullopt;
  const Machine host = platform::describe_host();
  const std::string kind = fmt::format("{} {} {}", product_version, host.cpu, host.driver_version);
  return *folder / fmt::format("tracer-cost-{:016x}", std::hash<std::string>()(kind));
}

bool is_plausible(TracerCost cost) {
  const auto [least, most] = std::minmax(cost.runtime_launch, cost.driver_launch);
  return least >= 0 && most < millisecond;
}

std::optional<TracerCost> recall_cost(const std::filesystem::path& file) {
  std::error_code error;
  const auto age = std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(file, error);
  if (error || age > calibration_lifetime) return std::nullopt;
  TracerCost cost;
  if (!(std::ifstream(file) >> cost.runtime_launch >> cost.driver_launch)) return std::nullopt;
  return is_plausible(cost) ? std::optional(cost) : std::nullopt;
}

void remember_cost(const std::filesystem::path& file, TracerCost cost) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  try {
    platform::PendingFile(file).commit(fmt::format("{} {}\n", cost.runtime_launch, cost.driver_launch));
  } catch (const BadInput&) {
    return;  // it will be measured again
  }
}

std::optional<TracerCost> measure_cost(const std::filesystem::path& cupti) {
  try {
    const platform::TemporaryFolder scratch;
    Pool pool(cupti.empty() ? CudaSettings{} : CudaSettings{{record::cupti_variable, cupti.string()}},
              longest_calibration);
    pool.start(0);
    const auto cost =
        pool.first().ask<TracerCost>(message::Calibrate{(scratch.path() / "calibration.dprobe").string()});
    return is_plausible(cost) ? std::optional(cost) : std::nullopt;
  } catch (const Failure&) {
    return std::nullopt;
  }
}

// Too few to fill the driver's queue, so the host never waits for the GPU, however busy that is.
constexpr int launches_a_batch = 500;
constexpr std::size_t calibration_batches = 21;

// A virtual machine's core switches between speeds a third apart, which is as much as the tracer costs. So launches are
// timed against plain host work that is done between them.
class Stopwatch {
 public:
  Stopwatch(const gpu::Driver& driver, CUstream stream) : driver_(driver), stream_(stream) {}

  // A launch's median time, in units of the plain work.
  double measure(const std::function<void()>& launch) {
    std::array<double, calibration_batches> ratios{};
    for (double& ratio : ratios) {
      const Nanos start = platform::steady_time();
      for (int count = 0; count < launches_a_batch; ++count) launch();
      const Nanos time = platform::steady_time() - start;
      driver_.cuStreamSynchronize(stream_);
      ratio = share_of(time, plain_times_.emplace_back(time_plain_work())) / launches_a_batch;
    }
    return quantile(ratios, 0.5);
  }

  Nanos at_usual_speed(double units) { return scaled(quantile(plain_times_, 0.5), std::max(0.0, units)); }

 private:
  // Formatting has many calls and branches, as a launch has, and slows with it to within a tenth.
  static Nanos time_plain_work() {
    constexpr int lines = 2000;
    std::array<char, 64> line{};
    const Nanos start = platform::steady_time();
    for (int number = 0; number < lines; ++number) std::snprintf(line.data(), line.size(), "%d of %d", number, lines);
    return platform::steady_time() - start;
  }

  const gpu::Driver& driver_;
  CUstream stream_;
  std::vector<Nanos> plain_times_;
};

}  // namespace

TracerCost time_tracer(gpu::Context& context, const std::filesystem::path& recording) {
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
  Stopwatch stopwatch(driver, stream);
  const auto time_both = [&] {
    const double direct = stopwatch.measure(through_driver);
    return std::pair(through_runtime ? stopwatch.measure(through_runtime) : direct, direct);
  };
  // First, since CUPTI leaves some of its cost behind once it has been on.
  const auto untraced = time_both();

  // Static, so that the answer does not wait for records that nobody reads. A worker ends without destructors.
  static record::Session session(
      cupti, recording,
      {.latency_timestamps = record::wants_latency_timestamps(), .allocations = true, .paced_buffers = true});
  session.begin_capture();
  const auto traced = time_both();
  return {stopwatch.at_usual_speed(traced.first - untraced.first),
          stopwatch.at_usual_speed(traced.second - untraced.second)};
}

std::optional<TracerCost> tracer_cost(Calibration calibration, const std::filesystem::path& cupti) {
  if (calibration == Calibration::none) return std::nullopt;
  const auto file = calibration_file();
  if (const auto recalled = file && calibration == Calibration::recent ? recall_cost(*file) : std::nullopt)
    return recalled;
  const auto cost = measure_cost(cupti);
  if (file && cost) remember_cost(*file, *cost);
  return cost;
}

}  // namespace dispatchprobe::measure
