#include "gpu/executor.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/statistics.hpp"
#include "gpu/issuer.hpp"
#include "gpu/loop.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::gpu {
namespace {

struct ThreadTimes {
  Nanos start = 0;
  Nanos end = 0;
  Nanos waited = 0;
  std::vector<Nanos> jobs;
  std::optional<Nanos> urgent_part;
};

void require_fine(device::Status status) {
  if (status == device::Status::launch_failed)
    throw Unsupported("a launch from the device failed; too many may have been pending");
  if (status == device::Status::timed_out) throw RunFailed("a kernel reached its time limit. Use a smaller workload.");
}

}  // namespace

NamedRange::NamedRange(const char* name) { nvtxRangePushA(name); }
NamedRange::~NamedRange() { nvtxRangePop(); }

Executor::Executor(Context& context, Plan plan, PassKind kind)
    : context_(context), plan_(std::move(plan)), compiler_(context, plan_, kind) {
  for (const Steps& steps : plan_.threads) threads_.push_back(compiler_.compile_thread(steps));
  context.driver().cuCtxSynchronize();  // tables are uploaded in the legacy stream, which ours do not wait for
}

PassTimes Executor::run_pass() {
  std::vector<ThreadTimes> times(threads_.size());
  const std::uint32_t pass = passes_++;
  context_.crew().run(threads_.size(), [&](std::size_t thread) {
    Issuer issuer(context_, pass);
    const Nanos start = platform::steady_time();
    issuer.issue(threads_[thread].steps);
    issuer.issue(threads_[thread].closing);
    times[thread] = {start, platform::steady_time(), issuer.waited_ns(), issuer.jobs_ns(), issuer.urgent_part_ns()};
  });
  require_fine(compiler_.launches().status());

  PassTimes total{std::ranges::max(times, {}, &ThreadTimes::end).end -
                  std::ranges::min(times, {}, &ThreadTimes::start).start};
  std::vector<Nanos> jobs;
  for (const ThreadTimes& thread : times) {
    total.host_ns += thread.end - thread.start - thread.waited;
    jobs.insert(jobs.end(), thread.jobs.begin(), thread.jobs.end());
  }
  if (const auto part = std::ranges::max(times, {}, &ThreadTimes::urgent_part).urgent_part) jobs.push_back(*part);
  if (!jobs.empty()) total.latency_ns = percentile(jobs, 99);
  total.urgent_jobs = static_cast<int>(jobs.size());
  return total;
}

std::vector<PassTimes> Executor::run_loop(std::uint32_t turns) {
  std::vector<PassTimes> times = time_loop(context_, threads_, std::exchange(passes_, passes_ + turns + 1), turns);
  require_fine(compiler_.launches().status());
  return times;
}

void Executor::reset_buffers() {
  for (const Buffer& buffer : plan_.buffers) {
    if (buffer.transient) continue;
    const Allocation& allocation = context_.buffer(buffer);
    if (buffer.memory != Memory::device) {
      fill_initial(buffer, {allocation.on_host(), buffer.bytes});
      continue;
    }
    staging_.resize(buffer.bytes);
    fill_initial(buffer, staging_);
    context_.driver().cuMemcpyHtoD(allocation.for_copies, staging_.data(), buffer.bytes);
  }
  context_.driver().cuCtxSynchronize();
}

std::uint64_t Executor::checksum() {
  reset_buffers();
  std::uint64_t results = 0;
  for (std::uint32_t pass = 0; pass < verified_passes; ++pass) {
    run_pass();
    results += digest_results();
  }
  return results + compiler_.launches().read_journal() + compiler_.host_journal();
}

std::uint64_t Executor::digest_results() {
  std::uint64_t sum = 0;
  for (const Buffer& buffer : plan_.buffers) {
    if (!buffer.result) continue;
    const Allocation& allocation = context_.buffer(buffer);
    if (buffer.memory != Memory::device) {
      sum += digest_result(buffer, {allocation.on_host(), buffer.bytes});
      continue;
    }
    staging_.resize(buffer.bytes);
    context_.driver().cuMemcpyDtoH(staging_.data(), allocation.for_copies, buffer.bytes);
    sum += digest_result(buffer, staging_);
  }
  return sum;
}

Nanos Executor::setup_ns() const {
  Nanos total = compiler_.graph_building_ns() + compiler_.launches().table_upload_ns();
  for (const Buffer& buffer : plan_.buffers) total += context_.buffer(buffer).cost_ns;
  return total;
}

bool verify(Context& context, const Plan& plan, std::uint64_t expected) {
  const NamedRange range("verification");
  for (const PassKind kind : {PassKind::slow_kernels, PassKind::slow_copies}) {
    if (Executor(context, plan, kind).checksum() != expected) return false;
  }
  return true;
}

}  // namespace dispatchprobe::gpu
