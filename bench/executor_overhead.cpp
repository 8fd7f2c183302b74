// How much the executor adds to a bare loop of the same 1,000 launches, alternating the two in one process.
#include <fmt/core.h>

#include <cstdio>
#include <exception>
#include <vector>

#include "base/statistics.hpp"
#include "gpu/executor.hpp"
#include "platform/clock.hpp"
#include "workload/patterns/patterns.hpp"

namespace dispatchprobe {
namespace {

constexpr int launches = 1000;
constexpr int pairs = 101;

Nanos bare_loop(gpu::Context& context) {
  const auto launch = context.driver().cuLaunchKernel.function;
  CUfunction function = context.function(gpu::Module::timed, "timed_work");
  CUstream stream = context.stream(0, {});
  device::Work work;
  void* argument = &work;
  const Nanos start = platform::steady_time();
  for (int count = 0; count < launches; ++count) launch(function, 1, 1, 1, 32, 1, 1, 0, stream, &argument, nullptr);
  context.driver().cuStreamSynchronize(stream);
  return platform::steady_time() - start;
}

int compare_with_bare_loop() {
  const gpu::Driver driver;
  driver.start();
  gpu::Context context(driver, 0);
  gpu::Executor executor(
      context, workload::build_plan(workload::pattern_named("kernel-chain"), {{"count", std::to_string(launches)}}));
  std::vector<Nanos> bare;
  std::vector<Nanos> executed;
  for (int pair = 0; pair < pairs; ++pair) {
    bare.push_back(bare_loop(context));
    executed.push_back(executor.run_pass().pass_ns);
  }
  const double ratio = static_cast<double>(quantile(executed, 0.5)) / static_cast<double>(quantile(bare, 0.5));
  fmt::print("{}: bare loop {}, executor {}, ratio {:.3f} (target: at most 1.05)\n", context.gpu().name,
             format_duration(quantile(bare, 0.5)), format_duration(quantile(executed, 0.5)), ratio);
  return ratio <= 1.05 ? 0 : 1;
}

}  // namespace
}  // namespace dispatchprobe

int main() {
  try {
    return dispatchprobe::compare_with_bare_loop();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
