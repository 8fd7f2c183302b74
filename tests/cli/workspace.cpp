#include "cli/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/places.hpp"

namespace dispatchprobe::test {

std::string Workspace::write(const std::string& name, const std::string& contents) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  write_file(path(name), contents);
  return path(name);
}

std::string Workspace::write(const std::string& name, const Chain& chain) const {
  constexpr int steps = 8;
  constexpr int call_us = 6;
  std::string events;
  int correlation = 0;
  const auto add = [&](const char* category, const char* what, int start, int duration) {
    events += fmt::format(R"({}{{"ph":"X","cat":"{}","name":"{}","pid":1,"tid":1,"ts":{},"dur":{},)"
                          R"("args":{{"correlation":{},"device":0,"stream":7}}}})",
                          events.empty() ? "" : ",\n", category, what, start, duration, correlation);
  };
  int host = 1000;
  int gpu = 0;
  for (int step = 0; step < (chain.later_kernel_us > 0 ? 2 * steps : steps); ++step) {
    const bool later = step >= steps;
    const int kernel_us = later ? chain.later_kernel_us : chain.kernel_us;
    const int step_start = host;
    for (int kernel = 0; kernel < chain.kernels_a_step; ++kernel, host += chain.launch_every_us) {
      ++correlation;
      add("cuda_runtime", "cudaLaunchKernel", host, call_us);
      gpu = std::max(gpu, host + call_us) + 1;
      add("kernel", later ? "solve" : "advance", gpu, kernel_us);
      gpu += kernel_us;
    }
    ++correlation;
    const int woken = std::max(host, gpu) + 2;
    add("cuda_runtime", "cudaDeviceSynchronize", host, woken - host);
    if (!later) add("user_annotation", "step", step_start, woken - step_start);
    host = woken + 1;
  }
  const std::string rank = chain.rank ? fmt::format(R"("distributedInfo":{{"rank":{}}},)", *chain.rank) : "";
  return write(name, fmt::format(R"({{"schemaVersion":1,{}"traceEvents":[{}]}})", rank, events));
}

nlohmann::json json_from(std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--format", "json"});
  const Outcome outcome = run_product(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome;
  return nlohmann::json::parse(outcome.output);
}

testing::AssertionResult ends_with(int status, const std::string& words, const std::vector<std::string>& arguments) {
  const Outcome outcome = run_product(arguments);
  if (outcome.status == status && outcome.errors.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << outcome;
}

}  // namespace dispatchprobe::test
