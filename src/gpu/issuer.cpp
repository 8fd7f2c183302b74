#include "gpu/issuer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "base/error.hpp"
#include "gpu/graph_runner.hpp"
#include "platform/clock.hpp"

namespace dispatchprobe::gpu {

void Issuer::issue(command::Commands& commands) {
  for (command::Command& next : commands) {
    if (next.pace > 0 || next.starts_clock) {
      keep_pace(next);
    } else {
      issue(next);
      due_.reset();
    }
  }
}

void Issuer::issue(command::Command& next) {
  std::visit([&](auto& action) { this->issue(next.stream, action); }, next.action);
}

// Paces add up on a clock, so our own calls hide inside them, and a slow one is made up for by those that follow.
void Issuer::keep_pace(command::Command& next) {
  constexpr Nanos most_made_up = millisecond;  // a full queue can hold a call for any time
  Nanos start = platform::steady_time();
  const Nanos due = std::max(due_.value_or(start) + next.pace, start - most_made_up);
  while (start < due - std::min(next.pace, next.quickest)) start = platform::steady_time();
  const Nanos waited = waited_ns_;
  issue(next);
  const Nanos end = platform::steady_time();
  const bool blocked = next.may_block || waited_ns_ != waited;
  due_ = next.starts_clock ? start : blocked ? end : due;
  if (!blocked && (next.quickest == 0 || end - start < next.quickest)) next.quickest = end - start;
}

void Issuer::issue(CUstream stream, command::Launch& launch) {
  void* argument = launch.argument_for(pass_);
  if (!launch.early_start && !launch.cooperative) {
    return driver_.cuLaunchKernel(launch.function, launch.grid, 1, 1, launch.block, 1, 1, launch.shared_bytes, stream,
                                  &argument, nullptr);
  }
  CUlaunchAttribute attribute{};
  if (launch.cooperative) {
    attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attribute.value.cooperative = 1;
  } else {
    attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attribute.value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{launch.grid, 1, 1, launch.block, 1, 1, launch.shared_bytes, stream, &attribute, 1};
  driver_.cuLaunchKernelEx(&config, launch.function, &argument, nullptr);
}

void Issuer::issue(CUstream stream, const command::Transfer& transfer) {
  const CUdeviceptr from = transfer.from.address();
  const CUdeviceptr to = transfer.to.address();
  if (transfer.direction == CopyDirection::to_device) {
    driver_.cuMemcpyHtoDAsync(to, reinterpret_cast<const void*>(from), transfer.bytes, stream);
  } else if (transfer.direction == CopyDirection::to_host) {
    driver_.cuMemcpyDtoHAsync(reinterpret_cast<void*>(to), from, transfer.bytes, stream);
  } else {
    driver_.cuMemcpyDtoDAsync(to, from, transfer.bytes, stream);
  }
}

void Issuer::issue(CUstream stream, const command::TileTransfer& transfer) {
  driver_.cuMemcpy3DAsync(transfer.shape.get(), stream);
}

void Issuer::issue(CUstream stream, command::Batch& batch) {
  CUmemcpyAttributes attributes{.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM, .flags = batch.flags};
  std::size_t applies_from = 0;
  if (driver_.batch_copy_13) {
    return driver_.batch_copy_13(batch.targets.data(), batch.sources.data(), batch.sizes.data(), batch.sizes.size(),
                                 &attributes, &applies_from, 1, stream);
  }
  std::size_t failed_copy = 0;
  driver_.batch_copy_12(batch.targets.data(), batch.sources.data(), batch.sizes.data(), batch.sizes.size(), &attributes,
                        &applies_from, 1, &failed_copy, stream);
}

void Issuer::issue(CUstream stream, command::TileBatch& batch) {
  if (driver_.tile_batch_copy_13) return driver_.tile_batch_copy_13(batch.tiles.size(), batch.tiles.data(), 0, stream);
  std::size_t failed_copy = 0;
  driver_.tile_batch_copy_12(batch.tiles.size(), batch.tiles.data(), &failed_copy, 0, stream);
}

void Issuer::issue(CUstream stream, const command::Fill& fill) {
  if (fill.words) return driver_.cuMemsetD32Async(fill.target.address(), fill.value, fill.bytes / 4, stream);
  driver_.cuMemsetD8Async(fill.target.address(), static_cast<unsigned char>(fill.value), fill.bytes, stream);
}

void Issuer::issue(CUstream stream, const command::Record& record) {
  record.event->on_gpu = stream != nullptr;
  if (stream != nullptr) driver_.cuEventRecord(record.event->handle, stream);
  record.event->recorded.store(pass_ + 1, std::memory_order_release);
}

void Issuer::await_record(const command::Event& event) {
  const auto is_recorded = [&] { return event.recorded.load(std::memory_order_acquire) > pass_; };
  if (is_recorded()) return;
  const Nanos start = platform::steady_time();
  while (!is_recorded()) {
    if (context_.crew().failed()) throw RunFailed("another thread of the workload failed");
    std::this_thread::yield();
  }
  waited_ns_ += platform::steady_time() - start;
}

void Issuer::issue(CUstream stream, const command::Wait& wait) {
  await_record(*wait.event);
  if (wait.event->on_gpu) driver_.cuStreamWaitEvent(stream, wait.event->handle, 0);
}

void Issuer::issue(CUstream stream, const command::HostWait& wait) {
  if (wait.event != nullptr) await_record(*wait.event);
  const Nanos start = platform::steady_time();
  if (wait.event != nullptr) {
    if (wait.event->on_gpu) driver_.cuEventSynchronize(wait.event->handle);
  } else if (stream != nullptr) {
    driver_.cuStreamSynchronize(stream);
  } else {
    driver_.cuCtxSynchronize();
  }
  waited_ns_ += platform::steady_time() - start;
}

void Issuer::issue(CUstream stream, const command::Query& /*query*/) {
  const CUresult result = driver_.cuStreamQuery.unchecked(stream);
  if (result != CUDA_SUCCESS && result != CUDA_ERROR_NOT_READY)
    throw_call_failed(driver_, driver_.cuStreamQuery.name, result);
}

void Issuer::issue(CUstream stream, command::HostTask& task) {
  if (stream == nullptr) return command::perform_task(&task);
  driver_.cuLaunchHostFunc(stream, command::perform_task, &task);
}

void Issuer::issue(CUstream /*stream*/, const command::HostMoves& moves) {
  for (const auto& [from, to] : moves.moves) std::memcpy(to, from.data(), from.size());
}

void Issuer::issue(CUstream stream, const command::Acquire& acquire) {
  CUdeviceptr address = 0;
  acquire.pooled ? driver_.cuMemAllocAsync(&address, acquire.bytes, stream)
                 : driver_.cuMemAlloc(&address, acquire.bytes);
  *acquire.buffer = {address, address};
}

void Issuer::issue(CUstream stream, const command::GiveBack& give_back) {
  const CUdeviceptr address = std::exchange(*give_back.buffer, {}).for_kernels;
  give_back.pooled ? driver_.cuMemFreeAsync(address, stream) : driver_.cuMemFree(address);
}

void Issuer::issue(CUstream /*stream*/, const Stopwatch& stopwatch) {
  const Nanos now = platform::steady_time();
  if (!stopwatch.stop) {
    stopwatch_start_ = now;
  } else if (stopwatch.job) {
    jobs_ns_.push_back(now - stopwatch_start_);
  } else {
    urgent_part_ns_ = urgent_part_ns_.value_or(0) + now - stopwatch_start_;
  }
}

void Issuer::issue(CUstream stream, command::Branch& branch) {
  for (std::uint32_t turns = 0; turns < runaway_turns; turns += branch.check_every) {
    driver_.cuMemcpyDtoHAsync(branch.read_back, branch.flag, sizeof *branch.read_back, stream);
    issue(stream, command::HostWait{});
    if ((*branch.read_back & branch.mask) == 0) return;
    for (std::uint32_t turn = 0; turn < branch.check_every; ++turn) issue(branch.body);
    if (!branch.loops) return;
  }
  throw RunFailed(fmt::format("a loop had not ended after {} turns. Set its flag with a memset in each pass.",
                              format_count(runaway_turns)));
}

void Issuer::issue(CUstream stream, const command::Replay& replay) { replay.graph->launch(stream, pass_); }

}  // namespace dispatchprobe::gpu
