#include "measure/calibration.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "base/error.hpp"
#include "base/version.hpp"
#include "measure/pool.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"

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

}  // namespace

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
