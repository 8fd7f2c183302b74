#include "gpu/commands.hpp"

#include "platform/clock.hpp"

namespace dispatchprobe::gpu::command {

void* Launch::argument_for(std::uint32_t pass) {
  if (changing_tag) std::get<device::Work>(argument).seed = work_seed(*changing_tag, pass);
  for (const auto& [span, place] : moving_spans) span->address = place.address();
  return std::visit([](auto& value) -> void* { return &value; }, argument);
}

// It spins rather than sleeps: it stands for computation, and a sleep overshoots by more than many of them last.
void CUDA_CB perform_task(void* task) {
  const HostTask& work = *static_cast<const HostTask*>(task);
  for (const Nanos end = platform::steady_time() + work.duration; platform::steady_time() < end;) {
  }
  if (work.journal != nullptr) *work.journal += perform_work(work.seed, work.reads, work.writes);
}

}  // namespace dispatchprobe::gpu::command
