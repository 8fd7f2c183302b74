#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {
namespace {

// Time for the long work to get under way, and short enough that a job meets nearly all of it.
constexpr Nanos pause_between_jobs = 100 * microsecond;
constexpr std::uint64_t reply_bytes = 64;

Action long_work(Plan& plan, const Settings& settings) {
  if (settings.text("beside") == "host-function") return HostWork{.duration = settings.time("host-time")};
  if (settings.text("beside") == "kernel")
    return chained_kernel(settings, whole_buffer(plan, add_buffer(plan, {"state", Memory::device, state_bytes})));
  const std::uint64_t bytes = settings.number("bytes");
  return Copy{whole_buffer(plan, add_buffer(plan, {"bulk-source", Memory::pinned, bytes})),
              whole_buffer(plan, add_buffer(plan, {.name = "bulk-target", .bytes = bytes, .result = true}))};
}

}  // namespace

// Each round starts one piece of long work, and then serves small jobs in another stream, one after the other.
Plan build_latency(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const Index urgent = add_stream(plan);
  const std::uint64_t rounds = settings.number("rounds");
  const std::uint64_t jobs = settings.number("count");
  require_step_count({rounds, jobs, 7});
  const Action beside = long_work(plan, settings);
  const std::uint64_t bytes = settings.number("urgent-bytes");
  const Slice request = whole_buffer(plan, add_buffer(plan, {"request", Memory::pinned, bytes}));
  const Slice input = whole_buffer(plan, add_buffer(plan, {"input", Memory::device, bytes}));
  const Slice output = whole_buffer(plan, add_buffer(plan, {"output", Memory::device, reply_bytes}));
  const Index replies = add_parts(plan, "replies", Memory::pinned, rounds * jobs, reply_bytes);
  plan.buffers[replies].result = true;
  const Kernel answer{.grid = 8, .block = 256, .reads = {input}, .writes = {output}, .duration = 20 * microsecond};

  Steps& steps = plan.threads[0];
  for (std::uint64_t job = 0; job < rounds * jobs; ++job) {
    const Slice reply = part_of(replies, job, reply_bytes);
    if (job % jobs == 0) steps.push_back({0, beside});
    steps.push_back({.action = Stopwatch{}, .pace = pause_between_jobs});
    steps.push_back({urgent, Copy{request, input}});
    steps.push_back({urgent, answer});
    steps.push_back({urgent, Copy{output, reply}});
    // A host function holds up only other host functions, which the driver runs on the same thread.
    if (std::holds_alternative<HostWork>(beside)) steps.push_back({urgent, HostWork{.reads = {reply}}});
    steps.push_back({urgent, Sync{}});
    steps.push_back({no_index, Stopwatch{.stop = true, .job = true}});
  }
  return plan;
}

}  // namespace dispatchprobe::workload
