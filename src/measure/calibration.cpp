#include "measure/calibration.hpp"

#include <fmt/core.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "base/error.hpp"
#include "base/version.hpp"
#include "platform/child_process.hpp"
#include "platform/files.hpp"
#include "platform/system.hpp"
#include "record/cupti_unavailable.hpp"

namespace dispatchprobe::measure {
namespace {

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

std::optional<TracerCost> recall_cost(const std::filesystem::path& file) {
  std::error_code error;
  const auto age = std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(file, error);
  if (error || age > calibration_lifetime) return std::nullopt;
  std::string text;
  std::getline(std::ifstream(file), text);
  return TracerCost::parse(text);
}

void remember_cost(const std::filesystem::path& file, TracerCost cost) {
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  try {
    platform::PendingFile(file).commit(cost.text());
  } catch (const BadInput&) {
    return;  // it will be measured again
  }
}

std::optional<TracerCost> measure_cost(const std::filesystem::path& cupti) {
  try {
    const platform::TemporaryFolder scratch;
    platform::Command command{.program = platform::executable_path(),
                              .arguments = {calibration_command},
                              .environment = {{"TMPDIR", scratch.path().string()}},
                              .error_file = scratch.path() / "errors",
                              .with_channel = true};
    if (!cupti.empty()) command.environment[record::cupti_variable] = cupti.string();
    const platform::ChildProcess worker(command);
    if (!worker.channel().wait_readable(longest_calibration)) return std::nullopt;
    return TracerCost::parse(worker.channel().receive().value_or(""));
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

}  // namespace

std::string TracerCost::text() const { return fmt::format("{} {}\n", runtime_launch, driver_launch); }

std::optional<TracerCost> TracerCost::parse(const std::string& text) {
  const auto is_plausible = [](Nanos cost) { return cost >= 0 && cost < millisecond; };
  TracerCost cost;
  if (!(std::istringstream(text) >> cost.runtime_launch >> cost.driver_launch)) return std::nullopt;
  return is_plausible(cost.runtime_launch) && is_plausible(cost.driver_launch) ? std::optional(cost) : std::nullopt;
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
