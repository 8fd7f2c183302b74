#include "preflight/rig.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/statistics.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::preflight {

Rig::Rig(const gpu::Driver& driver, int device)
    : context_(driver, device),
      kernel_(context_.function(gpu::Module::stamp, "stamped_wait")),
      stamps_(context_.buffer({"stamps", Memory::pinned, stamps * sizeof(device::Stamp)})) {
  for (Index number = 0; number < streams; ++number)
    streams_.push_back(context_.stream(number, {StreamKind::non_blocking}));
  for (int number = 0; number < streams; ++number) launch_empty(number);
  wait_for_all();
}

volatile device::Stamp& Rig::shared_stamp(int number) const {
  return reinterpret_cast<volatile device::Stamp*>(stamps_.on_host())[number];
}

void Rig::launch(int stream, device::StampedWait wait) {
  std::array<void*, 1> arguments{&wait};
  driver().cuLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, this->stream(stream), arguments.data(), nullptr);
}

void Rig::launch_empty(int stream) { launch(stream, device::StampedWait{}); }

void Rig::launch(int stream, int stamp, Nanos duration) {
  shared_stamp(stamp).start_ns = 0;
  shared_stamp(stamp).end_ns = 0;
  launch(stream, {stamps_.for_kernels + static_cast<std::size_t>(stamp) * sizeof(device::Stamp),
                  static_cast<std::uint64_t>(duration)});
}

// Nothing reads what is copied, so streams share the buffers.
void Rig::copy(int stream, Transfer transfer, std::uint64_t bytes) {
  const char* name = transfer == Transfer::download ? "down" : "up";
  const CUdeviceptr on_gpu = context_.buffer({name, Memory::device, largest_copy}).for_copies;
  std::byte* on_host = transfer == Transfer::combined_upload
                           ? context_.buffer({name, Memory::write_combined, bytes}).on_host()
                           : context_.buffer({name, Memory::pinned, largest_copy}).on_host();
  if (transfer == Transfer::download) {
    driver().cuMemcpyDtoHAsync(on_host, on_gpu, bytes, this->stream(stream));
  } else {
    driver().cuMemcpyHtoDAsync(on_gpu, on_host, bytes, this->stream(stream));
  }
}

void Rig::call_back(int stream) {
  driver().cuLaunchHostFunc(this->stream(stream), [](void* /*data*/) {}, nullptr);
}

// "Not ready" is the usual answer, and the wait that follows reports any fault.
void Rig::flush(int stream) { driver().cuStreamQuery.unchecked(this->stream(stream)); }

void Rig::wait_for(int stream) { driver().cuStreamSynchronize(this->stream(stream)); }

void Rig::wait_for_all() {
  for (int number = 0; number < streams; ++number) flush(number);
  for (int number = 0; number < streams; ++number) wait_for(number);
}

device::Stamp Rig::stamp(int number) const {
  const volatile device::Stamp& shared = shared_stamp(number);
  return {shared.start_ns, shared.end_ns, shared.paused_ns};
}

bool Rig::starts_within(int stamp, Nanos limit) const {
  const Nanos deadline = platform::steady_time() + limit;
  while (shared_stamp(stamp).start_ns == 0 && platform::steady_time() < deadline) {
  }
  return shared_stamp(stamp).start_ns != 0;
}

std::uint64_t Rig::span_of(int count) const {
  std::uint64_t first = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t last = 0;
  for (int number = 0; number < count; ++number) {
    first = std::min(first, stamp(number).start_ns);
    last = std::max(last, stamp(number).end_ns);
  }
  return last > first ? last - first : 0;
}

double Rig::overlap(int count) const {
  std::uint64_t running = 0;
  for (int number = 0; number < count; ++number) running += stamp(number).end_ns - stamp(number).start_ns;
  const std::uint64_t span = span_of(count);
  return span > 0 ? static_cast<double>(running) / static_cast<double>(span) : 0;
}

// One early return is proof. A late one may only mean that our thread lost its core.
bool Rig::launches_block() {
  for (int attempt = 0; attempt < 5; ++attempt) {
    launch(0, 0, 2 * millisecond);
    const bool returned_early = stamp(0).end_ns == 0;
    wait_for(0);
    if (returned_early) return false;
  }
  return true;
}

Nanos Rig::time_to_start(bool flushed, Nanos limit) {
  const Nanos start = platform::steady_time();
  launch(0, 0);
  if (flushed) flush(0);
  const Nanos waited = starts_within(0, limit) ? platform::steady_time() - start : limit;
  wait_for(0);
  return waited;
}

double Rig::time_copies(const std::vector<Transfer>& transfers) {
  constexpr int burst = 4;
  const int count = static_cast<int>(transfers.size());
  for (int number = 0; number < count; ++number) launch(number, number);
  for (int turn = 0; turn < burst * count; ++turn)
    copy(turn % count, transfers[static_cast<std::size_t>(turn % count)], largest_copy);
  for (int number = 0; number < count; ++number) launch(number, count + number);
  wait_for_all();
  return static_cast<double>(std::max<std::uint64_t>(span_of(2 * count), 1)) / burst;
}

std::vector<double> take_samples(int count, const std::function<double()>& sample) {
  constexpr std::size_t fewest = 3;
  sample();
  const Nanos deadline = platform::steady_time() + 100 * millisecond;
  std::vector<double> samples;
  while (std::ssize(samples) < count && (samples.size() < fewest || platform::steady_time() < deadline))
    samples.push_back(sample());
  return samples;
}

Measurement median_of(const std::vector<double>& samples) {
  const Typical typical = typical_of(samples);
  return {.value = typical.median, .noise = typical.median > 0 ? typical.deviation / typical.median : 0};
}

double time_of(const std::function<void()>& work) {
  const Nanos start = platform::steady_time();
  work();
  return static_cast<double>(platform::steady_time() - start);
}

}  // namespace dispatchprobe::preflight
