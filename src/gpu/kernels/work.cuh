#pragma once

#include "base/arithmetic.hpp"
#include "gpu/kernels/common.cuh"

// The body of a timed kernel, whichever way it is launched.
namespace dispatchprobe::device {

__device__ inline bool fits_vectors(const Span& span) { return (span.address | span.bytes) % sizeof(uint4) == 0; }

// A kernel's set duration covers its device memory traffic. What it moves over the bus is moved for real.
__device__ inline std::uint32_t read_host_spans(const Work& work) {
  const Warps warps;
  std::uint32_t sum = 0;
  for (std::uint64_t index = warps.mine; index < work.reads; index += warps.count) {
    const Span span = at<Span>(work.spans)[index];
    if (fits_vectors(span)) {
#pragma unroll 4
      for (std::uint32_t vector = warps.lane; vector < span.bytes / sizeof(uint4); vector += warps.lanes) {
        const uint4 value = at<uint4>(span.address)[vector];
        sum += value.x + value.y + value.z + value.w;
      }
    } else {
      for (std::uint32_t byte = warps.lane; byte < span.bytes; byte += warps.lanes)
        sum += at<std::uint8_t>(span.address)[byte];
    }
  }
  return sum;
}

__device__ inline void write_host_spans(const Work& work, std::uint32_t value) {
  const Warps warps;
  for (std::uint64_t index = warps.mine; index < work.writes; index += warps.count) {
    const Span span = at<Span>(work.spans)[work.reads + index];
    if (fits_vectors(span)) {
      for (std::uint32_t vector = warps.lane; vector < span.bytes / sizeof(uint4); vector += warps.lanes) {
        at<uint4>(span.address)[vector] = {value, value, value, value};
      }
    } else {
      for (std::uint32_t byte = warps.lane; byte < span.bytes; byte += warps.lanes)
        at<std::uint8_t>(span.address)[byte] = value;
    }
  }
}

__device__ inline void perform_timed(const Work& work) {
  // The barriers keep the whole block resident, and keep the loads from being optimized away.
  const int seen = work.reads > 0 ? __syncthreads_or(static_cast<int>(read_host_spans(work))) : 0;
  if (threadIdx.x == 0) spin_for(work.duration_ns);
  __syncthreads();
  if (work.writes > 0) write_host_spans(work, seen);
}

// One warp goes through spans: a lane a span where there are many, and else all lanes through each.
template <typename Visit>
__device__ inline void share_spans(const Span* spans, std::uint32_t count, const Visit& visit) {
  const Warps warp;
  const bool many = count >= warp.lanes;
  for (std::uint32_t index = many ? warp.lane : 0; index < count; index += many ? warp.lanes : 1) {
    visit(spans[index], many ? 0 : warp.lane, many ? 1 : warp.lanes);
  }
}

__device__ inline std::uint32_t first_warp_mask() { return blockDim.x >= 32 ? ~0U : (1U << blockDim.x) - 1; }

__device__ inline std::uint64_t digest_inputs(const Work& work) {
  const std::uint64_t stride = arithmetic::sample_stride(work.input_bytes);
  std::uint64_t share = 0;
  share_spans(at<Span>(work.spans), work.reads, [&](const Span span, std::uint32_t first, std::uint32_t step) {
#pragma unroll 4
    for (std::uint64_t byte = arithmetic::first_sample(span.position, stride) + first * stride; byte < span.bytes;
         byte += step * stride) {
      share += arithmetic::mix(span.position + byte, at<volatile std::uint8_t>(span.address)[byte]);
    }
  });
  std::uint64_t digest = 0;
  for (std::uint32_t lane = 0; lane < min(blockDim.x, 32U); ++lane)
    digest += __shfl_sync(first_warp_mask(), share, lane);
  return digest;
}

__device__ inline void fill_outputs(const Work& work, std::uint64_t digest) {
  share_spans(at<Span>(work.spans) + work.reads, work.writes,
              [&](const Span span, std::uint32_t first, std::uint32_t step) {
                const std::uint64_t words = (span.address | span.position) % 8 == 0 ? span.bytes / 8 : 0;
                for (std::uint64_t word = first; word < words; word += step) {
                  at<std::uint64_t>(span.address)[word] = arithmetic::output_word(digest, span.position / 8 + word);
                }
                for (std::uint64_t byte = words * 8 + first; byte < span.bytes; byte += step) {
                  at<std::uint8_t>(span.address)[byte] = arithmetic::output_byte(digest, span.position + byte);
                }
              });
}

// It reads, waits, reads again and only then writes. A producer that is late spoils the first reading, one that is
// early spoils the second, and a consumer that does not wait finds nothing written.
__device__ inline void perform_checked(const Work& work) {
  const std::uint64_t before = digest_inputs(work);
  spin_for(work.duration_ns);
  const std::uint64_t after = digest_inputs(work);
  const std::uint64_t digest = arithmetic::mix(work.seed, before == after ? before : arithmetic::mix(before, after));
  __syncwarp(first_warp_mask());
  fill_outputs(work, digest);
  if (threadIdx.x == 0) atomicAdd(at<unsigned long long>(work.journal), digest);
}

// Every thread of the block must call it. The leading block keeps the checksum and the counter.
__device__ inline void perform(const Work& work, std::uint32_t leading_block) {
  if (work.guard != 0 && __syncthreads_and(holds(work.guard, work.guard_mask)) == 0) return;
  const bool leads = blockIdx.x == leading_block;
  if (work.journal == 0) {
    perform_timed(work);
  } else {
    if (leads && threadIdx.x < 32) perform_checked(work);
    __syncthreads();
  }
  if (work.counter == 0) return;
  if (leads && threadIdx.x == 0 && *at<volatile std::uint32_t>(work.counter) > 0)
    atomicSub(at<std::uint32_t>(work.counter), 1);
  __syncthreads();
}

}  // namespace dispatchprobe::device
