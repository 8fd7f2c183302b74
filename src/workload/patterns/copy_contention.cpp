#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {

// Bulk uploads are under way when a small one is needed at once, in a stream of higher priority.
Plan build_copy_contention(const Settings& settings) {
  Plan plan = plan_with_streams(settings);
  const Index urgent = add_stream(plan, {.priority = -1});
  const std::uint64_t copies = settings.number("count");
  const std::uint64_t bytes = settings.number("bytes");
  require_step_count({copies});
  const Slice bulk_source = whole_buffer(plan, add_parts(plan, "bulk-source", host_memory(settings, false), 1, bytes));
  const Slice bulk_target =
      whole_buffer(plan, add_buffer(plan, {.name = "bulk-target", .bytes = bytes, .result = true}));
  const std::uint64_t urgent_bytes = settings.number("urgent-bytes");
  const Slice request = whole_buffer(plan, add_buffer(plan, {"request", Memory::pinned, urgent_bytes}));
  const Slice input = whole_buffer(plan, add_buffer(plan, {"input", Memory::device, urgent_bytes}));

  Steps& steps = plan.threads[0];
  steps.assign(copies, {0, Copy{bulk_source, bulk_target}});
  steps.push_back({no_index, HostWork{.duration = settings.time("host-time"), .writes = {request}}});
  steps.push_back({no_index, Stopwatch{}});
  steps.push_back({urgent, Copy{request, input}});
  steps.push_back({urgent, timed_kernel(settings, {input}, {})});
  steps.push_back({urgent, Sync{}});
  steps.push_back({no_index, Stopwatch{.stop = true}});
  return plan;
}

}  // namespace dispatchprobe::workload
