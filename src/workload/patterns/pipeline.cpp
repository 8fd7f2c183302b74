#include <optional>

#include "workload/patterns/parts.hpp"

namespace dispatchprobe::workload {
namespace {

// Every round of every stream has data of its own, as when a large input is worked through in pieces.
Plan build_pipeline(const Settings& settings, bool comes_back) {
  Plan plan = plan_with_streams(settings);
  const std::uint64_t rounds = settings.number("rounds");
  require_step_count({rounds, plan.streams.size(), 3});
  const std::uint64_t pieces = rounds * plan.streams.size();
  const std::uint64_t in_bytes = settings.number("bytes");
  const std::uint64_t out_bytes = in_bytes - in_bytes / 16;
  const Index host_in = add_parts(plan, "host-input", host_memory(settings, false), pieces, in_bytes);
  const Index device_in = add_parts(plan, "device-input", Memory::device, pieces, in_bytes);
  const Index device_out = add_parts(plan, "device-output", Memory::device, pieces, out_bytes);
  const Index host_out = add_parts(plan, "host-output", host_memory(settings, comes_back), pieces, out_bytes);
  plan.buffers[comes_back ? host_out : device_out].result = true;

  std::optional<Step> default_stream_work;
  const auto streams = static_cast<Index>(plan.streams.size());
  if (settings.has("default-stream-work")) {
    for (PlanStream& stream : plan.streams) stream.kind = StreamKind::blocking;
    const Index scratch = add_buffer(plan, {"scratch", Memory::device, 4});
    default_stream_work = {add_stream(plan, {StreamKind::legacy}), Memset{whole_buffer(plan, scratch)}};
  }

  Steps& steps = plan.threads[0];
  for (std::uint64_t piece = 0; piece < pieces; ++piece) {
    const auto stream = static_cast<Index>(piece % streams);
    const Slice input = part_of(device_in, piece, in_bytes);
    const Slice output = part_of(device_out, piece, out_bytes);
    const Slice on_host = part_of(host_out, piece, out_bytes);
    steps.push_back({stream, Copy{part_of(host_in, piece, in_bytes), input}});
    steps.push_back({stream, timed_kernel(settings, {input}, {output})});
    steps.push_back({stream, comes_back ? Copy{output, on_host} : Copy{on_host, output}});
    if (settings.has("callback"))
      steps.push_back({stream, HostWork{.duration = settings.time("host-time"), .reads = {on_host}}});
    if (default_stream_work) steps.push_back(*default_stream_work);
  }
  return plan;
}

}  // namespace

Plan build_h2d_k_d2h(const Settings& settings) { return build_pipeline(settings, true); }

Plan build_h2d_k_h2d(const Settings& settings) { return build_pipeline(settings, false); }

}  // namespace dispatchprobe::workload
