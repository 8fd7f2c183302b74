#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "platform/thread_sampler.hpp"
#include "store/writer.hpp"
#include "tracing/roster.hpp"

namespace dispatchprobe::tracing {

inline constexpr const char* samples_extension = ".samples";

// Samples the submitting threads of each capturing process into a side file.
class HostSampler {
 public:
  void sample(const std::vector<TracedProcess>& processes);

  // Ends the files. Returns a warning if there are no samples, or not all.
  std::optional<std::string> close();

 private:
  struct Target {
    explicit Target(const TracedProcess& process);

    platform::ThreadSampler sampler;
    store::Writer writer;
    std::map<std::vector<std::uint64_t>, Index> stack_ids;
    std::size_t turn = 0;
  };

  static void sample_thread(Target& target, const TracedProcess& process, std::int64_t thread);
  void close(Target& target);

  std::map<std::filesystem::path, Target> targets_;  // by part
  std::optional<std::string> warning_;
  bool disk_refused_ = false;
};

}  // namespace dispatchprobe::tracing
